"""Counts the bytes that a scheduled module moves without computing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from lastuse.analysis.repetition import Repeats, Repetition
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation
from lastuse.ir.dialects import control, func, stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.module import Module

COPY = "stream.cmd.copy"
ALLOCATIONS = frozenset({"stream.resource.alloc", "stream.resource.alloca"})


@dataclass
class Traffic:
    """The copies of one run. Every branch counts, and a loop of unknown length counts once."""

    copies: int = 0
    #: Of those copies, and of the transfers to and from the host.
    copied_bytes: int = 0
    #: Dispatches that only copy, which IREE makes where a range is not contiguous.
    copying_dispatches: int = 0
    #: Whether a branch may skip some of them.
    may_be_less: bool = False
    #: Whether some have a size or a number of runs that only a run can tell.
    may_be_more: bool = False

    def __str__(self) -> str:
        text = f"{_counted(self.copies, 'copy', 'copies')} and {self.copied_bytes:,} bytes"
        if self.may_be_more:
            text += " (without dynamic sizes and loops of unknown length)"
        elif self.may_be_less:
            text = f"at most {text}"
        if self.copying_dispatches:
            text += f", and {_counted(self.copying_dispatches, 'dispatch', 'dispatches')} to copy"
        return text


def _counted(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"


class Command(NamedTuple):
    """An op that copies or allocates, as one chain of calls reaches it."""

    op: Operation
    #: A loop of unknown length counts once.
    runs: int
    loop_depth: int
    is_in_branch: bool
    is_in_unknown_loop: bool


def measure(module: Module) -> tuple[dict[str, Traffic], Traffic]:
    """The traffic of a call of each public function, and that of start-up."""
    calls, startup = commands(module)
    return {name: _traffic(each) for name, each in calls.items()}, _traffic(startup)


def commands(module: Module) -> tuple[dict[str, list[Command]], list[Command]]:
    """Those of a call of each public function, and those of start-up."""
    finder = _Finder(Numbering(module))
    calls: dict[str, list[Command]] = {}
    startup: list[Command] = []
    for op in module.root.body:
        if op.name == func.INITIALIZER:
            startup += finder.commands(op)
        elif op.name in func.FUNCTIONS and func.is_public(op):
            calls[func.function_name(op)] = list(finder.commands(op))
    return calls, startup


def is_transfer(op: Operation) -> bool:
    """Whether `op` moves data to or from the host."""
    return op.name == COPY and "staging" in (stream.lifetime(op.operands[at]) for at in (0, 3))


def is_copying_dispatch(op: Operation) -> bool:
    return op.name.endswith(".dispatch") and "slow_memcpy" in op.properties


def _traffic(listed: list[Command]) -> Traffic:
    traffic = Traffic()
    for op, runs, _, is_in_branch, is_in_unknown_loop in listed:
        if op.name in ALLOCATIONS:
            continue
        traffic.may_be_less |= is_in_branch
        traffic.may_be_more |= is_in_unknown_loop
        if op.name == COPY:
            size = constant_integer(op.operands[-1])
            traffic.copies += runs * (not is_transfer(op))
            traffic.copied_bytes += runs * (size or 0)
            traffic.may_be_more |= size is None
        else:
            traffic.copying_dispatches += runs
    return traffic


class _Finder:
    def __init__(self, program: Numbering) -> None:
        self.symbols, self.repetition = program.symbols, Repetition(program)

    def commands(self, function: Operation, *calls: Operation) -> Iterator[Command]:
        """Those of a run of `function`, to which `calls` have led."""
        for op in function.walk():
            if op.name in func.CALLS and op not in calls:
                if callee := self.symbols.lookup(op, op.attr("callee")):
                    yield from self.commands(callee, *calls, op)
            elif op.name == COPY or op.name in ALLOCATIONS or is_copying_dispatch(op):
                chain = (op, *calls)
                repeats = reduce(Repeats.times, map(self.repetition.within_function, chain))
                is_unknown = repeats.known_runs != repeats.runs
                is_in_branch = any(map(_is_in_branch, chain))
                yield Command(op, repeats.known_runs, repeats.depth, is_in_branch, is_unknown)


def _is_in_branch(op: Operation) -> bool:
    return any(
        inner.name in control.CHOICES or (inner.parent and len(inner.block.region.blocks) > 1)
        for inner in (op, *op.ancestors())
    )
