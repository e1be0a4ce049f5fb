"""Asks the rules about a program, and gives the rows back as ops, values and blocks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lastuse.analysis.journal import Decision
from lastuse.datalog.engines import Row, Rules, solve
from lastuse.frontend.facts import extract_facts
from lastuse.frontend.facts.provider import Facts
from lastuse.frontend.numbering import Numbering
from lastuse.frontend.settings import Settings
from lastuse.ir.module import Module
from lastuse.support.timing import Timer


@dataclass(frozen=True)
class Solution:
    """Rows about the program as it stood when they were solved."""

    program: Numbering
    rules: Rules
    #: Sorted, with ids.
    ids: dict[str, list[Row]]
    #: Those that the solver was told to keep.
    facts: Facts = field(default_factory=dict)

    def rows(self, relation: str) -> list[tuple[Any, ...]]:
        """The rows, with the object in place of the id in each Op, Value and Block column."""
        objects: dict[str, Sequence[Any]] = {
            "Op": self.program.ops,
            "Value": self.program.values,
            "Block": self.program.blocks,
        }
        rows = self.ids[relation]
        types = [type for _, type in self.rules.own(relation).columns]
        if not rows or not types:
            return list(rows)
        columns = (
            map(objects[type].__getitem__, column) if type in objects else column
            for type, column in zip(types, zip(*rows, strict=True), strict=True)
        )
        return list(zip(*columns, strict=True))

    def members(self, relation: str) -> list[Any]:
        """The first column of `rows`."""
        return [row[0] for row in self.rows(relation)]


@dataclass
class Solver:
    """The rules, engine and settings of one run, which every pass is given."""

    rules: Rules
    engine: str = "auto"
    settings: Settings = field(default_factory=Settings)
    timer: Timer = field(default_factory=Timer)
    #: A list if the passes are to say what they decide. None spares the cost of finding causes.
    journal: list[Decision] | None = None
    #: `bufferize` shows its plan to this, while the program still has tensors.
    review: Callable[[Solution], None] | None = None
    #: The input relations that `review` would otherwise have to state again.
    kept_facts: frozenset[str] = frozenset()
    #: A pass calls this before it takes an allocation or a free out of a loop.
    review_frees: Callable[[], None] | None = None

    def solve(self, module: Module, relations: Iterable[str]) -> Solution:
        """State the facts that `relations` depend on, and derive them."""
        outputs = list(relations)
        with self.timer.phase("facts"):
            program = Numbering(module)
            wanted = self.rules.inputs_for(outputs) | self.kept_facts
            facts = extract_facts(program, wanted, self.settings)
        rows = solve(self.rules, facts, outputs, self.engine, self.timer)
        kept = {name: facts[name] for name in self.kept_facts}
        # As in `extract_facts`, this frame may outlive the call.
        facts.clear()
        return Solution(program, self.rules, rows, kept)
