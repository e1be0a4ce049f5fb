"""What the passes decided, in the names and lines of the file as given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from lastuse.ir.core import Operation, Value


@dataclass(frozen=True)
class Step:
    """One link in the chain from a decision to its cause.

    Ops and values keep their lines and names when a later pass erases or replaces them.
    """

    #: A word from the rules for what `op` does to `value`, such as `write` or `later_use`.
    role: str
    op: Operation
    value: Value | None = None


@dataclass(frozen=True)
class Decision:
    kind: Literal["kept_copy", "kept_update", "elided_copy", "hoisted", "not_hoisted"]
    #: The name of the function in which it was made.
    function: str
    #: The copy, or the op that moved or stayed.
    op: Operation
    #: A word from the rules: why the copy or op stays, or why the copy could go.
    cause: str = ""
    #: The value that is copied.
    value: Value | None = None
    #: From the op that needs the copy, or the loop, to the op to blame, which comes last.
    trail: tuple[Step, ...] = ()
    #: None where the size is only known at run time.
    bytes: int | None = None
    loop_depth: int = 0
    #: A guess at how often a copy runs in one call of a public function.
    runs: int = 1
    #: The causes that would keep a copy even without `cause`, each with its op to blame.
    further: tuple[Step, ...] = ()
    #: The op and the index of the operand that get the copy, if the program has none yet.
    site: tuple[Operation, int] | None = None
    #: The copy that was put in there.
    made: Operation | None = None
