"""An explanation as a notebook shows it. It has no script, since a notebook may not run one."""

from collections.abc import Sequence

from lastuse.explanations.findings.finding import Donation, Finding, size_text
from lastuse.explanations.findings.memory import MemoryProfile
from lastuse.explanations.report.cards import card
from lastuse.explanations.report.findings import copy_tally
from lastuse.explanations.report.page import render
from lastuse.support.errors import Place

_CARDS_OPEN = 3
_MOST_CARDS = 50
_MOST_BUFFERS = 20


def findings_html(
    findings: Sequence[Finding],
    lines: Sequence[str],
    donations: Sequence[Donation],
    notes: Sequence[str],
    *,
    is_complete: bool,
    scope: str,
) -> str:
    copies = [each for each in findings if each.kind == "kept_copy"]
    return render(
        "notebook_findings.html",
        tally=copy_tally(copies, is_complete=is_complete, scope=scope),
        cards=[card(each, lines) for each in findings[:_MOST_CARDS]],
        open_cards=_CARDS_OPEN,
        left_out=len(findings[_MOST_CARDS:]),
        donations=donations,
        notes=notes,
    )


def memory_html(profile: MemoryProfile, notes: Sequence[str]) -> str:
    peak, live = profile.steps[profile.peak_step], profile.live_at(profile.peak_step)
    mark = peak.place
    return render(
        "notebook_memory.html",
        function=profile.function,
        peak=peak,
        place=str(Place(mark.file, mark.line, mark.column)) if mark.line else "",
        buffers=live[:_MOST_BUFFERS],
        rest=[each.bytes or 0 for each in live[_MOST_BUFFERS:]],
        notes=dict.fromkeys([*profile.notes, *notes]),
        size_text=size_text,
    )
