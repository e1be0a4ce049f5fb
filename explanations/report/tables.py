"""The tables of a page, as its scripts take them."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from lastuse.analysis.table_formats import printable
from lastuse.explanations.findings.finding import size_text

#: Bounds the size of a page. A table that has more rows says so.
MOST_ROWS = 20_000

#: In `prose`, backticks mark code. A `size` is found by its bytes, and is largest if dynamic.
ColumnKind = Literal["text", "prose", "number", "size", "place"]


class Cell(NamedTuple):
    text: str
    #: What it is sorted and found by.
    number: float | None = None
    #: The id of the source line that it leads to.
    line: str = ""


class Row(NamedTuple):
    cells: Sequence[Cell | str]
    #: The id of the source line that is shown when the row is chosen.
    line: str = ""


class Table(NamedTuple):
    id: str
    title: str
    columns: Sequence[tuple[str, ColumnKind]]
    rows: Sequence[Row]
    about: str = ""
    #: How many rows there are beyond `rows`, and where to find them.
    left_out: int = 0
    rest: str = ""
    when_empty: str = "none"

    def data(self) -> dict[str, Any]:
        return {
            "columns": [{"name": printable(name), "kind": kind} for name, kind in self.columns],
            "rows": [[_cell_data(cell) for cell in row.cells] for row in self.rows],
            "lines": [row.line for row in self.rows],
            "leftOut": self.left_out,
        }


def tables_data(tables: Sequence[Table]) -> dict[str, Any]:
    return {table.id: table.data() for table in tables if table.rows}


def size_cell(size: int | None) -> Cell:
    return Cell(size_text(size), size)


def number_cell(number: int) -> Cell:
    return Cell(f"{number:,}", number)


def _cell_data(cell: Cell | str) -> Any:
    if isinstance(cell, str):
        return printable(cell)
    return [printable(cell.text), cell.number, cell.line]
