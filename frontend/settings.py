"""What the user tells us about a program, beyond its text."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lastuse.frontend.op_files import Description
from lastuse.ir.ops.record import Record


@dataclass(frozen=True)
class Settings:
    #: The function whose arguments `donate` counts.
    entry: str = "main"
    donate: tuple[int, ...] = ()
    distinct_arguments: bool = False
    #: None for no limit.
    max_inlined_constant_bytes: int | None = 256
    #: The user's own ops, by name.
    ops: Mapping[str, Description] = field(default_factory=dict, hash=False)

    @property
    def records(self) -> dict[str, Record]:
        return {name: description.record for name, description in self.ops.items()}
