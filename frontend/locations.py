"""The `loc(...)` annotations of a file, which say where in the user's model an op came from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lastuse.ir.core import Operation
from lastuse.ir.module import Module
from lastuse.ir.syntax import STRING, end_of_group, unquote
from lastuse.support.errors import Place

_LOCATION = re.compile(rf"{STRING}|//[^\n]*|[=,\[(<]\s*loc\(|(?<![\w.$%@#!])(loc)\(")
_PART = re.compile(rf"(#[\w$.\-]+)|({STRING})(?::(\d+)(?::(\d+)(?: to :(\d+))?)?)?")
_LIBRARY = re.compile(
    r"[/\\](?:site|dist)-packages[/\\]|/lib/python3[.\d]*/|^<(?:eval_with_key|frozen)"
)


def blank_locations(source: bytes) -> bytes:
    """Overwrite each annotation with spaces, so that the translator reports real positions."""
    if b"loc(" not in source:
        return source
    text, pieces, kept_from = source.decode("latin-1"), [], 0
    for found in _LOCATION.finditer(text):
        if (
            found[1]
            and found.start() >= kept_from
            and (end := end_of_group(text, found.end(1))) > 0
        ):
            pieces += [text[kept_from : found.start()], re.sub(".", " ", text[found.start() : end])]
            kept_from = end
    return "".join([*pieces, text[kept_from:]]).encode("latin-1")


class Frame(NamedTuple):
    """A position in a file, as a location gives it."""

    file: str
    line: int
    #: Python's frameworks count from 0, and MLIR from 1.
    column: int
    #: 0 unless the location has a range that ends on the same line.
    end_column: int

    @property
    def is_python(self) -> bool:
        return self.file.endswith(".py") or self.file.startswith("<ipython-input")

    @property
    def is_users(self) -> bool:
        return not _LIBRARY.search(self.file)

    def __str__(self) -> str:
        return str(Place(self.file, self.line, self.column))


def location_parts(module: Module, op: Operation) -> Iterator[Frame | str]:
    """The positions and the names in the location of `op`, from the innermost call outwards."""
    pending, seen = list(_PART.finditer(op.origin))[::-1], set()
    while pending:
        alias, text, line, column, end = pending.pop().groups()
        if alias and alias not in seen:
            seen.add(alias)
            pending += list(_PART.finditer(module.locations.get(alias, "")))[::-1]
        elif line and unquote(text) not in ("-", "<stdin>"):
            yield Frame(unquote(text), int(line), int(column or 0), int(end or 0))
        elif text and not line:
            yield unquote(text)


def user_frame(module: Module, op: Operation) -> Frame | None:
    """The innermost position that is not in a library, or else the innermost."""
    innermost = None
    for part in location_parts(module, op):
        if isinstance(part, Frame):
            if part.is_users:
                return part
            innermost = innermost or part
    return innermost


def python_place(module: Module, op: Operation) -> tuple[str, int | None]:
    """The user's Python file and line that `op` comes from, or "" and None."""
    frame = user_frame(module, op) if op.origin else None
    return (frame.file, frame.line) if frame and frame.is_python else ("", None)


def describe_origin(module: Module, op: Operation) -> str:
    """The `user_frame` of the op's location, or else its name, or nothing."""
    return str(user_frame(module, op) or next(location_parts(module, op), ""))
