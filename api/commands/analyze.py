"""`lastuse analyze`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Unpack

from lastuse.analysis import table_formats, table_reference
from lastuse.analysis.tables import Filter, listed_relations
from lastuse.commands.analysis import DERIVATION_DEPTH, Analysis, Relations
from lastuse.frontend.files import PathName
from lastuse.session.program import Options, Session, Source, open_session
from lastuse.support.errors import LastuseError


def analyze(
    source: Source | None = None,
    *,
    relation: str | None = None,
    function: str | None = None,
    value: str | None = None,
    line: int | None = None,
    describe: bool = False,
    derive: int | None = None,
    depth: int = DERIVATION_DEPTH,
    format: str | None = None,
    output: PathName | None = None,
    split_input_file: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Derive the relations of a program as given, and return an `Analysis`.

    With `relation`, return its DataFrame; with `derive` too, the derivation of that row as text.
    With `describe`, which needs no `source`, return a DataFrame of columns and their meanings.
    With `output`, write the same in `format` (by default as its suffix says) and return None.
    """
    format = _choose_format(format, output)
    if derive is not None and (relation is None or describe or format != "table"):
        raise LastuseError("--derive needs --relation, and takes neither --describe nor --format")
    row_filter = Filter(function, value, line)
    with open_session(split_input_file, **options) as session:
        if relation is not None:
            session.rules.relation(relation)
        if describe:
            return _describe(session, relation, format, output)
        if source is None:
            raise LastuseError("give a FILE to analyze; only --describe needs none")
        cases = session.each_case(source, lambda module, solver: (module, solver))
        relations = Relations(session.rules, [case for case in cases if case])
        if relation is None and output is None:
            return Analysis(relations, row_filter)
        if relation is not None and derive is not None:
            text = relations.derivation(relation, derive, row_filter, depth)
            return text if output is None else session.write(output, [text.encode()])
        table = relations.table(relation, row_filter) if relation else relations.summary(row_filter)
        if output is None:
            return table_formats.to_frame(table)
        with session.timer.phase("print"):
            return session.write(output, [table_formats.render(table, format)])


def _choose_format(format: str | None, output: PathName | None) -> str:
    if format is None:
        suffix = Path(output or "").suffix.lower().removeprefix(".")
        return suffix if suffix in table_formats.FORMATS else "table"
    table_formats.check_format(format)
    if output is None:
        raise LastuseError("`format` needs `output`; without one the result is a DataFrame")
    return format


def _describe(session: Session, name: str | None, format: str, output: PathName | None) -> Any:
    names = [name] if name else listed_relations(session.rules)
    relations = [session.rules.relation(each) for each in names]
    table = table_reference.description_table(relations)
    if output is None:
        return table_formats.to_frame(table)
    if format == "table":
        return session.write(output, [table_reference.description_text(relations).encode()])
    return session.write(output, [table_formats.render(table, format)])
