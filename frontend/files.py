"""Reads a user's file within a size limit, and writes outputs whole or not at all."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from lastuse.support.errors import LastuseError, Place

STANDARD_STREAM = "-"
MAX_FILE_SIZE = 4 << 30

PathName = str | os.PathLike[str]

_CHUNK = 1 << 24
_OPEN_DESCRIPTOR = re.compile(r"/dev/std(?:out|err)|/(?:dev|proc/\w+)/fd/\d+")


def input_name(path: PathName) -> str:
    """What messages call the file."""
    return "<stdin>" if path == STANDARD_STREAM else os.fspath(path)


def read_file(path: PathName, max_size: int = MAX_FILE_SIZE) -> bytes:
    """Return the content of `path`, or of standard input for `-`."""
    name = input_name(path)
    with _reported("read", name):
        if path == STANDARD_STREAM:
            if sys.stdin is None:
                raise LastuseError("cannot read: it is closed", Place(name))
            return _read_stream(sys.stdin.buffer, name, max_size)
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_size(size, name, max_size)
            return file.read() if size else _read_stream(file, name, max_size)


def read_source(source: Any, max_size: int = MAX_FILE_SIZE) -> tuple[bytes, str]:
    """The content and the name of a path, of bytes, or of an open file."""
    if isinstance(source, str) and "\n" in source and not os.path.lexists(source):
        raise LastuseError("a str is a path; give MLIR text as io.StringIO(text) or as bytes")
    if isinstance(source, str | os.PathLike):
        return read_file(source, max_size), input_name(source)
    given = source if isinstance(source, bytes) else source.read()
    data = given.encode() if isinstance(given, str) else given
    name = str(getattr(source, "name", "<input>"))
    check_size(len(data), name, max_size)
    return data, name


def starts_with(path: PathName, prefix: bytes) -> bool:
    with _reported("read", os.fspath(path)), Path(path).open("rb") as file:
        return file.read(len(prefix)) == prefix


def read_range(path: PathName, name: str, offset: int, size: int) -> bytes:
    """Return `size` bytes from `offset` on, or fewer if the file ends. `name` is for messages."""
    with _reported("read", name), Path(path).open("rb") as file:
        file.seek(offset)
        return file.read(size)


def check_size(size: int, name: str, max_size: int) -> None:
    if size > max_size:
        message = f"the input is larger than {max_size:,} bytes; raise --max-file-size to read it"
        raise LastuseError(message, Place(name))


def _read_stream(stream: BinaryIO, name: str, max_size: int) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        size += len(chunk)
        check_size(size, name, max_size)
    return b"".join(chunks)


def write_file(path: PathName, pieces: Iterable[bytes | memoryview]) -> None:
    """Write `pieces` to `path`, or to standard output for `-`.

    A file is replaced in one step, and keeps its permissions. A link to it stays a link.
    """
    if path == STANDARD_STREAM:
        with _reported("write", "<stdout>"):
            if sys.stdout is None:
                raise LastuseError("cannot write: it is closed", Place("<stdout>"))
            sys.stdout.flush()
            _write_all(sys.stdout.buffer, pieces)
        return
    with _reported("write", os.fspath(path)):
        given = Path(path)
        if _OPEN_DESCRIPTOR.fullmatch(str(given)) or (given.exists() and not given.is_file()):
            with given.open("ab") as stream:
                _write_all(stream, pieces)
        else:
            _replace(Path(os.path.realpath(given)), pieces)


def _write_all(stream: BinaryIO, pieces: Iterable[bytes | memoryview]) -> None:
    for piece in pieces:
        # Without buffering, as under PYTHONUNBUFFERED, one call may take only a part.
        rest = memoryview(piece)
        while rest:
            rest = rest[stream.write(rest) :]
    stream.flush()


def _replace(target: Path, pieces: Iterable[bytes | memoryview]) -> None:
    draft = _draft_in(target.parent)
    try:
        with draft.open("xb") as file:
            if target.exists():
                # Renaming would get round the file's own protection.
                target.open("ab").close()
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            _write_all(file, pieces)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: PathName) -> Iterator[Path]:
    """Yield an empty folder, whose files reach `path` only if the block ends without an error.

    In a folder that exists, files of the same names are replaced and all others are left alone.
    """
    import shutil

    with _reported("write", os.fspath(path)):
        target = Path(os.path.realpath(path))
        existing = next(folder for folder in (target, *target.parents) if folder.exists())
        draft = _draft_in(existing)
        try:
            draft.mkdir()
            yield draft
            target.parent.mkdir(parents=True, exist_ok=True)
            _merge(draft, target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _merge(draft: Path, target: Path) -> None:
    if draft.is_dir() and target.is_dir():
        for entry in list(draft.iterdir()):
            _merge(entry, target / entry.name)
    else:
        draft.replace(target)


def _draft_in(folder: Path) -> Path:
    return folder / f".lastuse-{os.urandom(8).hex()}"


@contextmanager
def _reported(action: str, name: str) -> Iterator[None]:
    if not name or "\0" in name:
        raise LastuseError(f"cannot {action} {name!r}: it is not a file name")
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise LastuseError(f"cannot {action}: {error.strerror or error}", Place(name)) from None
