"""Rows as the engines see them: flat lists of integers, with a number for each symbol."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

from lastuse.datalog.program import Facts, Relation, Row, Rules
from lastuse.support.errors import LastuseError

_TYPE_CODES = {32: "i", 64: "q"}


def width(relation: Relation) -> int:
    """Return the number of columns in an engine, where a nullary relation has one."""
    return len(relation.kinds) or 1


def filled_inputs(rules: Rules, facts: Facts) -> frozenset[str]:
    """Return the full names of the input relations that have rows."""
    inputs = (relation for relation in rules.relations.values() if relation.is_input)
    return frozenset(relation.full_name for relation in inputs if facts.get(relation.full_name))


def flat_cells(relation: Relation, rows: Sequence[Row]) -> list[Any]:
    """Return the cells of `rows` in one list, having checked their number and types."""
    arity = len(relation.kinds)
    if set(map(len, rows)) - {arity}:
        wrong = next(row for row in rows if len(row) != arity)
        raise LastuseError(f"`{relation.name}` has {arity} columns, but a fact is {wrong!r}")
    cells = list(chain.from_iterable(rows))
    for index, kind in enumerate(relation.kinds):
        expected = int if kind in ("number", "unsigned") else str
        for found in set(map(type, cells[index::arity])):
            if not issubclass(found, expected):
                column = f"column `{relation.columns[index][0]}` of `{relation.name}`"
                raise LastuseError(f"{column} is a {kind}, but a fact has a {found.__name__}")
    return cells


class Codec:
    """Numbers the symbols of one run, starting with the constants of its rules."""

    def __init__(self, rules: Rules) -> None:
        self._numbers: dict[str, int] = defaultdict(count(len(rules.symbols)).__next__)
        self._numbers.update(zip(rules.symbols, count()))

    def encode(self, relation: Relation, rows: Sequence[Row]) -> list[int]:
        cells = flat_cells(relation, rows)
        step = width(relation)
        for index, kind in enumerate(relation.kinds):
            if kind == "symbol":
                cells[index::step] = map(self._numbers.__getitem__, cells[index::step])
        return cells if relation.kinds else [0] * len(rows)

    def text(self, relation: Relation, rows: Sequence[Row], line: str, bits: int) -> str:
        """Return the format `line` filled in with each row, for an engine of this word size."""
        cells = self.encode(relation, rows)
        try:
            array(_TYPE_CODES[bits], cells)
        except OverflowError:
            raise LastuseError(
                f"a fact of `{relation.name}` holds {max(cells, key=abs)}, but this engine's "
                f"numbers have {bits} bits; use a 64-bit Soufflé"
            ) from None
        return line * len(rows) % tuple(cells)

    def cell(self, kind: str, printed: str) -> int | str:
        return list(self._numbers)[int(printed)] if kind == "symbol" else int(printed)

    def decode(self, relation: Relation, cells: Sequence[str]) -> list[Row]:
        """Return the sorted rows whose cells an engine printed."""
        if not relation.kinds:
            return [()] if cells else []
        symbols = list(self._numbers)
        columns: list[Any] = []
        for index, kind in enumerate(relation.kinds):
            numbers = map(int, cells[index :: len(relation.kinds)])
            columns.append(map(symbols.__getitem__, numbers) if kind == "symbol" else numbers)
        return sorted(zip(*columns, strict=True))
