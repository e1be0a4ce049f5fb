"""The format of a result folder. Every later release must read what this one writes.

    manifest.json
    units/part-000001.parquet                  a row for each unit
    relations/NAME/part-000001.parquet         and so on for each table of the manifest

The parts with one number are a segment: all the rows of some units. Its part of `units` is written
last and removed first, and says how many rows each other part has. A part without it does not
count. Part 0 has no rows, so that an empty table still has its columns.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lastuse.support.errors import LastuseError, Place

FORMAT, FORMAT_VERSION = "lastuse-results", 1
MANIFEST, UNITS, RELATIONS = "manifest.json", "units", "relations/"
ROWS_KEY = b"lastuse.rows"

#: The type of each column, by its name: `text`, `integer` or `float`.
Columns = dict[str, str]

_TYPES = {"text": pa.string(), "integer": pa.int64(), "float": pa.float64()}
_TABLE_NAME = re.compile(r"(?:[a-z]+/)?[\w?][\w?.]*")
_PART = re.compile(r"part-([0-9]{6,})\.parquet")


@dataclass(frozen=True)
class Manifest:
    """What a folder holds, and all that its rows depend on besides the files."""

    #: The command that wrote it: `batch` or `compare`.
    kind: str
    lastuse_version: str
    engine: str
    engine_version: str
    #: A hash of the rules of each variant, the user's own included.
    rules: dict[str, str]
    options: dict[str, Any]
    #: By their paths in the folder.
    tables: dict[str, Columns]
    #: The number of units once a run has ended, and None until then.
    units: int | None = None

    def to_json(self) -> str:
        head = {"format": FORMAT, "format_version": FORMAT_VERSION}
        return json.dumps(head | asdict(self), indent=1) + "\n"


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise LastuseError(f"not a result folder of lastuse: {cause}", Place(str(folder)))
    with reading(path):
        fields = json.loads(path.read_bytes())
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            cause = f"its {MANIFEST} is another program's"
            raise LastuseError(f"not a result folder of lastuse: {cause}", Place(str(folder)))
        if _field(fields, "format_version", int) > FORMAT_VERSION:
            raise LastuseError(
                f"this folder has format {fields['format_version']}, written by lastuse "
                f"{fields.get('lastuse_version')}; this lastuse reads formats up to "
                f"{FORMAT_VERSION}, so upgrade it",
                Place(str(path)),
            )
        types = dict.fromkeys(("kind", "lastuse_version", "engine", "engine_version"), str)
        manifest = Manifest(
            **{name: _field(fields, name, type) for name, type in types.items()},
            **{name: _field(fields, name, dict) for name in ("rules", "options", "tables")},
            units=_field(fields, "units", int | None),
        )
        for name in (UNITS, *manifest.tables):
            columns = _field(manifest.tables, name, dict)
            kinds = set(map(str, columns.values()))
            if not (_TABLE_NAME.fullmatch(name) and "unit" in columns and kinds <= set(_TYPES)):
                raise ValueError(f"{name!r} is not a table")
        return manifest


def _field(fields: dict[str, Any], name: str, type: Any) -> Any:
    if name not in fields or not isinstance(fields[name], type):
        raise ValueError(f"{name!r} is missing or has the wrong type")
    return fields[name]


def schema_of(columns: Columns) -> Any:
    return pa.schema([(name, _TYPES[kind]) for name, kind in columns.items()])


def part_path(folder: Path, table: str, number: int) -> Path:
    return folder / table / f"part-{number:06}.parquet"


def part_numbers(dataset: Path) -> list[int]:
    found = (_PART.fullmatch(path.name) for path in dataset.glob("part-*.parquet"))
    return sorted(int(each[1]) for each in found if each)


@dataclass(frozen=True)
class Segment:
    number: int
    #: For each table in which it has any.
    rows: dict[str, int]


def read_segments(folder: Path, manifest: Manifest) -> list[Segment]:
    """The segments that were written whole. Fails if one that a finished run had is gone."""
    segments = []
    for number in filter(None, part_numbers(folder / UNITS)):
        with reading(path := part_path(folder, UNITS, number)):
            rows = json.loads((pq.read_metadata(path).metadata or {}).get(ROWS_KEY, "{}"))
            if not isinstance(rows, dict) or not {UNITS} <= rows.keys() <= manifest.tables.keys():
                raise ValueError("it does not belong to this folder")
            segments.append(Segment(number, {name: _field(rows, name, int) for name in rows}))
    count = sum(segment.rows[UNITS] for segment in segments)
    if manifest.units not in (None, count):
        raise damaged(folder / UNITS, f"it holds {count} units instead of {manifest.units}")
    return segments


def read_part(
    folder: Path,
    manifest: Manifest,
    table: str,
    segment: Segment,
    columns: Sequence[str] | None = None,
) -> Any:
    """The rows of a segment in one table, as a `pyarrow.Table`."""
    with (
        reading(path := part_path(folder, table, segment.number)),
        pq.ParquetFile(path, page_checksum_verification=True) as file,
    ):
        if file.schema_arrow != schema_of(manifest.tables[table]):
            raise ValueError("its columns are not those of the manifest")
        if file.metadata.num_rows != segment.rows[table]:
            raise ValueError(f"it has {file.metadata.num_rows} rows, not {segment.rows[table]}")
        return file.read(columns, use_threads=False).replace_schema_metadata()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise damaged(path, "the file is missing, unless a run has just replaced it") from None
    except PermissionError as error:
        raise LastuseError(f"cannot read: {error.strerror}", Place(str(path))) from None
    except (OSError, ValueError, RecursionError, pa.ArrowException) as error:
        raise damaged(path, " ".join(str(error).split())[:200].rstrip(".")) from None


def damaged(path: Path, cause: str) -> LastuseError:
    message = f"the result folder is damaged: {cause}; remove the folder and run the command again"
    return LastuseError(message, Place(str(path)))
