"""Applies the rows of `rules/cleanup/folding.dl`: evaluates them in order, then edits."""

from collections.abc import Hashable, Sequence
from typing import Any

from lastuse.analysis.solver import Solution
from lastuse.ir.attributes import parse_attribute
from lastuse.ir.builder import Builder
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects.extents import extent
from lastuse.ir.dialects.folding import depends_on_index_width, fold_inputs, literal
from lastuse.ir.dialects.identities import DIMS, outcome, spell_constant

FOLDING_RELATIONS = ("foldable", "folded_value", "decidable", "shortcut", "guarded_shortcut")


def apply_folds(solution: Solution) -> None:
    folds = _Folds()
    steps: list[tuple[Any, tuple[Any, ...]]] = [
        *((folds.shortcut, row) for row in solution.rows("shortcut")),
        *((folds.guarded_shortcut, row) for row in solution.rows("guarded_shortcut")),
        *((folds.evaluate, row) for row in solution.rows("foldable")),
        *((folds.decide, row) for row in solution.rows("decidable")),
    ]
    for step, row in sorted(steps, key=lambda each: each[1][0].id):
        step(*row)
    folds.replace_values()
    folds.inline_regions()
    folds.make_constants({value for _, value in solution.rows("folded_value")})


class _Folds:
    """Edits wait until all is evaluated, so that each use moves once however long its chain."""

    def __init__(self) -> None:
        self._sources: dict[Value, Value] = {}
        self._constants: dict[Value, str] = {}
        self._bypassed: list[Operation] = []
        self._evaluated: list[Operation] = []
        self._decided: list[tuple[Operation, Block | None]] = []
        self._answers: dict[Hashable, list[str] | None] = {}

    def shortcut(self, op: Operation, value: Value, source: Value) -> None:
        # In a block that nothing reaches, a value may be defined by itself.
        if value not in self._sources and self._resolve(source) is not value:
            self._sources[value] = source
            if not op.regions:
                self._bypassed.append(op)

    def guarded_shortcut(
        self, op: Operation, value: Value, source: Value, guard: Value, spelling: str
    ) -> None:
        text = self._constant(guard)
        if text is not None and spell_constant(text, guard.type) == spelling:
            self.shortcut(op, value, source)

    def evaluate(self, op: Operation) -> None:
        texts = None if op.result in self._sources else self._inputs(op)
        results = None if texts is None else self._results(op, texts)
        if results is not None:
            self._constants.update(zip(op.results, results, strict=True))
            self._evaluated.append(op)

    def decide(self, op: Operation) -> None:
        texts = self._inputs(op)
        found = None if texts is None else outcome(op, list(map(parse_attribute, texts)))
        if found is not None:
            self._decided.append((op, found.block))
            for result, source in zip(op.results, found.values, strict=True):
                self.shortcut(op, result, source)

    def replace_values(self) -> None:
        for value in list(self._sources):
            value.replace_uses(self._resolve(value))
        for op in self._bypassed:
            op.erase()

    def inline_regions(self) -> None:
        for op, block in self._decided:
            # Erasing an op takes the operands from all inside it, which need no more work.
            if op.operands and not any(value.uses for value in op.results):
                for inner in list(block or ())[:-1]:
                    inner.move_before(op)
                op.erase()

    def make_constants(self, allowed: set[Value]) -> None:
        """Goes backwards, so that no constant is made for an op that is folded itself."""
        for op in reversed(self._evaluated):
            for value in op.results:
                if value.uses and value in allowed:
                    attributes = {"value": self._constants[value]}
                    made = Builder.before(op).create("arith.constant", (), [value.type], attributes)
                    made.result.name = value.name.partition("#")[0]
                    value.replace_uses(made.result)
            if not any(value.uses for value in op.results):
                op.erase()

    def _resolve(self, value: Value) -> Value:
        passed = []
        while value in self._sources:
            passed.append(value)
            value = self._sources[value]
        self._sources.update(dict.fromkeys(passed, value))
        return value

    def _constant(self, value: Value) -> str | None:
        value = self._resolve(value)
        return self._constants.get(value) or literal(value)

    def _inputs(self, op: Operation) -> list[str] | None:
        inputs = fold_inputs(op)
        texts = [text for value in inputs if (text := self._constant(value)) is not None]
        return texts if len(texts) == len(inputs) else None

    def _results(self, op: Operation, texts: Sequence[str]) -> list[str] | None:
        if op.name in DIMS:
            size = extent(op.operands[0], parse_attribute(texts[0]))
            return [f"{size} : index"] if isinstance(size, int) else None
        if depends_on_index_width(op, texts):
            return None
        key = (op.name, op.properties, *texts, *[value.type for value in op.results])
        if key not in self._answers:
            # NumPy takes longer to import than most programs take to clean up.
            from lastuse.backend import fold

            self._answers[key] = fold(op, texts)
        return self._answers[key]
