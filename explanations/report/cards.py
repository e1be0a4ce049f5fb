"""A finding in full, as a page and a notebook show it."""

from collections.abc import Sequence
from typing import NamedTuple

from lastuse.explanations.findings.finding import Finding, headline
from lastuse.explanations.findings.snippets import Excerpt, excerpts
from lastuse.explanations.findings.terminal import remarks
from lastuse.explanations.report.page import Tone
from lastuse.explanations.report.sources import Sources, Spot
from lastuse.support.errors import Place

_EXCERPT_WIDTH = 68
_TONES: dict[str, Tone] = {
    "kept_copy": "bad",
    "elided_copy": "good",
    "hoisted": "moved",
    "not_hoisted": "unsure",
    "transfer": "unsure",
}


class Card(NamedTuple):
    headline: str
    cause: str
    tone: Tone
    place: str
    #: Each with the id of its line in the page, or "".
    excerpts: list[tuple[Excerpt, str]]
    remarks: list[tuple[str, str]]
    #: The ops of the compiled module at its place, each with the id of its line.
    ops: Sequence[tuple[str, str]] = ()


def card(finding: Finding, lines: Sequence[str], sources: Sources | None = None) -> Card:
    """`lines` are those of a file of IR. The findings about a model hold their own."""
    linked = [
        (each, sources.link(Spot(each.file or finding.file, each.line)) if sources else "")
        for each in excerpts(finding, lines, _EXCERPT_WIDTH)
    ]
    place = str(Place(finding.file, finding.line, finding.column))
    place += f", in @{finding.function}" * bool(finding.function)
    return Card(headline(finding), finding.cause, tone(finding), place, linked, remarks(finding))


def tone(finding: Finding) -> Tone:
    return _TONES.get(finding.kind, "plain")
