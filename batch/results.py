"""Reads a result folder, no more of it than is asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from lastuse.batch import layout
from lastuse.batch.layout import RELATIONS, UNITS, Manifest, Segment
from lastuse.batch.summary import Summary, summarize
from lastuse.frontend.files import PathName
from lastuse.support.errors import LastuseError, Place


class Results:
    """A result folder. `results["kept_copy"]` is a DataFrame, with the unit in each row.

    A failed unit has no rows, so look at `units` or `failures` before trusting an absence.
    """

    def __init__(self, path: PathName) -> None:
        self.path = Path(path)
        self.manifest: Manifest = layout.read_manifest(self.path)
        #: The units that the run which returned this found done already. None if it was opened.
        self.reused: int | None = None
        self._folder = self.path.absolute()
        self._segments = layout.read_segments(self._folder, self.manifest)

    @property
    def is_complete(self) -> bool:
        """False if its run is under way or was interrupted, so that units may be missing."""
        return self.manifest.units is not None

    @property
    def unit_count(self) -> int:
        return sum(segment.rows[UNITS] for segment in self._segments)

    @property
    def relations(self) -> list[str]:
        tables = self.manifest.tables
        return [name.removeprefix(RELATIONS) for name in tables if name.startswith(RELATIONS)]

    @property
    def units(self) -> pd.DataFrame:
        """A row for each unit: its status, error, ops, unmodelled ops and time per phase."""
        return self._whole(UNITS, None)

    @property
    def failures(self) -> pd.DataFrame:
        """The `unit`, `status` and `error` of each unit that has no results."""
        columns = ["unit", "status", "error"]
        parts = (_frame(part) for part in self._parts(UNITS, columns))
        return pd.concat([part[part["status"] != "ok"] for part in parts], ignore_index=True)

    def table(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """A relation, or another table of the manifest such as `unmodelled`."""
        return self._whole(self._find(name, columns), columns)

    def parts(self, name: str, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """`table` in pieces of bounded size, at least one. No unit is spread over two."""
        return map(_frame, self._parts(self._find(name, columns), columns))

    def dask(self, name: str, columns: Sequence[str] | None = None) -> Any:
        """`table` as a lazy `dask.dataframe.DataFrame`."""
        import dask.dataframe as dd

        table = self._find(name, columns)
        read = partial(_read_frame, self._folder, self.manifest, table, columns)
        return dd.from_map(read, self._segments_of(table), meta=read(None))

    def row_count(self, name: str) -> int:
        """The length of `table`, without reading it."""
        table = self._find(name, None)
        return sum(segment.rows.get(table, 0) for segment in self._segments)

    def summary(self) -> Summary:
        """Statuses, copies kept by cause, the largest ones, and the commonest unmodelled ops."""
        return summarize(self)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.table(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.relations)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.unit_count:,} units in {self.path}>"

    def _find(self, name: str, columns: Sequence[str] | None) -> str:
        tables = self.manifest.tables
        table = RELATIONS + name if RELATIONS + name in tables else name
        if table not in tables:
            nearest = get_close_matches(name, [each.removeprefix(RELATIONS) for each in tables])
            advice = f"; did you mean `{nearest[0]}`?" if nearest else ""
            raise LastuseError(f"there is no table `{name}`{advice}", Place(str(self.path)))
        if unknown := [column for column in columns or () if column not in tables[table]]:
            raise LastuseError(f"`{name}` has no column `{unknown[0]}`", Place(str(self.path)))
        return table

    def _segments_of(self, table: str) -> Sequence[Segment | None]:
        return [segment for segment in self._segments if table in segment.rows] or [None]

    def _parts(self, table: str, columns: Sequence[str] | None) -> Iterator[Any]:
        for segment in self._segments_of(table):
            yield _read(self._folder, self.manifest, table, columns, segment)

    def _whole(self, table: str, columns: Sequence[str] | None) -> pd.DataFrame:
        return _frame(pa.concat_tables(self._parts(table, columns)))


def _read(
    folder: Path,
    manifest: Manifest,
    table: str,
    columns: Sequence[str] | None,
    segment: Segment | None,
) -> Any:
    if segment is None:
        empty = layout.schema_of(manifest.tables[table]).empty_table()
        return empty if columns is None else empty.select(columns)
    return layout.read_part(folder, manifest, table, segment, columns)


def _read_frame(*arguments: Any) -> pd.DataFrame:
    return _frame(_read(*arguments))


def _frame(rows: Any) -> pd.DataFrame:
    """Whole numbers are nullable, so a column has one dtype whether or not any is missing."""
    dtypes = {pa.int64(): pd.Int64Dtype(), pa.string(): pd.StringDtype()}
    frame: pd.DataFrame = rows.to_pandas(types_mapper=dtypes.get)
    return frame
