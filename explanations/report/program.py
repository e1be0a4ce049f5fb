"""The page for a program: its source, what the passes decided on it, and its memory."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from lastuse.explanations.findings.finding import Finding, count_of, headline, size_text, totals
from lastuse.explanations.findings.given import merged_lines
from lastuse.explanations.findings.snippets import Excerpt, excerpts
from lastuse.explanations.findings.terminal import remarks
from lastuse.explanations.passes.survey import Survey
from lastuse.explanations.report.lifetimes import Timeline, timeline
from lastuse.explanations.report.page import MOST_ROWS, Cell, Grid, Row, render
from lastuse.explanations.report.plots import memory_figure
from lastuse.ir.dialects import func
from lastuse.ir.module import Source

# Of a longer file, only the surroundings of the lines that a finding names are shown.
_MOST_LINES = 30_000
_CONTEXT = 2
_LONGEST_LINE = 400
_EXCERPT_WIDTH = 84
_WEIGHTS = re.compile(r"0x[0-9A-Fa-f]{64,}")
_MOST_FIGURES = 3
_MOST_BUFFERS = 200
_BADGES = {
    "kept_copy": "copy",
    "elided_copy": "elided",
    "hoisted": "hoisted",
    "not_hoisted": "stays",
}


class Case(NamedTuple):
    """What a page needs of one program."""

    source: Source
    findings: list[Finding]
    timelines: list[Timeline]
    notes: list[str]


class _Cause(NamedTuple):
    id: str
    finding: Finding
    headline: str
    excerpts: list[Excerpt]
    remarks: list[tuple[str, str]]


class _Badge(NamedTuple):
    kind: str
    text: str
    link: str
    reason: str


class _Line(NamedTuple):
    number: int
    text: str
    badges: list[_Badge]
    #: How many lines before this one are left out.
    skipped: int


def gather(survey: Survey) -> Case:
    ops = survey.optimized.root.walk(func.FUNCTIONS | func.EXECUTABLES)
    functions = (op for op in ops if op.name in func.FUNCTIONS and func.has_body(op))
    timelines = [timeline(function, survey.given) for function in functions]
    findings = [*survey.kept_copies(), *survey.elided_copies(), *survey.hoists()]
    return Case(survey.given.module.source, findings, timelines, survey.notes)


def program_page(cases: Sequence[Case]) -> str:
    lines = merged_lines(case.source for case in cases)
    by_kind: dict[str, list[Finding]] = defaultdict(list)
    for case in cases:
        for finding in case.findings:
            by_kind[finding.kind].append(finding)
    shown = {
        kind: {f"{kind}-{at}": each for at, each in enumerate(by_kind[kind][:MOST_ROWS], 1)}
        for kind in _BADGES
    }
    everything = {id: each for of_kind in shown.values() for id, each in of_kind.items()}
    timelines = [each for case in cases for each in case.timelines if each.buffers]
    timelines.sort(key=lambda each: (-each.peak, -len(each.buffers)))
    buffers = _buffers(timelines)
    linked = {mark.line for each in everything.values() for mark in each.trail}
    linked |= {each.line for each in everything.values()}
    linked |= {int(cell.text) for row in buffers.rows for cell in row.cells if cell.link}

    def grid(kind: str, title: str, columns: Sequence[str]) -> Grid:
        rows = [_row(id, each, columns) for id, each in shown[kind].items()]
        return Grid(kind, title, columns, rows, len(by_kind[kind]))

    of_copies = ("line", "function", "op", "value", "size", "loop depth", "cause")
    of_hoists = ("line", "function", "op", "value", "cause", "why")
    return render(
        "program.html",
        title=cases[0].source.name,
        tallies=[
            ("kept_copy", totals(by_kind["kept_copy"])),
            ("elided_copy", f"{len(by_kind['elided_copy']):,} elided"),
            ("hoisted", f"{count_of(len(by_kind['hoisted']), 'op')} hoisted"),
            ("not_hoisted", f"{len(by_kind['not_hoisted']):,} invariant and not hoisted"),
        ],
        notes=list(dict.fromkeys(note for case in cases for note in case.notes)),
        kept=grid("kept_copy", "Copies left, the costliest first", of_copies),
        causes=[
            _Cause(id, each, headline(each), excerpts(each, lines, _EXCERPT_WIDTH), remarks(each))
            for id, each in shown["kept_copy"].items()
        ],
        figures=[memory_figure(each) for each in timelines[:_MOST_FIGURES]],
        unplotted=max(len(timelines) - _MOST_FIGURES, 0),
        grids=[
            buffers,
            grid("elided_copy", "Copies elided", (*of_copies[:-2], "cause", "why")),
            grid("hoisted", "Hoisted", of_hoists),
            grid("not_hoisted", "Invariant, and not hoisted", (*of_hoists, "help")),
        ],
        lines=list(_listing(lines, everything, linked)),
    )


def _line_cell(line: int) -> Cell:
    return Cell(str(line), line, f"L{line}" if line else "")


def _size_cell(size: int | None) -> Cell:
    return Cell(size_text(size), -1 if size is None else size)


def _row(id: str, finding: Finding, columns: Sequence[str]) -> Row:
    """A copy that stays has a section of its own. For the others, the row is the cause."""
    has_section = finding.kind == "kept_copy"
    blamed = finding.trail[-1].line
    cells = {
        "line": _line_cell(finding.line),
        "function": Cell(finding.function),
        "op": Cell(finding.op),
        "value": Cell(finding.value),
        "size": _size_cell(finding.bytes),
        "loop depth": Cell(str(finding.loop_depth), finding.loop_depth),
        "cause": Cell(finding.cause, link=id if has_section else _line_cell(blamed).link),
        "why": Cell(finding.reason),
        "help": Cell(finding.remedy),
    }
    return Row([cells[column] for column in columns], "" if has_section else id)


def _buffers(timelines: Sequence[Timeline]) -> Grid:
    buffers = [(each, buffer) for each in timelines for buffer in each.buffers]
    buffers.sort(key=lambda pair: -(pair[1].bytes or 0))
    rows = [
        Row(
            [
                *map(Cell, (each.function, buffer.name, buffer.kind)),
                _size_cell(buffer.bytes),
                *(_line_cell(each.lines[at]) for at in (buffer.first, buffer.last)),
            ]
        )
        for each, buffer in buffers[:_MOST_BUFFERS]
    ]
    columns = ("function", "buffer", "kind", "size", "from line", "to line")
    return Grid("buffers", "Buffers, the largest first", columns, rows, len(buffers))


def _listing(
    lines: list[str], findings: dict[str, Finding], linked: Collection[int]
) -> Iterator[_Line]:
    badges: dict[int, list[_Badge]] = defaultdict(list)
    for id, finding in findings.items():
        badges[finding.line].append(_Badge(finding.kind, _BADGES[finding.kind], id, finding.reason))
    written = [number for number, text in enumerate(lines, 1) if text.strip()]
    numbers: Sequence[int] = range(written[0], written[-1] + 1) if written else ()
    if len(numbers) > _MOST_LINES:
        near = {line + step for line in linked for step in range(-_CONTEXT, _CONTEXT + 1)}
        numbers = [number for number in numbers if number in near]
    for previous, number in zip([0, *numbers], numbers, strict=False):
        text = _WEIGHTS.sub("0x...", lines[number - 1])
        cut = f" ... ({len(text):,} characters)" * (len(text) > _LONGEST_LINE)
        shown = text[:_LONGEST_LINE].replace("\t", "    ") + cut
        yield _Line(number, shown, badges.get(number, []), number - previous - 1)
