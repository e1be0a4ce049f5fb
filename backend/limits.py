"""How much a run may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """A run that would pass one of these stops with an error that names it."""

    #: Executed ops. An op on whole arrays is one step.
    steps: int = 100_000_000
    call_depth: int = 50_000
    #: Bytes of the buffers that are live at one time.
    memory_bytes: int = 16 << 30
