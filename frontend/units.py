"""Splits a file that holds several programs: the cases of a lit test, or the dumps of a log."""

import re
from itertools import pairwise
from typing import NamedTuple

from lastuse.frontend.translator import BYTECODE_MAGIC
from lastuse.support.errors import LastuseError, Place

CASE_SEPARATOR = b"// -----\n"

# Both begin with a literal, which keeps the search fast in a file of weights.
_SEPARATOR = re.compile(rb"// -----+[ \t\r]*$", re.MULTILINE)
_BANNER = re.compile(rb"// (?:-----//|\*\*\*) IR Dump ([^\r\n]*)")
_BEFORE_MARK = re.compile(rb"(?:\xef\xbb\xbf)?[ \t]*")
_BANNER_END = re.compile(r"\s*(?://----- //|\*\*\*).*")
_SEVERITY = re.compile(rb": (?:warning|error|remark|note): ")
_BEFORE_SEVERITY = re.compile(rb'(?:\xef\xbb\xbf)?(?!//)(?:<unknown>|[^\s"#!%][^"]*):\d+')
_DUMPS_LISTED = 3


class Unit(NamedTuple):
    """One program of a file. `read_module` takes its `data` and `first_line`."""

    data: bytes
    first_line: int = 1
    #: What the banner of a dump says, such as `After CSE (cse)`.
    title: str = ""
    #: Where `data` starts in the file.
    offset: int = 0


def split_cases(unit: Unit) -> list[Unit]:
    """The cases that `// -----` lines separate, with empty ones."""
    marks = _marks(_SEPARATOR, unit.data)
    starts = [0, *(mark.end() + 1 for mark in marks)]
    ends = [*(mark.start() for mark in marks), len(unit.data)]
    return _cut(unit, starts, ends, [unit.title] * len(starts))


def split_dumps(data: bytes) -> list[Unit]:
    """The dumps that `IR Dump` banners begin, less the compiler's diagnostics that follow them.

    Empty if there is no banner.
    """
    marks = _marks(_BANNER, data)
    starts = [mark.start() for mark in marks]
    titles = [_BANNER_END.sub("", mark[1].decode(errors="replace")) for mark in marks]
    ends = [_first_diagnostic(data, *span) for span in pairwise([*starts, len(data)])]
    return _cut(Unit(data), starts, ends, titles)


def _first_diagnostic(data: bytes, start: int, end: int) -> int:
    """Where the first line like `a.mlir:1:2: warning: ...` begins, or else `end`."""
    for found in _SEVERITY.finditer(data, start, end):
        line = data.rfind(b"\n", 0, found.start()) + 1
        if _BEFORE_SEVERITY.fullmatch(data, line, found.start()):
            return line
    return end


def is_partial_dump(text: str) -> bool:
    """Whether `text` is the dump of a pass that ran on a function, and so lacks its module."""
    head = re.match(r"(?:\s++|//.*|[#!].*)*+", text)
    start = head.end() if head else 0
    return " IR Dump " in text[:start] and not re.match(
        r'module\b|"builtin\.module"', text[start : start + 20]
    )


def select_units(
    data: bytes, name: str, *, split: bool = False, dump: int | None = None
) -> list[Unit]:
    """The programs that the user asked for. With `split`, each dump is a case too.

    `dump` counts from 1, or back from -1. Several dumps and no choice is an error.
    """
    dumps = split_dumps(data)
    if dump is not None:
        if not 0 < abs(dump) <= len(dumps):
            held = f"has dumps 1 to {len(dumps)}" if dumps else "has no `IR Dump` banner"
            raise LastuseError(f"--dump {dump}: this file {held}", Place(name))
        units = [dumps[dump - (dump > 0)]]
    elif len(dumps) <= 1:
        is_log = dumps and _first_diagnostic(data, 0, len(data)) < len(data)
        units = dumps if is_log else [Unit(data)]
    elif split:
        units = dumps
    else:
        raise LastuseError(_how_to_choose(dumps), Place(name, dumps[1].first_line, 1))
    return [case for unit in units for case in split_cases(unit)] if split else units


def _how_to_choose(dumps: list[Unit]) -> str:
    listed = [
        f"{number} is at line {dump.first_line} ({dump.title[:80]})"
        for number, dump in enumerate(dumps[:_DUMPS_LISTED], 1)
    ]
    return (
        f"this log holds {len(dumps)} IR dumps; choose one with --dump N (-1 is the last), or take "
        f"all with --split-input-file: {', '.join(listed)}{', ...' * (len(dumps) > len(listed))}"
    )


def _marks(pattern: re.Pattern[bytes], data: bytes) -> list[re.Match[bytes]]:
    """The matches that begin a line."""
    if data.startswith(BYTECODE_MAGIC):
        return []
    return [
        mark
        for mark in pattern.finditer(data)
        if _BEFORE_MARK.fullmatch(data, data.rfind(b"\n", 0, mark.start()) + 1, mark.start())
    ]


def _cut(whole: Unit, starts: list[int], ends: list[int], titles: list[str]) -> list[Unit]:
    units, line, counted_to = [], whole.first_line, 0
    for start, end, title in zip(starts, ends, titles, strict=False):
        line += whole.data.count(b"\n", counted_to, start)
        counted_to = start
        units.append(Unit(whole.data[start:end], line, title, whole.offset + start))
    return units
