"""What the user tells us about a program, beyond its text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    #: The function whose arguments `donate` counts.
    entry: str = "main"
    donate: tuple[int, ...] = ()
    distinct_arguments: bool = False
    #: None for no limit.
    max_inlined_constant_bytes: int | None = 256
