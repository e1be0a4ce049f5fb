"""What a function that states facts is given, and how it says which relations it fills."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from lastuse.frontend.numbering import Numbering
from lastuse.frontend.settings import Settings

Row = tuple[int | str, ...]
Facts = dict[str, list[Row]]


@dataclass
class Request:
    program: Numbering
    settings: Settings
    wanted: frozenset[str]
    rows: Facts = field(default_factory=lambda: defaultdict(list))


class Provider(NamedTuple):
    relations: frozenset[str]
    state: Callable[[Request], None]


def provides(*relations: str) -> Callable[[Callable[[Request], None]], Provider]:
    """Mark a function that appends to `request.rows` for these relations."""
    return lambda state: Provider(frozenset(relations), state)
