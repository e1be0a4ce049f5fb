"""The job of `lastuse compare`: each unit under several sets of rules."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from lastuse.analysis.journal import Decision
from lastuse.analysis.solver import Solver
from lastuse.analysis.tables import Labels, listed_relations, table_columns
from lastuse.batch.corpus import Piece
from lastuse.batch.job import (
    UNMODELLED,
    Case,
    Findings,
    Frontend,
    Job,
    describe_error,
    stored_cells,
    stored_columns,
)
from lastuse.batch.layout import Columns
from lastuse.batch.relations import warm_up
from lastuse.datalog.engines import Relation, Row, Rules, solve
from lastuse.explanations.passes.leftovers import Requests, copies_left
from lastuse.frontend.facts import extract_facts
from lastuse.frontend.numbering import Numbering
from lastuse.frontend.verifier import blaming_input
from lastuse.ir.module import Module
from lastuse.rewrite.pipeline import run_passes
from lastuse.support.errors import LastuseError

MEASURES, COUNTS, DIFFERENCES = "measures", "counts", "differences/"
CORRECT, WRONG, UNCHECKED, FAILED = "correct", "wrong", "unchecked", "failed"

_TABLES: dict[str, Columns] = {
    MEASURES: {
        "unit": "text",
        "variant": "text",
        "verdict": "text",
        "detail": "text",
        "solve_seconds": "float",
        "copies": "integer",
        "bytes": "float",
        "unsized": "integer",
        "hoists": "integer",
        "executed_copies": "integer",
    },
    COUNTS: {"unit": "text", "variant": "text", "relation": "text", "rows": "integer"},
}


class Verdict(NamedTuple):
    verdict: str
    detail: str = ""
    executed_copies: int | None = None


#: Runs the passes on a module, and judges what they make of it.
Trial = Callable[[Module, Solver], Verdict]


class Referee(Protocol):
    def trial_for(self, module: Module, solver: Solver) -> Trial:
        """Run the reference, once for all variants. A `LastuseError` says why it cannot run."""


class VariantsJob(Job):
    """The first of `variants` is the baseline, from which the rows of the others differ."""

    def __init__(
        self,
        frontend: Frontend,
        variants: Mapping[str, Rules],
        engine: str,
        names: Sequence[str],
        passes: Sequence[str] | None,
        referee: Referee | None,
    ) -> None:
        self._variants, self._engine = dict(variants), engine
        self._passes, self._referee = passes, referee
        self._relations = _choose_relations(variants, names)
        self._outputs = {
            label: [relation.full_name for relation in relations.values()]
            for label, relations in self._relations.items()
        }
        self._baseline = next(iter(variants))
        own = self._relations[self._baseline]
        #: For each other variant, the relations that the baseline has with the same columns.
        self._comparable = {
            label: [name for name in own if name in theirs and _alike(own[name], theirs[name])]
            for label, theirs in self._relations.items()
            if label != self._baseline
        }
        differences = {
            DIFFERENCES + name: stored_columns(("variant", "only_in"), table_columns(own[name]))
            for name in sorted(set().union(*self._comparable.values()))
        }
        super().__init__(frontend, _TABLES | differences)

    def prepare(self) -> None:
        for label, rules in self._variants.items():
            warm_up(rules, self._outputs[label], self._engine)

    def analyze(self, cases: Sequence[Case]) -> list[Findings]:
        return [self._findings(*case) for case in cases]

    def _findings(self, piece: Piece, module: Module, solver: Solver) -> Findings:
        program, timer = Numbering(module), solver.timer
        inputs = {
            label: rules.inputs_for(self._outputs[label]) for label, rules in self._variants.items()
        }
        with timer.phase("facts"):
            facts = extract_facts(program, {UNMODELLED}.union(*inputs.values()), solver.settings)
        rows, seconds = {}, {}
        for label, rules in self._variants.items():
            start, stated = time.perf_counter(), {name: facts[name] for name in inputs[label]}
            try:
                solved = solve(rules, stated, self._outputs[label], self._engine, timer)
            except LastuseError as error:
                raise LastuseError(f"under {label}, {error}") from None
            rows[label] = {name: solved[r.full_name] for name, r in self._relations[label].items()}
            seconds[label] = time.perf_counter() - start
        with timer.phase("read rows"):
            tables = self._differences(Labels(program), rows)
        counts = [
            (label, name, len(found)) for label in rows for name, found in rows[label].items()
        ]
        trial = self._trial(module, solver)
        measures = [self._measure(piece, solver, label, trial, seconds[label]) for label in rows]
        tables[COUNTS] = list(zip(*counts, strict=True))
        tables[MEASURES] = list(zip(*measures, strict=True))
        unmodelled = [program.ops[int(id)] for (id,) in facts[UNMODELLED]]
        return Findings(len(program.ops), unmodelled, tables)

    def _differences(
        self, labels: Labels, rows: Mapping[str, Mapping[str, list[Row]]]
    ) -> dict[str, list[Sequence[Any]]]:
        found: dict[str, list[tuple[str, str, Row]]] = defaultdict(list)
        for label, names in self._comparable.items():
            for name in names:
                own, theirs = set(rows[self._baseline][name]), set(rows[label][name])
                for row in sorted(own ^ theirs):
                    found[name].append((label, self._baseline if row in own else label, row))
        tables: dict[str, list[Sequence[Any]]] = {}
        for name, entries in found.items():
            variants, sides, ids = zip(*entries, strict=True)
            table = labels.table(self._relations[self._baseline][name], ids)
            tables[DIFFERENCES + name] = [variants, sides, *stored_cells(table)]
        return tables

    def _trial(self, module: Module, solver: Solver) -> Trial:
        reason = ""
        if self._referee is not None:
            try:
                return self._referee.trial_for(module, solver)
            except LastuseError as error:
                reason = str(error)

        def unchecked(module: Module, solver: Solver) -> Verdict:
            run_passes(module, solver, self._passes)
            return Verdict(UNCHECKED, reason)

        return unchecked

    def _measure(
        self, piece: Piece, common: Solver, label: str, trial: Trial, seconds: float
    ) -> tuple[Any, ...]:
        """A row of `measures`. The passes rewrite the module, so each variant reads its own."""
        journal: list[Decision] = []
        solver = replace(common, rules=self._variants[label], journal=journal)
        module = self.frontend.read_unit(piece, solver.timer)
        requests = Requests(module)
        try:
            with blaming_input(module):
                verdict, detail, executed = trial(module, solver)
                sizes = [copy.bytes for copy in copies_left(module, solver, journal, requests)]
        except MemoryError:
            raise
        except Exception as error:
            # Rules under trial may derive rows that no pass expects.
            return label, FAILED, describe_error(piece, error), seconds, *[None] * 5
        hoists = sum(decision.kind == "hoisted" for decision in journal)
        copies = len(sizes), float(sum(filter(None, sizes))), sizes.count(None)
        return label, verdict, detail, seconds, *copies, hoists, executed


def _choose_relations(
    variants: Mapping[str, Rules], names: Sequence[str]
) -> dict[str, dict[str, Relation]]:
    """For each variant, the relations to derive. One that is named must exist in some variant."""
    chosen = {}
    for label, rules in variants.items():
        known = [name for name in names if rules.find(name)]
        relations = map(rules.relation, known if names else listed_relations(rules))
        chosen[label] = {relation.name: relation for relation in relations}
    for name in names:
        if not any(rules.find(name) for rules in variants.values()):
            next(iter(variants.values())).relation(name)
    return chosen


def _alike(one: Relation, other: Relation) -> bool:
    return (one.columns, one.kinds) == (other.columns, other.kinds)
