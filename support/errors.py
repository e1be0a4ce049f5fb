"""The one exception that bad input raises, and the place that it names."""

from typing import NamedTuple


class Place(NamedTuple):
    """A position in a file. Lines and columns count from 1; 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class LastuseError(Exception):
    """Bad input or usage. `str(error)` reads `file:line:column: message`."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message
