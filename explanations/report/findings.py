"""Puts findings into tables, with a card for each row and a badge at its line."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lastuse.explanations.findings.finding import Finding, headline, verdict
from lastuse.explanations.report.cards import Card, card, tone
from lastuse.explanations.report.page import Tally, Tone
from lastuse.explanations.report.sources import Badge, Sources, Spot
from lastuse.explanations.report.tables import (
    MOST_ROWS,
    Cell,
    ColumnKind,
    Row,
    Table,
    number_cell,
    size_cell,
)

_LONG_REMARK = 200


class Entry(NamedTuple):
    finding: Finding
    #: In one call. Of IR it is a guess.
    runs: int = 1


class Section(NamedTuple):
    id: str
    title: str
    #: What stands beside the source line of each finding.
    badge: str
    columns: Sequence[str]
    about: str = ""
    #: Of the badges, unless it is that of the findings.
    tone: Tone | None = None


def _total(entry: Entry) -> Cell:
    size = entry.finding.bytes
    return size_cell(None if size is None else size * entry.runs)


def _runs(entry: Entry) -> Cell:
    bound = entry.finding.runs_are
    text = "≤ " * (bound == "at_most") + f"{entry.runs:,}" + " x ?" * (bound == "unknown")
    return Cell(text, entry.runs)


def _share(entry: Entry) -> Cell:
    share = entry.finding.share
    return Cell("") if share is None else Cell("< 1%" if share < 0.01 else f"{share:.0%}", share)


_COLUMNS: dict[str, tuple[ColumnKind, Callable[[Entry], Cell | str]]] = {
    "function": ("text", lambda it: f"@{it.finding.function}" * bool(it.finding.function)),
    "op": ("text", lambda it: it.finding.op),
    "value": ("prose", lambda it: it.finding.value),
    "size": ("size", lambda it: size_cell(it.finding.bytes)),
    "runs": ("number", _runs),
    "cost": ("size", _total),
    "share": ("number", _share),
    "loop depth": ("number", lambda it: number_cell(it.finding.loop_depth)),
    "cause": ("text", lambda it: it.finding.cause),
    "why": ("prose", lambda it: it.finding.reason),
}


class FindingTables:
    """`ops_at` gives the `Card.ops` of a finding."""

    def __init__(
        self,
        sources: Sources,
        lines: Sequence[str] = (),
        ops_at: Callable[[Finding], Sequence[tuple[str, str]]] = lambda finding: (),
    ) -> None:
        self._sources, self._lines, self._ops_at = sources, lines, ops_at
        #: By the id of the table and the number of the row.
        self.cards: dict[str, Card] = {}
        #: Each with a number. A page has each once, as many cards may share one piece of advice.
        self.long_remarks: dict[str, int] = {}

    def table(self, section: Section, entries: Sequence[Entry]) -> Table:
        shown, rows = entries[:MOST_ROWS], []
        names = list(section.columns)
        if len({entry.finding.function for entry in shown}) > 1:
            names.insert(0, "function")
        for at, entry in enumerate(shown):
            finding = entry.finding
            spot = Spot(finding.file, finding.line)
            place = self._sources.cell(spot)
            rows.append(Row([place, *(_COLUMNS[name][1](entry) for name in names)], place.line))
            made = card(finding, self._lines, self._sources)
            self.cards[f"{section.id}-{at}"] = made._replace(ops=self._ops_at(finding))
            for _, text in made.remarks:
                if len(text) > _LONG_REMARK:
                    self.long_remarks.setdefault(text, len(self.long_remarks))
            link = f"{section.id}={at}&at={section.id}"
            title = f"{headline(finding)}: {finding.reason}".replace("`", "")
            badge = Badge(section.badge, section.tone or tone(finding), link, title)
            for line in (finding.line, *finding.other_lines):
                self._sources.add_badge(Spot(finding.file, line), badge)
        columns = [(name, _COLUMNS[name][0]) for name in names]
        columns.insert(0, ("line", "place"))
        left_out, rest = len(entries) - len(shown), "`lastuse explain` gives the others"
        return Table(section.id, section.title, columns, rows, section.about, left_out, rest)


def doubted(copies: Table, *, is_complete: bool) -> Table:
    return copies if is_complete else copies._replace(when_empty="cannot tell")


def copy_tally(copies: list[Finding], *, is_complete: bool, scope: str = "") -> Tally:
    colour: Tone = "bad" if copies else "good" if is_complete else "unsure"
    return Tally("kept_copy", verdict(copies, scope, is_complete=is_complete), colour)
