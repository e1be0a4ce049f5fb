"""A whole program: its root op, its weights and the file that it came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lastuse.ir.core import Operation
from lastuse.support.errors import LastuseError, Place


class Weight(NamedTuple):
    """The hexadecimal digits of a large constant, never decoded except to run it."""

    digits: memoryview
    #: Written as `dense<"0x...">`. Otherwise a resource, whose first 4 bytes give its alignment.
    inline: bool


@dataclass(frozen=True)
class Source:
    """The text that line numbers refer to, with each weight replaced by a short name."""

    name: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass(eq=False)
class Module:
    root: Operation
    source: Source
    weights: dict[str, Weight] = field(default_factory=dict)
    #: The file's closing `{-# ... #-}` section, with each weight replaced by its name.
    metadata: str = ""
    #: The definitions of the `#loc` aliases that `Operation.origin` may mention.
    locations: dict[str, str] = field(default_factory=dict)
    #: False for generic input that our translator does not know, which is printed generically.
    translatable: bool = True

    def place(self, op: Operation) -> Place:
        return Place(self.source.name, op.line, op.column)

    def error(self, op: Operation, message: str) -> LastuseError:
        return LastuseError(message, self.place(op))
