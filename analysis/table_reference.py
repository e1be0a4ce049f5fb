"""Describes relations and their columns, from the doc comments of the rules."""

import sys
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from lastuse.analysis.table_formats import printable, terminal_text
from lastuse.analysis.tables import Column, Table, listed_relations, plain_table, table_columns
from lastuse.datalog.engines import Relation, Rules, load_rules

_SUMMARY = [Column("relation", "text"), Column("rows", "integer"), Column("meaning", "text")]
_DESCRIPTION = [Column(name, "text") for name in ("relation", "column", "type", "meaning")]

_PREAMBLE = """\
# Relations

`make docs` writes this page from the doc comments in `rules/`.

`lastuse analyze FILE --relation NAME` shows any relation as a table, with the columns that
[Tables](commands.md#analyze) describes. The public relations keep their names and columns.
The input relations are what the front end states, and what `lastuse facts` writes.
`lastuse analyze --describe --relation NAME` also describes the relations between the two, which
may change.
"""


def meaning(relation: Relation) -> str:
    return " ".join(relation.doc.split())


def signature(relation: Relation) -> str:
    return f"{relation.name}({', '.join(f'{name}: {type}' for name, type in relation.columns)})"


def summary_table(rules: Rules, counts: dict[str, int]) -> Table:
    """A row for each relation, with its count and the first sentence of its doc comment."""
    rows = [
        (name, count, meaning(rules.relation(name)).partition(". ")[0].removesuffix("."))
        for name, count in counts.items()
    ]
    return plain_table("relations", _SUMMARY, rows)


def description_table(relations: Iterable[Relation]) -> Table:
    """For each relation, a row without a column that says what it means, then one per column."""
    rows = []
    for relation in relations:
        rows.append((relation.name, "", "", meaning(relation)))
        rows += [
            (relation.name, c.name, c.kind, _column_meaning(c)) for c in table_columns(relation)
        ]
    return plain_table("columns", _DESCRIPTION, rows)


def _column_meaning(column: Column) -> str:
    return column.doc or f"declared as {column.type}"


def description_text(relations: Iterable[Relation]) -> str:
    """The same for a terminal."""
    sections = []
    for relation in relations:
        rows = [(c.name, c.kind, _column_meaning(c)) for c in table_columns(relation)]
        columns = terminal_text(plain_table("columns", _DESCRIPTION[1:], rows))
        doc = textwrap.fill(printable(meaning(relation)), 96)
        body = "\n\n".join(filter(None, (doc, columns)))
        heading = f"{signature(relation)}  [{relation.file}:{relation.line}]"
        sections.append(f"{heading}\n{textwrap.indent(body, '  ')}")
    return "\n".join(sections)


def reference_page(rules: Rules) -> str:
    """The Markdown of `docs/relations.md`."""
    return "\n".join([_PREAMBLE, *_public_sections(rules), *_input_sections(rules)])


def _public_sections(rules: Rules) -> Iterator[str]:
    yield "## Public relations\n"
    for relation in map(rules.relation, listed_relations(rules)):
        columns = ", ".join(f"`{column.name}`" for column in table_columns(relation))
        yield f"### {relation.name}\n\n`{signature(relation)}`\n"
        yield f"{relation.doc.strip()}\n\nTable columns: {columns}.\n"


def _input_sections(rules: Rules) -> Iterator[str]:
    yield "## Input relations\n"
    inputs = [relation for relation in rules.relations.values() if relation.is_input]
    inputs.sort(key=lambda relation: (relation.file, relation.line))
    for file, relations in groupby(inputs, key=lambda relation: relation.file):
        lines = [f"| `{signature(r)}` | {meaning(r).replace('|', '&#124;')} |\n" for r in relations]
        yield f"### {file}\n\n| relation | a row means |\n|---|---|\n{''.join(lines)}"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference_page(load_rules("default")), encoding="utf-8")
