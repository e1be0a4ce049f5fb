"""Relations as plain columns, with names and lines beside the ids.

A column `x` of ops, values or blocks becomes four: `x`, a second name, `x_line` and `x_id`.
The first such column also gives `function`, `python_file` and `python_line`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from lastuse.datalog.engines import Relation, Row, Rules
from lastuse.frontend.locations import python_place
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import func

FUNCTION = "function"
ID_TYPES = ("Op", "Value", "Block")

Kind = Literal["text", "integer", "float"]
#: What a cell says of the op, value or block in a row. `cell` is the row's own number or symbol.
Aspect = Literal["cell", "function", "op", "name", "line", "id", "python_file", "python_line"]
PYTHON_COLUMNS = ("python_file", "python_line")
_Test = Callable[[Any], bool]


class Column(NamedTuple):
    name: str
    kind: Kind
    doc: str = ""
    aspect: Aspect = "cell"
    #: The position and declared type of the relation's column that this one comes from.
    source: int = 0
    type: str = ""


@dataclass(frozen=True)
class Table:
    """A relation of one or more programs. Rows are in the order of their ids."""

    name: str
    columns: Sequence[Column]
    #: A list for each column, by its name.
    cells: dict[str, list[Any]]
    #: The number of rows, which a relation without columns has too.
    size: int

    def rows(self) -> Iterable[tuple[Any, ...]]:
        return zip(*self.cells.values(), strict=True) if self.cells else [()] * self.size

    def take(self, positions: Sequence[int]) -> "Table":
        cells = {name: [column[at] for at in positions] for name, column in self.cells.items()}
        return Table(self.name, self.columns, cells, len(positions))


def plain_table(name: str, columns: Sequence[Column], rows: Sequence[Sequence[Any]]) -> Table:
    cells = {column.name: [row[at] for row in rows] for at, column in enumerate(columns)}
    return Table(name, columns, cells, len(rows))


def listed_relations(rules: Rules) -> list[str]:
    """The public relations and the outputs of the user's rules, sorted."""
    relations = rules.relations.values()
    return sorted(r.name for r in relations if r.is_public or (r.is_user and r.is_output))


_DETAILS: dict[str, list[tuple[str, Aspect, str]]] = {
    "Op": [
        ("", "op", "the name of the op"),
        (
            "_name",
            "name",
            "the SSA name of the first result of `{}`, or the symbol that it defines",
        ),
        ("_line", "line", "the line of `{}`"),
    ],
    "Value": [
        ("", "name", "the SSA name of the value"),
        ("_op", "op", "the op that defines `{}`, or holds the block that does"),
        ("_line", "line", "the line that defines `{}`"),
    ],
    "Block": [
        ("", "name", "the position of the block in its region, as ^bbN"),
        ("_op", "op", "the op that holds `{}`"),
        ("_line", "line", "the line on which `{}` starts"),
    ],
}
_PYTHON: list[tuple[Aspect, Kind, str, str]] = [
    ("python_file", "text", "file", "nothing"),
    ("python_line", "integer", "line", "0"),
]
_KINDS: dict[str, Kind] = {"number": "integer", "unsigned": "integer", "float": "float"}


def table_columns(relation: Relation) -> list[Column]:
    """The function, then the declared columns, their other names and lines, the ids, Python."""
    declared: list[Column] = []
    details: list[Column] = []
    ids: list[Column] = []
    for at, (name, type) in enumerate(relation.columns):
        if type not in ID_TYPES:
            declared.append(
                Column(name, _KINDS.get(relation.kinds[at], "text"), "", "cell", at, type)
            )
            continue
        own, other, line = (
            Column(
                name + end,
                "integer" if aspect == "line" else "text",
                doc.format(name),
                aspect,
                at,
                type,
            )
            for end, aspect, doc in _DETAILS[type]
        )
        if (name, type) == (FUNCTION, "Op"):
            declared.append(own._replace(aspect="function", doc="the name of the function"))
            details.append(line)
        else:
            declared.append(own)
            details += [other, line]
        doc = f"joins with every other {type} id of the same program"
        ids.append(Column(f"{name}_id", "integer", doc, "id", at, type))
    declared.sort(key=lambda column: column.name != FUNCTION)
    if ids and declared[0].name != FUNCTION:
        doc = f"the function that holds `{relation.columns[ids[0].source][0]}`"
        declared.insert(0, Column(FUNCTION, "text", doc, "function", ids[0].source, ids[0].type))
    return _with_distinct_names(declared + details + ids + _python_columns(relation, ids))


def _python_columns(relation: Relation, ids: list[Column]) -> list[Column]:
    """Of the first op, value or block that is not just the function which holds the others."""
    inner = [column for column in ids if relation.columns[column.source][0] != FUNCTION]
    if not ids:
        return []
    first = (inner or ids)[0]
    doc = f"in your Python that `{relation.columns[first.source][0]}` comes from"
    return [
        first._replace(name=aspect, kind=kind, doc=f"the {what} {doc}, or {blank}", aspect=aspect)
        for aspect, kind, what, blank in _PYTHON
    ]


def _with_distinct_names(columns: list[Column]) -> list[Column]:
    """A user's relation may have both `op` and `op_line`. The declared one keeps its name."""
    distinct: dict[str, Column] = {}
    for column in columns:
        while column.name in distinct:
            column = column._replace(name=f"{column.name}_")
        distinct[column.name] = column
    return list(distinct.values())


class Labels:
    """The names and lines of one program's ops, values and blocks.

    `first_ids` is added to the ids of each type, to keep those of several programs apart.
    """

    def __init__(self, program: Numbering, first_ids: dict[str, int] | None = None) -> None:
        self.program = program
        self._python_places: dict[str, tuple[str, int]] = {}
        self.first_ids = first_ids or dict.fromkeys(ID_TYPES, 0)
        self.items: dict[str, Sequence[Any]] = {
            "Op": program.ops,
            "Value": program.values,
            "Block": program.blocks,
        }

    def next_ids(self) -> dict[str, int]:
        """The `first_ids` of a program that follows this one."""
        return {type: self.first_ids[type] + len(self.items[type]) for type in ID_TYPES}

    def table(self, relation: Relation, rows: Sequence[Row]) -> Table:
        columns = table_columns(relation)
        sources = list(zip(*rows, strict=True)) or [()] * len(relation.columns)
        cells = {c.name: self.cells(c.type, c.aspect, sources[c.source]) for c in columns}
        return Table(relation.name, columns, cells, len(rows))

    def cells(self, type: str, aspect: Aspect, ids: Sequence[Any]) -> list[Any]:
        """One aspect of each id. A rule may compute an id that nothing has: it gets "" or 0."""
        if aspect == "cell":
            return list(ids)
        if aspect == "id":
            return [id + self.first_ids[type] for id in ids]
        items, describe = self.items[type], self._describer(type, aspect)
        count, blank = len(items), 0 if aspect.endswith("line") else ""
        return [describe(items[id]) if 0 <= id < count else blank for id in ids]

    def _describer(self, type: str, aspect: Aspect) -> Callable[[Any], str | int]:
        owner = _OWNERS[type]
        if aspect == "function":
            return lambda item: self._functions[owner(item)]
        if aspect == "op":
            return lambda item: owner(item).name
        if aspect == "line":
            return _LINES[type]
        if aspect in PYTHON_COLUMNS:
            part = PYTHON_COLUMNS.index(aspect)
            return lambda item: self._python_place(owner(item))[part]
        if type == "Block":
            return lambda block: f"^bb{self._block_positions[block]}"
        return _op_label if type == "Op" else lambda value: value.name

    def _python_place(self, op: Operation) -> tuple[str, int]:
        if op.origin not in self._python_places:
            file, line = python_place(self.program.module, op)
            self._python_places[op.origin] = file, line or 0
        return self._python_places[op.origin]

    @cached_property
    def _functions(self) -> dict[Operation | None, str]:
        names: dict[Operation | None, str] = {None: ""}
        for op in self.program.ops:
            names[op] = func.function_name(op) if op.name in func.FUNCTIONS else names[op.parent_op]
        return names

    @cached_property
    def _block_positions(self) -> dict[Block, int]:
        regions = {block.region for block in self.program.blocks}
        return {block: at for region in regions for at, block in enumerate(region.blocks)}


def _op_label(op: Operation) -> str:
    return op.results[0].name if op.results else str(op.attr("sym_name", ""))


def _block_line(block: Block) -> int:
    """An entry block starts with its op. Of the others, only the line of the first op is known."""
    is_entry = block is block.region.blocks[0]
    return block.parent_op.line if is_entry or block.first is None else block.first.line


def _value_line(value: Value) -> int:
    return value.owner.line if isinstance(value.owner, Operation) else _block_line(value.owner)


_OWNERS: dict[str, Callable[[Any], Operation]] = {
    "Op": lambda op: op,
    "Value": lambda value: value.producer or value.owner.parent_op,
    "Block": lambda block: block.parent_op,
}
_LINES: dict[str, Callable[[Any], int]] = {
    "Op": lambda op: op.line,
    "Value": _value_line,
    "Block": _block_line,
}


def concatenate(relation: Relation, parts: Sequence[Table]) -> Table:
    """One table from those of several programs."""
    columns = table_columns(relation)
    cells = {c.name: [cell for part in parts for cell in part.cells[c.name]] for c in columns}
    return Table(relation.name, columns, cells, sum(part.size for part in parts))


class Filter(NamedTuple):
    """Keeps the rows that are in `function`, name `value` and touch `line`.

    The `@` and the `%` may be left out, and `%r` also stands for `%r#0`, `%r#1`, ...
    """

    function: str | None = None
    value: str | None = None
    line: int | None = None

    @property
    def is_set(self) -> bool:
        return self != Filter()

    def but(self, function: str | None, value: str | None, line: int | None) -> "Filter":
        """This filter, with the parts that are given replaced."""
        return Filter(
            self.function if function is None else function,
            self.value if value is None else value,
            self.line if line is None else line,
        )

    def positions(self, table: Table) -> list[int]:
        positions = list(range(table.size))
        for columns, test in self._tests(table.columns):
            lists = [table.cells[column.name] for column in columns]
            positions = [at for at in positions if any(test(cells[at]) for cells in lists)]
        return positions

    def _tests(self, columns: Sequence[Column]) -> Iterator[tuple[list[Column], _Test]]:
        if self.function is not None:
            names = (self.function, self.function.removeprefix("@"))
            yield [c for c in columns if c.name == FUNCTION], lambda cell: cell in names
        if self.value is not None:
            name = f"%{self.value.removeprefix('%')}"
            named = [c for c in columns if c.aspect == "name"]
            yield named, lambda cell: name in (cell, cell.partition("#")[0])
        if self.line is not None:
            yield [c for c in columns if c.aspect == "line"], lambda cell: cell == self.line
