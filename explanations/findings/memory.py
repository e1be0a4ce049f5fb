"""The memory of one call as plain data: what `--memory` prints, and what the report draws."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from lastuse.explanations.findings.finding import Mark, count_of, size_text
from lastuse.support.errors import Place

BufferKind = Literal["argument", "constant", "state", "result", "scratch"]

_BUFFERS_LISTED = 12
_LONGEST_TEXT = 100


@dataclass(frozen=True)
class MemoryStep:
    """A command of the device. The first step is the start of the call, and the last its end."""

    #: Its `label` says what the step does. Its `line` is 0 if it has no place.
    place: Mark
    #: What the allocator holds. IREE packs many buffers into one allocation, and frees it whole.
    allocated_bytes: int
    #: The part of that which holds a live buffer.
    live_bytes: int


@dataclass(frozen=True)
class Buffer:
    """An array, from the step that makes it to the last that needs it. Both count as live."""

    name: str
    kind: BufferKind
    #: None where only a run can tell.
    bytes: int | None
    #: Indices of steps.
    born: int
    last_use: int
    #: What keeps it alive until then, such as "read on line 12".
    kept_by: str


@dataclass(frozen=True)
class MemoryProfile:
    """One call on a device that does a command at a time.

    The steps go through each loop twice, so that what one iteration hands to the next shows, and
    through one branch after the other.
    """

    function: str
    steps: tuple[MemoryStep, ...]
    buffers: tuple[Buffer, ...]
    #: Of the steps with the most allocated, the index of the first with the most live.
    peak_step: int
    #: What the figures leave out.
    notes: tuple[str, ...] = ()

    @property
    def peak_bytes(self) -> int:
        return self.steps[self.peak_step].allocated_bytes

    def live_at(self, step: int) -> list[Buffer]:
        """The largest first."""
        live = (each for each in self.buffers if each.born <= step <= each.last_use)
        return sorted(live, key=lambda each: -(each.bytes or 0))

    def __repr__(self) -> str:
        return "\n".join(self._rows())

    def _rows(self) -> Iterator[str]:
        peak = self.steps[self.peak_step]
        place, allocated, live = peak.place, peak.allocated_bytes, peak.live_bytes
        yield f"peak memory of @{self.function}: {size_text(allocated)}, at {place.label}"
        if place.line:
            yield f"  --> {Place(place.file, place.line, place.column)}"
        if place.text:
            yield f"   | {place.text.strip()[:_LONGEST_TEXT]}"
        groups: dict[tuple[str, str], list[int | None]] = {}
        for each in self.live_at(self.peak_step):
            groups.setdefault((each.name, each.kept_by), []).append(each.bytes)
        ranked = sorted(groups.items(), key=lambda group: -sum(filter(None, group[1])))
        for (name, kept_by), sizes in ranked[:_BUFFERS_LISTED]:
            size = size_text(None if None in sizes else sum(filter(None, sizes)))
            several = f" ({len(sizes):,} buffers)" * (len(sizes) > 1)
            yield f"{size:>14}  {name}{several}: {kept_by}"
        if rest := [size or 0 for _, sizes in ranked[_BUFFERS_LISTED:] for size in sizes]:
            yield f"{size_text(sum(rest)):>14}  in {count_of(len(rest), 'more buffer')}"
        if allocated > live:
            idle = "allocated for buffers of earlier and later steps, and for alignment"
            yield f"{size_text(allocated - live):>14}  {idle}"
        yield from (f"note: {note}" for note in self.notes)


def bytes_by_step(lives: Iterable[tuple[int, int, int | None]], steps: int) -> list[int]:
    """The sum at each step, given each buffer's first and last step, and its size if known."""
    changes = [0] * (steps + 1)
    for first, last, size in lives:
        changes[first] += size or 0
        changes[last + 1] -= size or 0
    return list(accumulate(changes[:-1]))
