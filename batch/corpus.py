"""Finds the files of a corpus, and cuts them into units of one module each."""

from __future__ import annotations

import glob
import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from lastuse.frontend import files
from lastuse.frontend.files import PathName
from lastuse.frontend.units import Unit, select_units, split_dumps
from lastuse.support.errors import LastuseError, Place

#: What counts in a folder. A file that is named, or that a pattern matches, may have any suffix.
SUFFIXES = (".mlir", ".mlirbc")
# Dask would hold several copies of a unit, so a larger one stays in its file until it is needed.
_LARGE_UNIT_BYTES = 1 << 20


class Stored(NamedTuple):
    path: str
    size: int
    digest: str


@dataclass(frozen=True)
class Piece:
    """A unit, with all that a worker needs to know of the file that it came from."""

    #: The file, followed by `:LINE` where it holds several units.
    name: str
    file: str
    unit: Unit
    #: Why the file could not be read, if so.
    error: Exception | None = None
    #: Where the unit's data is, if `unit` lacks it.
    stored: Stored | None = None

    @property
    def size(self) -> int:
        return self.stored.size if self.stored else len(self.unit.data)

    def digest(self) -> str:
        if self.error:
            return ""
        if self.stored:
            return self.stored.digest
        content = hashlib.sha256(f"{self.unit.first_line} {self.unit.title}\n".encode())
        content.update(self.unit.data)
        return content.hexdigest()[:32]

    def loaded(self) -> Piece:
        """This piece with its data, which only the client's machine can be trusted to find."""
        if self.stored is None:
            return self
        data = files.read_range(self.stored.path, self.file, self.unit.offset, self.size)
        piece = Piece(self.name, self.file, self.unit._replace(data=data))
        if piece.digest() != self.digest():
            raise LastuseError("the file changed while it was being analysed", Place(self.file))
        return piece


@dataclass(frozen=True)
class Corpus:
    """Each iteration reads the files afresh, unless all their units are large, one at a time."""

    paths: list[str]
    split: bool = False
    dump: int | None = None
    max_file_size: int = files.MAX_FILE_SIZE
    _stored: dict[str, list[Piece]] = field(default_factory=dict, init=False, compare=False)

    def __iter__(self) -> Iterator[Piece]:
        for path in self.paths:
            pieces = self._stored.get(path) or self._pieces(path)
            if all(piece.stored for piece in pieces):
                self._stored[path] = pieces
            yield from pieces

    def _pieces(self, path: str) -> list[Piece]:
        file = os.fsencode(path).decode(errors="backslashreplace")
        try:
            units = self._units(path, file)
        except (LastuseError, MemoryError) as error:
            return [Piece(file, file, Unit(b""), error.with_traceback(None))]
        pieces = []
        for unit in units:
            piece = Piece(f"{file}:{unit.first_line}" if len(units) > 1 else file, file, unit)
            if piece.size > _LARGE_UNIT_BYTES:
                stored = Stored(str(Path(path).absolute()), piece.size, piece.digest())
                piece = replace(piece, unit=unit._replace(data=b""), stored=stored)
            pieces.append(piece)
        return pieces

    def _units(self, path: str, file: str) -> list[Unit]:
        if not Path(path).is_file():
            raise LastuseError("cannot read: it is not a regular file", Place(file))
        data = files.read_file(path, self.max_file_size)
        if not self.split and self.dump is None and (dumps := split_dumps(data)):
            return dumps
        return select_units(data, file, split=self.split, dump=self.dump)


def find_files(given: Iterable[PathName], output: PathName | None = None) -> list[str]:
    """The files that paths, folders and glob patterns name, each once, and none inside `output`."""
    found: dict[str, str] = {}
    for each in [os.fspath(path) for path in given]:
        paths = [path for match in _matches(each) for path in _files_in(match)]
        if not paths:
            raise LastuseError(f"found no {' or '.join(SUFFIXES)} file here", Place(each))
        for path in paths:
            found.setdefault(os.path.realpath(path), str(Path(path)))
    if not found:
        raise LastuseError("name at least one file, folder or pattern")
    if output is None:
        return sorted(found.values())
    inside = f"{os.path.realpath(output)}{os.sep}"
    outside = sorted(path for real, path in found.items() if not real.startswith(inside))
    if not outside:
        raise LastuseError("the results need a folder of their own", Place(os.fspath(output)))
    return outside


def _matches(given: str) -> list[str]:
    if given == files.STANDARD_STREAM:
        raise LastuseError("a corpus is made of files; save standard input to one first")
    if not given or "\0" in given:
        raise LastuseError(f"{given!r} is not a file name")
    if os.path.lexists(given):
        return [given]
    if matches := sorted(glob.glob(given, recursive=True)):  # noqa: PTH207
        return matches
    is_pattern = glob.escape(given) != given
    raise LastuseError("nothing matches" if is_pattern else "no such file or folder", Place(given))


def _files_in(path: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise LastuseError(f"cannot read: {error.strerror}", Place(error.filename))

    if not Path(path).is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=refuse):
        subfolders.sort()
        yield from (f"{folder}{os.sep}{name}" for name in sorted(names) if name.endswith(SUFFIXES))
