"""What a result folder comes to. It is read a part at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import pandas as pd

from lastuse.analysis.table_formats import printable, terminal_text
from lastuse.analysis.tables import Column, plain_table
from lastuse.batch.job import OK, UNMODELLED

ROWS_SHOWN = 10
_COPY = ["unit", "op_id", "value_id"]
_SHOWN = ["unit", "function", "op_line", "op", "value", "cause", "bytes"]


class Tables(Protocol):
    """The part of `Results` that a summary reads."""

    @property
    def is_complete(self) -> bool: ...
    @property
    def unit_count(self) -> int: ...
    @property
    def relations(self) -> list[str]: ...
    @property
    def failures(self) -> pd.DataFrame: ...
    def parts(self, name: str, columns: Sequence[str]) -> Iterator[pd.DataFrame]: ...


@dataclass(frozen=True, eq=False)
class Summary:
    """`str` gives what `lastuse batch` prints. The copies are None without `kept_copy`."""

    #: The number of units with each status.
    statuses: dict[str, int]
    is_complete: bool
    #: `cause`, `copies`, `bytes`, and `unsized`: the copies whose dynamic size `bytes` leaves out.
    #: A copy with two causes counts for both.
    copies_by_cause: pd.DataFrame | None
    #: The ten largest, with `unit`, `function`, `op_line`, `op`, `value`, `cause` and `bytes`.
    largest_copies: pd.DataFrame | None
    #: `op`, `count` and `units`, the commonest first.
    unmodelled: pd.DataFrame

    def __str__(self) -> str:
        sections = [status_line(self.statuses, self.is_complete) + "\n"]
        if self.copies_by_cause is not None and self.largest_copies is not None:
            sections.append(section("Copies kept, by cause", self.copies_by_cause))
            if len(self.largest_copies):
                sections.append(section("Largest copies", self.largest_copies))
        sections.append(section("Commonest unmodelled ops", self.unmodelled.head(ROWS_SHOWN)))
        return "\n".join(sections)


def summarize(results: Tables) -> Summary:
    by_cause, largest = _copies(results) if "kept_copy" in results.relations else (None, None)
    parts = results.parts(UNMODELLED, ["op", "count"])
    counts = [part.assign(units=1).groupby("op", as_index=False).sum() for part in parts]
    unmodelled = _totals(counts, "op", "count")
    return Summary(count_statuses(results), results.is_complete, by_cause, largest, unmodelled)


def count_statuses(results: Tables) -> dict[str, int]:
    failed = Counter(results.failures["status"])
    return {OK: results.unit_count - failed.total(), **dict(sorted(failed.items()))}


def _copies(results: Tables) -> tuple[pd.DataFrame, pd.DataFrame]:
    totals, largest = [], []
    for part in results.parts("kept_copy", list(dict.fromkeys(_COPY + _SHOWN))):
        rows = part.drop_duplicates([*_COPY, "cause"])
        # Sums of floats cannot wrap, however large the types are.
        counted = rows[["cause"]].assign(
            copies=1, bytes=rows["bytes"].astype("Float64"), unsized=rows["bytes"].isna()
        )
        totals.append(counted.groupby("cause", as_index=False).sum())
        largest.append(_largest(rows.drop_duplicates(_COPY).dropna(subset="bytes")[_SHOWN]))
    return _totals(totals, "cause", "copies"), _largest(pd.concat(largest))


def _largest(copies: pd.DataFrame) -> pd.DataFrame:
    order = ["bytes", "unit", "op_line", "value"]
    ranked = copies.sort_values(order, ascending=[False, True, True, True], ignore_index=True)
    return ranked.head(ROWS_SHOWN)


def _totals(parts: list[pd.DataFrame], key: str, rank: str) -> pd.DataFrame:
    totals = pd.concat(parts).groupby(key, as_index=False).sum()
    return totals.sort_values([rank, key], ascending=[False, True], ignore_index=True)


def status_line(statuses: dict[str, int], is_complete: bool) -> str:
    total = sum(statuses.values())
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    note = "" if is_complete else " (the run has not finished)"
    return f"{total:,} unit{'s' * (total != 1)}: {counts}{note}"


def section(
    title: str, frame: pd.DataFrame, *, header: bool = True, right: Collection[str] = ()
) -> str:
    """A title over a table, with numbers and `right` aligned so. Nothing can act on a terminal."""
    if frame.empty:
        return f"{printable(title)}: none\n"
    numeric = {name: name in right or pd.api.types.is_numeric_dtype(frame[name]) for name in frame}
    columns = [Column(str(name), "integer" if numeric[name] else "text") for name in frame]
    rows = [list(map(_cell, row)) for row in frame.itertuples(index=False)]
    lines = terminal_text(plain_table(title, columns, rows)).splitlines()
    return f"{printable(title)}:\n" + "".join(f"  {line}\n" for line in lines[not header :])


def _cell(cell: object) -> object:
    if cell is None or cell is pd.NA:
        return ""
    return f"{cell:.0f}" if isinstance(cell, float) else cell
