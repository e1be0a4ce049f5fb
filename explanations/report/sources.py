"""The files that a page lists, and the links into them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from lastuse.explanations.report.page import Tone
from lastuse.explanations.report.tables import Cell

# Of a longer file, only the surroundings of the lines that something leads to are shown.
_MOST_LINES = 30_000
_CONTEXT = 2
_LONGEST_LINE = 4000
_LINES_OF_A_FILE = 10**9
_WEIGHTS = re.compile(r'0x[0-9A-Fa-f]{64,}|(?<=dense<)\[[^>"]{400,}')


class Spot(NamedTuple):
    """A line of a file. Line 0 is nowhere."""

    file: str
    line: int


class Badge(NamedTuple):
    text: str
    tone: Tone
    #: What a click changes of the page's state, as in a URL.
    link: str
    title: str = ""


class Line(NamedTuple):
    id: str
    number: int
    text: str
    badges: list[Badge]
    #: How many lines before this one are left out.
    skipped: int
    #: Of a line of IR, the id of the line that it comes from.
    origin: str


@dataclass
class Listing:
    """`lines` is empty if the file cannot be read."""

    name: str
    lines: Sequence[str]
    tab: str = ""
    about: str = ""
    prefix: str = ""
    linked: set[int] = field(default_factory=set)
    badges: dict[int, list[Badge]] = field(default_factory=lambda: defaultdict(list))
    origins: dict[int, str] = field(default_factory=dict)

    def shown(self) -> Iterator[Line]:
        written = [number for number, text in enumerate(self.lines, 1) if text.strip()]
        numbers = set(range(written[0], written[-1] + 1) if written else ())
        if len(numbers) > _MOST_LINES:
            steps = range(-_CONTEXT, _CONTEXT + 1)
            numbers &= {line + step for line in self.linked for step in steps}
        previous = written[0] - 1 if written else 0
        for number in sorted(numbers | self.linked):
            text = shortened(self.lines[number - 1]) if number <= len(self.lines) else ""
            badges, origin = self.badges.get(number, []), self.origins.get(number, "")
            skipped = max(number - previous - 1, 0)
            yield Line(f"{self.prefix}L{number}", number, text, badges, skipped, origin)
            previous = number

    @property
    def is_abridged(self) -> bool:
        return len(self.lines) > _MOST_LINES


class Sources:
    """The first listing is the one that the page opens with."""

    def __init__(self, listings: Sequence[Listing]) -> None:
        self.listings = listings
        self._by_name = {listing.name: (at, listing) for at, listing in enumerate(listings)}
        for at, listing in enumerate(listings):
            listing.prefix = f"F{at}" if at else ""
            listing.tab = listing.tab or PurePath(listing.name).name

    def link(self, spot: Spot) -> str:
        """The id of the line, which is then sure to be listed. "" if there is no such line."""
        if not spot.line or spot.file not in self._by_name:
            return ""
        listing = self._by_name[spot.file][1]
        listing.linked.add(spot.line)
        return f"{listing.prefix}L{spot.line}"

    def cell(self, spot: Spot) -> Cell:
        """A line of the first file goes by its number alone."""
        if not (link := self.link(spot)):
            return Cell("")
        at, listing = self._by_name[spot.file]
        text = f"{listing.tab}:{spot.line}" if at else str(spot.line)
        return Cell(text, at * _LINES_OF_A_FILE + spot.line, link)

    def add_badge(self, spot: Spot, badge: Badge) -> None:
        if self.link(spot):
            self._by_name[spot.file][1].badges[spot.line].append(badge)


def shortened(line: str) -> str:
    """Without weights, and of a bounded length. It says what it leaves out."""
    text = _WEIGHTS.sub(lambda it: f"... {len(it[0]):,} characters of data ...", line)
    if (rest := len(text) - _LONGEST_LINE) > 0:
        text = f"{text[:_LONGEST_LINE]} ... and {rest:,} more characters"
    return text.rstrip().replace("\t", "    ")
