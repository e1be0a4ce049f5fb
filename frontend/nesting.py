"""Refuses text that nests too deeply, before any parser that recurses sees it."""

import re
from array import array
from itertools import accumulate
from typing import NamedTuple

from lastuse.ir.syntax import STRING
from lastuse.support.errors import LastuseError, Place


class NestingLimits(NamedTuple):
    #: Braces, which hold regions.
    regions: int = 4096
    #: Round, square and angle brackets, as in types and attributes.
    brackets: int = 128


_TEXT = rf"{STRING}|//[^\n]*".encode()
_STRINGS_AND_COMMENTS = re.compile(_TEXT)
_NOT_BRACKETS = (b"->", b">=", b"<=")
# In generic form a round bracket encloses the regions of an op, and does not count.
_TOKEN = re.compile(
    b"|".join([_TEXT, *_NOT_BRACKETS])
    + rb"|(?P<regions>\{)|(?P<free>\((?=\s*\{))|(?P<brackets>[(\[<])|(?P<close>[)\]>}])"
)
_OPENING, _CLOSING = b"{([<", b"})]>"
_OTHER_BYTES = bytes(set(range(256)) - set(_OPENING + _CLOSING))
_STEPS = bytes.maketrans(_OPENING + _CLOSING, b"\1" * 4 + b"\xff" * 4)
_FLAGS = {"regions": "--max-nesting", "brackets": "--max-bracket-nesting"}


def check_nesting(source: bytes, name: str, limits: NestingLimits) -> None:
    if _joint_depth(source) <= min(limits):
        return
    allowed = limits._asdict()
    depths = dict.fromkeys([*allowed, "free"], 0)
    opened: list[str] = []
    for token in _TOKEN.finditer(source):
        kind = token.lastgroup
        if kind == "close":
            if opened:
                depths[opened.pop()] -= 1
        elif kind:
            opened.append(kind)
            depths[kind] += 1
            if kind in allowed and depths[kind] > allowed[kind]:
                message = f"{kind} nest more than {allowed[kind]:,} deep; raise {_FLAGS[kind]}"
                raise LastuseError(message, _place(source, name, token.start()))


def _joint_depth(source: bytes) -> int:
    """How deep braces and brackets nest together, which is quick to find."""
    code = _STRINGS_AND_COMMENTS.sub(b"", source)
    for mark in _NOT_BRACKETS:
        code = code.replace(mark, b"")
    # Merging each pair of neighbours keeps the depth, and leaves little to add up.
    steps = code.translate(_STEPS, _OTHER_BYTES).replace(b"\xff\1", b"")
    return max(accumulate(array("b", steps)), default=0)


def _place(source: bytes, name: str, offset: int) -> Place:
    return Place(name, source.count(b"\n", 0, offset) + 1, offset - source.rfind(b"\n", 0, offset))
