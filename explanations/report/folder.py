"""The page for a result folder of `lastuse batch` or `lastuse compare`."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple

import pandas as pd

from lastuse.analysis.table_formats import printable
from lastuse.analysis.tables import PYTHON_COLUMNS
from lastuse.batch.comparison import Comparison
from lastuse.batch.job import OK
from lastuse.batch.layout import Manifest
from lastuse.batch.results import Results
from lastuse.batch.summary import count_statuses, status_line
from lastuse.batch.variants import DIFFERENCES, MEASURES
from lastuse.explanations.report.options import flag_texts
from lastuse.explanations.report.page import Heading, Tally, page
from lastuse.explanations.report.tables import (
    MOST_ROWS,
    Cell,
    ColumnKind,
    Row,
    Table,
    size_cell,
    tables_data,
)

_COPY = ["unit", "op_id", "value_id"]
_OF_COPY = ["unit", "function", "op_line", "op", "value", "bytes", "cause"]
_PROSE = ("detail", "error")
_BEFORE_THE_PASSES = (
    "This page counts the rows of `kept_copy`: the copies that each program would need as it is "
    "written, before any pass has run. A program's own page and `lastuse explain` count those that "
    "are left after the passes, which move reads, merge ops and expand others, so they may find "
    "fewer or more. `lastuse compare` counts a corpus after the passes"
)


class _Bars(NamedTuple):
    """A plot of one column of a table, with a bar for each of its first rows."""

    title: str
    label: str
    amount: str


_Section = tuple[Table, Sequence[_Bars]]


def folder_page(results: Results) -> str:
    statuses = count_statuses(results)
    is_clean = results.is_complete and statuses[OK] == sum(statuses.values())
    status = status_line(statuses, results.is_complete)
    tallies = [Tally("failures", status, "good" if is_clean else "unsure")]
    if isinstance(results, Comparison):
        sections, notes = list(_comparison(results)), []
    else:
        sections = list(_corpus(results))
        notes = [_BEFORE_THE_PASSES] * ("kept_copy" in results.relations)
    about = "They have no rows in the tables above."
    sections.append((_table("failures", "Units that failed", results.failures, about), []))
    for table, _ in sections:
        count = len(table.rows) + table.left_out
        if table.id == "copies":
            text = f"{count:,} {'copy' if count == 1 else 'copies'} before the passes"
            tallies.append(Tally(table.id, text, "bad" if count else "good"))
        elif table.id == "faults" and count:
            tallies.append(Tally(table.id, f"{count:,} wrong or failed", "bad"))
    bars = {
        table.id: [list(map(printable, each)) for each in plots]
        for table, plots in sections
        if table.rows and plots
    }
    tables = [table for table, _ in sections]
    heading = Heading(str(results.path), tallies, _options(results.manifest))
    data = {"tables": tables_data(tables), "bars": bars}
    return page("folder.html", heading, data, notes=notes, tables=tables)


def _options(manifest: Manifest) -> list[str]:
    stated = {name: value for name, value in manifest.options.items() if name != "run_limits"}
    limits = zip(
        ("max_steps", "max_call_depth", "max_memory"),
        manifest.options.get("run_limits", ()),
        strict=False,
    )
    variants = "--variants" if manifest.kind == "compare" else "--variant"
    return [
        f"lastuse {manifest.lastuse_version} {manifest.kind}",
        f"--engine {manifest.engine}",
        f"{variants} {','.join(manifest.rules)}",
        *flag_texts(stated | dict(limits)),
    ]


def _corpus(results: Results) -> Iterator[_Section]:
    summary = results.summary()
    if (causes := summary.copies_by_cause) is not None:
        about = (
            "A copy with two causes counts for both. `unsized` counts the copies of dynamic size, "
            "which `bytes` leaves out."
        )
        plots = [_Bars("Copies", "cause", "copies"), _Bars("Their bytes", "cause", "bytes")]
        yield _table("causes", "Copies before the passes, by cause", causes, about), plots
        yield from _copies(results)
    about = "lastuse takes each to read, overwrite and keep all that it is given."
    unmodelled = _table("unmodelled", "Ops that are not modelled", summary.unmodelled, about)
    yield unmodelled, [_Bars("Occurrences", "op", "count")]
    counts = [(name, results.row_count(name)) for name in results.relations]
    yield _table("relations", "Relations", pd.DataFrame(counts, columns=["relation", "rows"])), []


def _copies(results: Results) -> Iterator[_Section]:
    largest, units = None, []
    for part in results.parts("kept_copy", list(dict.fromkeys(_COPY + _OF_COPY))):
        rows = part.drop_duplicates([*_COPY, "cause"]).sort_values("cause", kind="stable")
        causes = rows.groupby(_COPY)["cause"].transform(", ".join) if len(rows) else rows["cause"]
        copies = rows.assign(cause=causes).drop_duplicates(_COPY)[_OF_COPY]
        # Sums of floats cannot wrap, however large the types are.
        counted = copies[["unit"]].assign(
            copies=1, bytes=copies["bytes"].astype("Float64"), unsized=copies["bytes"].isna()
        )
        units.append(counted.groupby("unit", as_index=False).sum())
        both = copies if largest is None else pd.concat([largest, copies])
        order, ascending = ["bytes", "unit", "op_line"], [False, True, True]
        largest = both.sort_values(order, ascending=ascending, na_position="first").head(MOST_ROWS)
    assert largest is not None
    by_unit = pd.concat(units).sort_values(["bytes", "unit"], ascending=[False, True])
    title = "Copies before the passes, the largest first"
    named = largest.rename(columns={"op_line": "line", "bytes": "size", "cause": "causes"})
    total = int(by_unit["copies"].sum())
    yield _table("copies", title, named, "Each copy has one row.", total), []
    about = "Units without a copy have no row."
    yield _table("units", "Copies before the passes, by unit", by_unit, about), []


def _comparison(results: Comparison) -> Iterator[_Section]:
    totals = results.totals.reset_index()
    about = "Counted as on a program's own page. A unit on which any variant fails counts for none."
    if results.manifest.options.get("check"):
        # A variant with a wrong result must not look like the one with the fewest copies.
        names = totals["variant"]
        totals = totals.assign(variant=names.mask(totals["wrong"] > 0, "WRONG: " + names))
    else:
        totals = totals.drop(columns=["correct", "wrong", "unchecked", "executed_copies"])
        about += " No variant was run, so one with fewer copies may be wrong."
    plots = [_Bars("Copies left", "variant", "copies"), _Bars("Ops hoisted", "variant", "hoists")]
    yield _table("variants", "After the passes", totals, about), plots
    yield _table("faults", "Wrong results and failed passes", results.faults), []
    columns = ["unit", "variant", "verdict", "copies", "bytes", "unsized", "hoists"]
    rows, total = _first_rows(results.parts(MEASURES, columns)), results.row_count(MEASURES)
    yield _table("units", "After the passes, by unit", rows, total=total), []
    about = "Of the programs as they are written, before any pass has run."
    yield _table("relations", "Rows of each relation", results.row_counts.reset_index(), about), []
    for number, name in enumerate(results.compared):
        if total := results.row_count(DIFFERENCES + name):
            rows = _first_rows(results.parts(DIFFERENCES + name))
            rows = rows[[column for column in rows if not str(column).endswith("_id")]]
            rows = rows.drop(columns=[c for c in PYTHON_COLUMNS if c in rows and not any(rows[c])])
            yield _table(f"differences-{number}", f"Where `{name}` differs", rows, about, total), []


def _first_rows(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    read = []
    for part in parts:
        read.append(part)
        if sum(map(len, read)) >= MOST_ROWS:
            break
    return pd.concat(read)


def _table(
    id: str, title: str, frame: pd.DataFrame, about: str = "", total: int | None = None
) -> Table:
    """`total` counts the rows that `frame` is the start of."""
    columns = [(str(name), _kind(str(name), dtype)) for name, dtype in frame.dtypes.items()]
    rows = [
        Row([_cell(*column, content) for column, content in zip(columns, row, strict=True)])
        for row in frame.head(MOST_ROWS).itertuples(index=False)
    ]
    left_out = (len(frame) if total is None else total) - len(rows)
    return Table(id, title, columns, rows, about, left_out, "`lastuse.open_results` reads them all")


def _kind(name: str, dtype: Any) -> ColumnKind:
    if not pd.api.types.is_numeric_dtype(dtype):
        return "prose" if name in _PROSE else "text"
    return "size" if name in ("bytes", "size") else "number"


def _cell(name: str, kind: ColumnKind, content: Any) -> Cell | str:
    if pd.isna(content):
        return size_cell(None) if name == "size" else ""
    if not isinstance(content, Real):
        return str(content)
    if kind == "size":
        return size_cell(int(float(content)))
    number = float(content)
    whole = f"{number:.0f}" if name.endswith("line") else f"{number:,.0f}"
    return Cell(whole if number.is_integer() else f"{number:,.3f}", number)
