"""Finds the files of a corpus, and cuts them into units of one module each."""

import glob
import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lastuse.frontend import files
from lastuse.frontend.files import PathName
from lastuse.frontend.units import Unit, select_units, split_dumps
from lastuse.ir.errors import LastuseError, Place

#: What counts in a folder. A file that is named, or that a pattern matches, may have any suffix.
SUFFIXES = (".mlir", ".mlirbc")


@dataclass(frozen=True)
class Piece:
    """A unit, with all that a worker needs to know of the file that it came from."""

    #: The file, followed by `:LINE` where it holds several units.
    name: str
    file: str
    unit: Unit
    #: Why the file could not be read, if so.
    error: str = ""

    def digest(self) -> str:
        if self.error:
            return ""
        content = hashlib.sha256(f"{self.unit.first_line} {self.unit.title}\n".encode())
        content.update(self.unit.data)
        return content.hexdigest()[:32]


@dataclass(frozen=True)
class Corpus:
    """Each iteration reads the files afresh, and holds one at a time."""

    paths: list[str]
    split: bool = False
    dump: int | None = None
    max_file_size: int = files.MAX_FILE_SIZE

    def __iter__(self) -> Iterator[Piece]:
        for path in self.paths:
            file = os.fsencode(path).decode(errors="backslashreplace")
            try:
                units = self._units(path, file)
            except LastuseError as error:
                yield Piece(file, file, Unit(b""), str(error))
                continue
            for unit in units:
                yield Piece(f"{file}:{unit.first_line}" if len(units) > 1 else file, file, unit)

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
