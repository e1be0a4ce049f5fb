"""A finding as text, with carets under its source lines."""

from collections.abc import Iterator, Sequence

from lastuse.analysis.explain.findings import Finding, headline
from lastuse.analysis.explain.snippets import excerpts
from lastuse.analysis.table_formats import printable
from lastuse.ir.errors import Place
from lastuse.ir.syntax import quote_if_needed


def finding_text(finding: Finding, lines: Sequence[str]) -> str:
    """`lines` are those of the file."""
    return "".join(f"{printable(row).rstrip()}\n" for row in _rows(finding, lines))


def remarks(finding: Finding) -> list[tuple[str, str]]:
    """What stands below the source lines, each with its heading."""
    blame = finding.trail[-1]
    model = [finding.origin] if finding.origin else []
    if blame.origin and blame.origin != finding.origin:
        model.append(f"line {blame.line} is from {blame.origin}")
    rows = [("why", finding.reason), ("model", "; ".join(model)), ("help", finding.remedy)]
    rows += [("also", f"{mark.label} [{mark.role}]") for mark in finding.further]
    return [(heading, text) for heading, text in rows if text]


def _rows(finding: Finding, lines: Sequence[str]) -> Iterator[str]:
    shown = excerpts(finding, lines)
    margin = " " * len(str(shown[-1].line if shown else 0))
    function = f", in @{quote_if_needed(finding.function)}" if finding.function else ""
    yield f"{headline(finding)} [{finding.cause}]"
    yield f"{margin}--> {Place(finding.file, finding.line, finding.column)}{function}"
    yield f"{margin} |"
    previous = 0
    for line, text, underlines in shown:
        if previous and line > previous + 1:
            yield f"{margin} :"
        previous = line
        yield f"{line:>{len(margin)}} | {text}"
        for offset, length, label, is_primary in underlines:
            yield f"{margin} | {' ' * offset}{('^' if is_primary else '-') * length} {label}"
    yield f"{margin} |"
    yield from (f"{margin} = {heading}: {text}" for heading, text in remarks(finding))
