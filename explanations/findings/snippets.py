"""The source lines of a finding, with the stretches that its marks point at."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple
from unicodedata import east_asian_width

from lastuse.analysis.table_formats import printable
from lastuse.explanations.findings.finding import Finding, Mark

_MARKS_AT_EACH_END = 6
_CUT = "..."


class Underline(NamedTuple):
    #: In cells of a terminal, from the start of the excerpt.
    offset: int
    length: int
    label: str
    is_primary: bool


class Excerpt(NamedTuple):
    line: int
    text: str
    underlines: list[Underline]
    #: Only that of a model is named.
    file: str = ""


def excerpts(finding: Finding, lines: Sequence[str], width: int = 110) -> list[Excerpt]:
    """In the order of the file. A long line is cut to its marks, and a long trail to its ends."""
    marks = list(finding.trail)
    del marks[_MARKS_AT_EACH_END:-_MARKS_AT_EACH_END]
    marks = list(dict.fromkeys(m for m in marks if m.line and (m.text or not m.file)))
    marks.sort(key=lambda m: (m.file != finding.file, m.file, m.line, m.column))
    found = []
    for (file, line), group in groupby(marks, key=lambda mark: (mark.file, mark.line)):
        pending = list(group)
        text = pending[0].text or lines[line - 1]
        while pending:
            first = pending[0]
            # The label follows the mark, so a mark far to the right is brought nearer.
            start = 0 if first.column <= width * 3 // 5 else first.column - 1 - width // 3
            seen = [m for m in pending if m is first or m.column - 1 + m.length <= start + width]
            pending = [mark for mark in pending if mark not in seen]
            underlines = [_underline(text, start, width, mark, finding) for mark in seen]
            shown = _shown(text, start, start + width) + _CUT * (len(text) > start + width)
            found.append(Excerpt(line, shown, underlines, file))
    return found


def _shown(text: str, start: int, end: int) -> str:
    return _CUT * (start > 0) + printable(text[start:end].replace("\t", "    "))


def _underline(text: str, start: int, width: int, mark: Mark, finding: Finding) -> Underline:
    before = _shown(text, start, mark.column - 1)
    offset = len(before) + sum(east_asian_width(each) in "WF" for each in before)
    length = min(mark.length, start + width - mark.column + 1)
    return Underline(offset, length, printable(mark.label), mark == finding.trail[0])
