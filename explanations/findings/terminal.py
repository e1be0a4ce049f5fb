"""A finding as text, with carets under its source lines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lastuse.analysis.table_formats import printable
from lastuse.explanations.findings.finding import Donation, Finding, headline, listed, sum_text
from lastuse.explanations.findings.snippets import excerpts
from lastuse.ir.syntax import quote_if_needed
from lastuse.support.errors import Place

_LINES_LISTED = 8
_MINOR_SHARE = 0.01
_ALWAYS_IN_FULL = 3


def finding_text(finding: Finding, lines: Sequence[str]) -> str:
    """`lines` are those of the file."""
    return "".join(f"{printable(row).rstrip()}\n" for row in _rows(finding, lines))


def model_text(findings: Sequence[Finding], donations: Sequence[Donation]) -> Iterator[str]:
    """The paragraphs about a model. What costs little gets a line."""
    moves = [each for each in findings if each.kind in ("kept_copy", "transfer")]
    brief: list[Finding] = []
    given = {""}
    for at, each in enumerate(moves):
        if at >= _ALWAYS_IN_FULL and _is_minor(each):
            brief.append(each)
            continue
        is_repeated = bool(each.remedy_flags) and each.remedy in given
        yield finding_text(replace(each, remedy="as above") if is_repeated else each, ())
        given.add(each.remedy)
    sections = {
        "smaller copies and transfers": brief,
        "allocated in each call": [each for each in findings if each.kind == "allocation"],
        "copied once, at start-up": [each for each in findings if each.kind == "startup_copy"],
    }
    for title, members in sections.items():
        rows = [f"{title}: {sum_text(members)}"]
        count = max(_ALWAYS_IN_FULL, sum(not _is_minor(each) for each in members))
        count = _LINES_LISTED if members is brief else min(count, _LINES_LISTED)
        for each in members[:count]:
            place = Place(each.file, each.line, each.column)
            rows.append(f"  {place}: {headline(each)} [{each.cause}]")
            rows += [f"    = help: {each.remedy}"] * (each.remedy not in given)
            given.add(each.remedy)
        if rest := members[count:]:
            rows.append(f"  and {len(rest):,} more, which --json lists: {sum_text(rest)}")
        if members:
            yield "".join(f"{printable(row)}\n" for row in rows)
    if donations:
        yield "".join(f"{printable(f'donated {it.name}: {it.reason}')}\n" for it in donations)


def _is_minor(finding: Finding) -> bool:
    is_small = finding.share is not None and finding.share < _MINOR_SHARE
    return is_small and finding.runs_are != "unknown"


def remarks(finding: Finding) -> list[tuple[str, str]]:
    """What stands below the source lines, each with its heading."""
    blame = finding.trail[-1]
    model = [finding.origin] if finding.origin else []
    if blame.origin and finding.runs is None and blame.origin != finding.origin:
        model.append(f"line {blame.line} is from {blame.origin}")
    rows = [("why", finding.reason), ("called from", listed(finding.callers))]
    if finding.other_lines:
        lines = listed([str(line) for line in finding.other_lines])
        rows.append(("alike", f"line{'s' * (len(finding.other_lines) > 1)} {lines}"))
    if finding.runs is None:
        rows.append(("model", "; ".join(model)))
    else:
        rows.append(("ir", " for ".join([finding.op, *model])))
    rows.append(("help", finding.remedy))
    rows += [("also", f"{mark.label} [{mark.role}]") for mark in finding.further]
    return [(heading, text) for heading, text in rows if text]


def _rows(finding: Finding, lines: Sequence[str]) -> Iterator[str]:
    shown = excerpts(finding, lines)
    margin = " " * len(str(max((excerpt.line for excerpt in shown), default=0)))
    function = f", in @{quote_if_needed(finding.function)}" if finding.function else ""
    yield f"{headline(finding)} [{finding.cause}]"
    yield f"{margin}--> {Place(finding.file, finding.line, finding.column)}{function}"
    yield from [f"{margin} |"] * bool(shown)
    previous, previous_file = 0, finding.file
    for line, text, underlines, file in shown:
        if file and file != previous_file:
            yield f"{margin}::: {file}"
        elif previous and line > previous + 1:
            yield f"{margin} :"
        previous, previous_file = line, file
        yield f"{line:>{len(margin)}} | {text}"
        for offset, length, label, is_primary in underlines:
            yield f"{margin} | {' ' * offset}{('^' if is_primary else '-') * length} {label}"
    yield f"{margin} |"
    yield from (f"{margin} = {heading}: {text}" for heading, text in remarks(finding))
