"""The page for a result folder of `lastuse batch` or `lastuse compare`."""

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

import pandas as pd

from lastuse.batch.comparison import Comparison
from lastuse.batch.results import Results
from lastuse.batch.summary import count_statuses, status_line
from lastuse.batch.variants import DIFFERENCES
from lastuse.explanations.report.page import MOST_ROWS, Cell, Figure, Grid, Row, render
from lastuse.explanations.report.plots import bar_figure

_MOST_DIFFERENCES = 500


def folder_page(results: Results) -> str:
    sections = _comparison(results) if isinstance(results, Comparison) else _corpus(results)
    return render(
        "folder.html",
        title=str(results.path),
        status=status_line(count_statuses(results), results.is_complete),
        sections=[*sections, (_grid("failures", "Units that failed", results.failures), [])],
    )


def _corpus(results: Results) -> Iterator[tuple[Grid, list[Figure]]]:
    summary = results.summary()
    causes, largest = summary.copies_by_cause, summary.largest_copies
    if causes is not None and largest is not None:
        about = "`unsized` counts the copies of dynamic size, which `bytes` leaves out."
        by_size = causes.sort_values("bytes", ascending=False, kind="stable")
        yield (
            _grid("causes", "Copies kept, by cause", causes, about=about),
            _bars("Copies kept, by cause", causes, "cause", "copies")
            + _bars("Their bytes, by cause", by_size, "cause", "bytes"),
        )
        yield _grid("largest", "Largest copies", largest), []
    title, unmodelled = "Commonest unmodelled ops", summary.unmodelled
    yield _grid("unmodelled", title, unmodelled), _bars(title, unmodelled, "op", "count")
    counts = [(name, results.row_count(name)) for name in results.relations]
    yield _grid("relations", "Relations", pd.DataFrame(counts, columns=["relation", "rows"])), []


def _comparison(results: Comparison) -> Iterator[tuple[Grid, list[Figure]]]:
    totals = results.totals.reset_index()
    if results.manifest.options.get("check"):
        # A variant with a wrong result must not look like the one with the fewest copies.
        is_wrong = totals["wrong"] > 0
        named = totals.assign(
            variant=totals["variant"].mask(is_wrong, "WRONG: " + totals["variant"])
        )
        about = ""
    else:
        named = totals = totals.drop(columns=["correct", "wrong", "unchecked", "executed_copies"])
        about = "No variant was run, so one with fewer copies may be wrong."
    yield (
        _grid("variants", "After the passes", totals, about=about),
        _bars("Copies left, by variant", named, "variant", "copies")
        + _bars("Ops hoisted, by variant", named, "variant", "hoists"),
    )
    yield _grid("faults", "Wrong results and failed passes", results.faults), []
    yield _grid("relations", "Rows", results.row_counts.reset_index()), []
    for number, name in enumerate(results.compared):
        if total := results.row_count(DIFFERENCES + name):
            rows = _first_rows(results.parts(DIFFERENCES + name))
            rows = rows[[column for column in rows if not str(column).endswith("_id")]]
            grid = _grid(f"differences-{number}", f"Where {name} differs", rows)
            yield grid._replace(total=total), []


def _first_rows(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    read = []
    for part in parts:
        read.append(part)
        if sum(map(len, read)) >= _MOST_DIFFERENCES:
            break
    return pd.concat(read).head(_MOST_DIFFERENCES)


def _bars(caption: str, frame: pd.DataFrame, label: str, amount: str) -> list[Figure]:
    amounts = frame[amount].fillna(0).astype(float).tolist()
    return [bar_figure(caption, frame[label].tolist(), amounts, amount)] if any(amounts) else []


def _grid(id: str, title: str, frame: pd.DataFrame, about: str = "") -> Grid:
    rows = [Row(list(map(_cell, row))) for row in frame.head(MOST_ROWS).itertuples(index=False)]
    return Grid(id, title, list(map(str, frame.columns)), rows, len(frame), about)


def _cell(content: Any) -> Cell:
    if pd.isna(content):
        return Cell("")
    if not isinstance(content, Real):
        return Cell(str(content))
    number = float(content)
    return Cell(f"{number:,.0f}" if number.is_integer() else f"{number:,.3f}", number)
