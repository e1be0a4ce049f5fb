"""The memory of a call, as a page plots and lists it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lastuse.analysis.table_formats import printable
from lastuse.explanations.findings.finding import size_text
from lastuse.explanations.findings.memory import MemoryProfile
from lastuse.explanations.report.page import Tally
from lastuse.explanations.report.sources import Badge, Sources, Spot
from lastuse.explanations.report.tables import ColumnKind, Row, Table, size_cell


class Step(NamedTuple):
    label: str
    spot: Spot
    live_bytes: int
    allocated_bytes: int


class Lifetime(NamedTuple):
    name: str
    kind: str
    bytes: int | None
    #: Indices of steps. It is live at both.
    first: int
    last: int
    made: Spot
    last_used: Spot
    kept_by: str


class Timeline(NamedTuple):
    function: str
    steps: list[Step]
    buffers: list[Lifetime]
    peak_step: int
    notes: Sequence[str] = ()

    @property
    def peak_bytes(self) -> int:
        return self.steps[self.peak_step].allocated_bytes


def profile_timeline(profile: MemoryProfile) -> Timeline:
    steps = [
        Step(it.place.label, Spot(it.place.file, it.place.line), it.live_bytes, it.allocated_bytes)
        for it in profile.steps
    ]
    buffers = [
        Lifetime(
            *(it.name, it.kind, it.bytes, it.born, it.last_use),
            *(steps[it.born].spot, steps[it.last_use].spot, it.kept_by),
        )
        for it in profile.buffers
    ]
    return Timeline(profile.function, steps, buffers, profile.peak_step, profile.notes)


class Memory:
    """The timelines that have buffers, from the highest peak down. `about` says how they count."""

    def __init__(self, timelines: Sequence[Timeline], sources: Sources, about: str) -> None:
        held = (each for each in timelines if each.buffers)
        self.timelines = sorted(held, key=lambda each: (-each.peak_bytes, -len(each.buffers)))
        self.about, self._sources = about, sources
        self._buffers = [(at, it) for at, each in enumerate(self.timelines) for it in each.buffers]
        self._buffers.sort(key=lambda pair: (pair[1].bytes is not None, -(pair[1].bytes or 0)))
        for at, each in enumerate(self.timelines):
            link = f"function={at}&step={each.peak_step}&at=memory"
            title = f"@{each.function} peaks here, at {size_text(each.peak_bytes)}"
            sources.add_badge(each.steps[each.peak_step].spot, Badge("peak", "moved", link, title))

    def tallies(self) -> list[Tally]:
        if not self.timelines:
            return []
        highest = self.timelines[0]
        text = f"peak memory: {size_text(highest.peak_bytes)}"
        if unsized := sum(each.bytes is None for each in highest.buffers):
            text += f", without {unsized:,} of dynamic size"
        return [Tally("memory", text)]

    def table(self) -> Table:
        columns: list[tuple[str, ColumnKind]] = [
            *(("function", "text"), ("buffer", "prose"), ("kind", "text"), ("size", "size")),
            *(("made", "place"), ("last use", "place"), ("kept because", "prose")),
        ]
        start, rows = int(len(self.timelines) < 2), []
        for at, each in self._buffers:
            made, used = map(self._sources.cell, (each.made, each.last_used))
            function, size = f"@{self.timelines[at].function}", size_cell(each.bytes)
            cells = (function, each.name, each.kind, size, made, used, each.kept_by)
            rows.append(Row(cells[start:], made.line or used.line))
        return Table("buffers", "All buffers, the largest first", columns[start:], rows)

    def data(self) -> dict[str, Any]:
        """`buffers` has an item for each row of the table."""
        return {
            "functions": list(map(self._function_data, self.timelines)),
            "buffers": [
                [at, printable(it.name), it.kind, it.bytes, it.first, it.last]
                for at, it in self._buffers
            ],
        }

    def _function_data(self, timeline: Timeline) -> dict[str, Any]:
        steps = [
            [printable(step.label), printable(place.text), place.line, *step[2:]]
            for step in timeline.steps
            for place in [self._sources.cell(step.spot)]
        ]
        notes = list(map(printable, timeline.notes))
        return {"steps": steps, "peak": timeline.peak_step, "notes": notes}
