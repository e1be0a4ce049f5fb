"""Refuses text that nests too deeply, before any parser that recurses sees it."""

import re
from array import array
from itertools import accumulate
from typing import NamedTuple

from lastuse.ir.errors import LastuseError, Place
from lastuse.ir.syntax import STRING


class NestingLimits(NamedTuple):
    #: Braces, which hold regions.
    regions: int = 4096
    #: Round, square and angle brackets, as in types and attributes.
    brackets: int = 128


_TEXT = rf"{STRING}|//[^\n]*".encode()
_STRINGS_AND_COMMENTS = re.compile(_TEXT)
# In generic form a round bracket encloses the regions of an op, and does not count.
_OPENS_REGIONS, _CLOSES_REGIONS = re.compile(rb"\(\s*\{"), re.compile(rb"\}\s*\)")
_NOT_BRACKETS = (b"->", b">=", b"<=")


def check_nesting(source: bytes, name: str, limits: NestingLimits) -> None:
    code = _STRINGS_AND_COMMENTS.sub(b"", source)
    if _depth(code, b"{", b"}") > limits.regions:
        message = f"regions nest more than {limits.regions:,} deep; raise --max-nesting"
        raise LastuseError(message, _place(source, name, b"{", b"}", limits.regions))
    if _depth(_brackets_only(code, keep_size=False), b"([<", b")]>") > limits.brackets:
        message = f"brackets nest more than {limits.brackets:,} deep; raise --max-bracket-nesting"
        raise LastuseError(message, _place(source, name, b"([<", b")]>", limits.brackets))


def _brackets_only(code: bytes, *, keep_size: bool) -> bytes:
    for mark in _NOT_BRACKETS:
        code = code.replace(mark, b"  ")
    if not keep_size:
        return _CLOSES_REGIONS.sub(b"}", _OPENS_REGIONS.sub(b"{", code))
    code = _OPENS_REGIONS.sub(lambda found: found[0].replace(b"(", b" "), code)
    return _CLOSES_REGIONS.sub(lambda found: found[0].replace(b")", b" "), code)


def _steps(opening: bytes, closing: bytes) -> bytes:
    """A table from each byte to 1, -1 or 0."""
    return bytes(1 if byte in opening else 255 if byte in closing else 0 for byte in range(256))


def _depth(code: bytes, opening: bytes, closing: bytes) -> int:
    others = bytes(set(range(256)) - set(opening + closing))
    # Most brackets hold no others, and dropping those leaves little to add up.
    steps = code.translate(_steps(opening, closing), others)
    return max(accumulate(array("b", steps.replace(b"\1\xff\1", b"\1"))), default=0)


def _place(source: bytes, name: str, opening: bytes, closing: bytes, limit: int) -> Place:
    code = _STRINGS_AND_COMMENTS.sub(lambda found: b" " * len(found[0]), source)
    steps = _brackets_only(code, keep_size=True).translate(_steps(opening, closing))
    depths = enumerate(accumulate(array("b", steps)))
    offset = next((offset for offset, depth in depths if depth > limit), 0)
    return Place(name, source.count(b"\n", 0, offset) + 1, offset - source.rfind(b"\n", 0, offset))
