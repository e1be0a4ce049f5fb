"""Joins the findings about a model that are alike, and ranks them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from lastuse.explanations.findings.finding import Finding, Mark, listed

#: Shares are of a call's copies and transfers, of its allocations, or of start-up.
_WHOLE = {"kept_copy": 0, "transfer": 0, "allocation": 1, "startup_copy": 2}
#: What a loop of unknown length counts for in the ranking.
_UNKNOWN_RUNS = 100
_NAMES_LISTED = 3


def with_shares(findings: Sequence[Finding]) -> list[Finding]:
    """Where a size is not known, neither is the whole."""
    sizes: dict[tuple[int, str], list[int | None]] = defaultdict(list)
    for each in findings:
        sizes[_WHOLE[each.kind], each.function].append(each.total_bytes)
    wholes = {key: 0 if None in it else sum(filter(None, it)) for key, it in sizes.items()}
    return [
        replace(each, share=(each.total_bytes or 0) / whole) if whole else each
        for each in findings
        for whole in [wholes[_WHOLE[each.kind], each.function]]
    ]


def grouped(findings: Iterable[Finding]) -> list[Finding]:
    """One for all that are alike, the costliest first."""
    groups: dict[Hashable, list[Finding]] = defaultdict(list)
    for each in findings:
        places = [_place(mark, is_python=bool(each.python_line)) for mark in each.trail]
        alike = each.kind, each.function, each.op, each.cause, each.bytes, each.runs_are
        groups[*alike, each.loop_depth, each.saved_bytes, each.remedy_flags, *places].append(each)
    return sorted(map(_joined, groups.values()), key=_rank)


def _place(mark: Mark, *, is_python: bool) -> Hashable:
    """The layers of a model share their lines of Python. In MLIR they share the names of ops."""
    if is_python:
        return mark.file, mark.line, mark.column
    return mark.text[mark.column - 1 :][: mark.length], re.sub(r"\d+", "", mark.origin)


def _joined(group: list[Finding]) -> Finding:
    first, names = group[0], list(dict.fromkeys(each.value for each in group))
    are_plain = len(names) <= _NAMES_LISTED and all(name.startswith(("`", "arg")) for name in names)
    shares = [each.share for each in group if each.share is not None]
    return replace(
        first,
        value=listed(names) if are_plain or len(names) == 1 else f"{first.value} and the like",
        count=len(group),
        runs=sum(each.runs or 0 for each in group),
        share=sum(shares) if shares else None,
        callers=tuple(dict.fromkeys(caller for each in group for caller in each.callers)),
        other_lines=tuple(sorted({each.line for each in group} - {first.line, 0})),
    )


def _rank(finding: Finding) -> tuple[int, bool, int, int]:
    cost = (finding.total_bytes or 0) * (_UNKNOWN_RUNS if finding.runs_are == "unknown" else 1)
    return _WHOLE[finding.kind], finding.bytes is not None, -cost, finding.line
