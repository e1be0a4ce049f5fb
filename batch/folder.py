"""Writes a result folder, so that a run may stop at any moment and resume. See `layout`."""

import fcntl
import json
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lastuse.batch import layout
from lastuse.batch.layout import MANIFEST, UNITS, Manifest, Segment
from lastuse.support.errors import LastuseError, Place

#: A kill loses no more work than this.
COMMIT_SECONDS = 5.0
#: Bounds the client's memory, and is about the size to which small segments are merged.
SEGMENT_ROWS = 50_000
_SMALL_SEGMENTS_ALLOWED = 16
_LOCK, _DRAFTS = ".lastuse-lock", ".lastuse-drafts"


@contextmanager
def open_folder(path: Path, manifest: Manifest) -> Iterator["Folder"]:
    """Lock a new or an earlier result folder. Rows made under another manifest are dropped.

    Rows that were added are saved even if the block ends with an exception.
    """
    _earlier_manifest(path, manifest)
    with _writing(path):
        path.mkdir(parents=True, exist_ok=True)
        lock = (path / _LOCK).open("ab")
    with lock:
        with _writing(path):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                message = "another run is writing to this folder; wait for it, or choose another"
                raise LastuseError(message, Place(str(path))) from None
        folder = Folder(path, manifest)
        try:
            folder.recover(_earlier_manifest(path, manifest))
            yield folder
        finally:
            try:
                folder.commit()
            finally:
                shutil.rmtree(path / _DRAFTS, ignore_errors=True)


def _earlier_manifest(path: Path, wanted: Manifest) -> Manifest | None:
    """None for an empty or missing folder. Fails on one that we may not write to."""
    with _writing(path):
        if not path.exists() or all(entry.name in (_LOCK, _DRAFTS) for entry in path.iterdir()):
            return None
    if not (path / MANIFEST).exists():
        message = "this folder holds other files than results of lastuse; choose a new or empty one"
        raise LastuseError(message, Place(str(path)))
    earlier = layout.read_manifest(path)
    if earlier.kind != wanted.kind:
        message = f"this folder holds results of `lastuse {earlier.kind}`; choose another"
        raise LastuseError(message, Place(str(path)))
    return earlier


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        advice = "; once that is mended, the same command resumes" * (path / MANIFEST).is_file()
        raise LastuseError(f"cannot write: {cause}{advice}", Place(str(path))) from None


class Folder:
    """A locked result folder."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest
        self._schemas = {name: layout.schema_of(each) for name, each in manifest.tables.items()}
        self._segments: dict[int, Segment] = {}
        self._last_number = 0
        #: What is not yet written: rows of `units`, and record batches of the other tables.
        self._waiting: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._waiting_rows = 0
        self._committed_at = time.monotonic()

    def recover(self, earlier: Manifest | None) -> None:
        """Remove what an interrupted run left half done, and what `earlier` settings made."""
        if earlier and replace(earlier, units=None).to_json() == self.manifest.to_json():
            self._segments = {s.number: s for s in layout.read_segments(self.path, earlier)}
            for segment in self._segments.values():
                for table in segment.rows:
                    self._read(table, segment)
        with _writing(self.path):
            shutil.rmtree(self.path / _DRAFTS, ignore_errors=True)
            (self.path / _DRAFTS).mkdir()
            if earlier:
                self._write_manifest(replace(earlier, units=None))
                for table in sorted(earlier.tables, key=lambda name: name != UNITS):
                    self._remove_strays(table)
            self._write_manifest(self.manifest)
            for table, schema in self._schemas.items():
                (self.path / table).mkdir(parents=True, exist_ok=True)
                draft = self._draft_part("empty", schema.empty_table())
                self._publish(draft, layout.part_path(self.path, table, 0))
        self._last_number = max(self._segments, default=0)

    def _remove_strays(self, table: str) -> None:
        for number in layout.part_numbers(self.path / table):
            is_kept = number in self._segments if number else table in self._schemas
            if not is_kept:
                layout.part_path(self.path, table, number).unlink()
        with suppress(OSError):
            _sync(self.path / table)
            (self.path / table).rmdir()

    def units(self, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """These columns of each unit that is saved."""
        for segment in self._segments.values():
            part = self._read(UNITS, segment, columns)
            yield from zip(*(part[name].to_pylist() for name in columns), strict=True)

    def keep_only(self, units: Collection[str]) -> None:
        """Remove all the rows of every other unit."""
        for segment in list(self._segments.values()):
            names = self._read(UNITS, segment, ["unit"])["unit"].to_pylist()
            kept = [name for name in names if name in units]
            if len(kept) < len(names):
                self._rewrite([segment], kept)

    def add(self, unit: dict[str, Any], batches: Mapping[str, bytes]) -> None:
        """Add a unit, with a serialised record batch for each table in which it has rows."""
        read = {
            table: pa.ipc.read_record_batch(pa.py_buffer(batch), self._schemas[table])
            for table, batch in batches.items()
        }
        self._waiting.append((unit, read))
        # A batch takes as much memory as some rows do, however few it has.
        self._waiting_rows += 1 + sum(batch.num_rows + 16 for batch in read.values())

    def commit_if_due(self) -> None:
        is_late = time.monotonic() - self._committed_at >= COMMIT_SECONDS
        if is_late or self._waiting_rows >= SEGMENT_ROWS:
            self.commit()
            if len(self._small_segments()) > _SMALL_SEGMENTS_ALLOWED:
                self._merge_small_segments()

    def commit(self) -> None:
        # Taken first: a commit that is interrupted may have happened, and must not be repeated.
        waiting, self._waiting, self._waiting_rows = self._waiting, [], 0
        batches = defaultdict(list)
        for _, tables in waiting:
            for table, batch in tables.items():
                batches[table].append(batch)
        if waiting:
            units = pa.Table.from_pylist([unit for unit, _ in waiting], self._schemas[UNITS])
            self._write_segment(
                units, lambda table: pa.Table.from_batches(batches[table], self._schemas[table])
            )
        self._committed_at = time.monotonic()

    def finish(self) -> None:
        """Save all, and mark the folder as complete."""
        self.commit()
        self._merge_small_segments()
        count = sum(segment.rows[UNITS] for segment in self._segments.values())
        with _writing(self.path):
            self._write_manifest(replace(self.manifest, units=count))

    def _small_segments(self) -> list[Segment]:
        return [s for s in self._segments.values() if sum(s.rows.values()) < SEGMENT_ROWS // 2]

    def _merge_small_segments(self) -> None:
        groups: list[list[Segment]] = [[]]
        size = 0
        for segment in self._small_segments():
            if (size := size + sum(segment.rows.values())) > SEGMENT_ROWS:
                groups.append([])
                size = sum(segment.rows.values())
            groups[-1].append(segment)
        for group in groups:
            if len(group) > 1:
                self._rewrite(group)

    def _rewrite(self, old: Sequence[Segment], kept: Sequence[str] | None = None) -> None:
        def rows(table: str) -> Any:
            parts = [self._read(table, segment) for segment in old if table in segment.rows]
            whole = pa.concat_tables([self._schemas[table].empty_table(), *parts])
            if kept is None:
                return whole
            return whole.filter(pc.is_in(whole["unit"], pa.array(kept, pa.string())))

        self._write_segment(rows(UNITS), rows, old)

    def _write_segment(
        self, units: Any, rows_of: Callable[[str], Any], replaced: Sequence[Segment] = ()
    ) -> None:
        """The old segments go before the new one comes. A kill in between costs only time."""
        self._last_number = number = self._last_number + 1
        units = units.sort_by([("file", "ascending"), ("line", "ascending")])
        order = units["unit"].combine_chunks()
        counts, drafts = {UNITS: units.num_rows}, {}
        with _writing(self.path):
            for at, table in enumerate(self._schemas):
                if table != UNITS and (rows := rows_of(table)).num_rows:
                    counts[table] = rows.num_rows
                    rows = rows.take(pc.sort_indices(pc.index_in(rows["unit"], order)))
                    drafts[table] = self._draft_part(str(at), rows)
            if units.num_rows:
                marked = units.replace_schema_metadata({layout.ROWS_KEY: json.dumps(counts)})
                drafts[UNITS] = self._draft_part(UNITS, marked)
            for segment in replaced:
                del self._segments[segment.number]
                for table in sorted(segment.rows, key=lambda name: name != UNITS):
                    layout.part_path(self.path, table, segment.number).unlink()
                    _sync(self.path / table)
            for table, draft in drafts.items():
                self._publish(draft, layout.part_path(self.path, table, number))
        if units.num_rows:
            self._segments[number] = Segment(number, counts)

    def _read(self, table: str, segment: Segment, columns: Sequence[str] | None = None) -> Any:
        return layout.read_part(self.path, self.manifest, table, segment, columns)

    def _write_manifest(self, manifest: Manifest) -> None:
        draft = self._draft(MANIFEST, lambda file: file.write(manifest.to_json().encode()))
        self._publish(draft, self.path / MANIFEST)

    def _draft_part(self, name: str, rows: Any) -> Path:
        return self._draft(name, lambda file: pq.write_table(rows, file, write_page_checksum=True))

    def _draft(self, name: str, write: Callable[[BinaryIO], object]) -> Path:
        path = self.path / _DRAFTS / name
        with path.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        return path

    def _publish(self, draft: Path, target: Path) -> None:
        draft.replace(target)
        _sync(target.parent)


def _sync(folder: Path) -> None:
    """Keep the order of our changes across a loss of power, where the file system can."""
    descriptor = os.open(folder, os.O_RDONLY)
    with suppress(OSError):
        os.fsync(descriptor)
    os.close(descriptor)
