"""Counts the bytes that a scheduled module moves without computing."""

from dataclasses import dataclass

from lastuse.analysis.repetition import Repetition
from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation
from lastuse.ir.dialects import control, func, stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.module import Module

_COPY = "stream.cmd.copy"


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


def measure(module: Module) -> tuple[dict[str, Traffic], Traffic]:
    """The traffic of a call of each public function, and that of start-up."""
    program = Numbering(module)
    counter = _Counter(program)
    calls: dict[str, Traffic] = {}
    startup = Traffic()
    for op in module.root.body:
        if op.name == func.INITIALIZER:
            counter.add(startup, op)
        elif op.name in func.FUNCTIONS and func.is_public(op):
            counter.add(calls.setdefault(func.function_name(op), Traffic()), op)
    return calls, startup


class _Counter:
    def __init__(self, program: Numbering) -> None:
        self.symbols, self.repetition = program.symbols, Repetition(program)

    def add(self, traffic: Traffic, function: Operation, *calls: Operation) -> None:
        """Add a run of `function`, to which `calls` have led."""
        for op in function.walk():
            if op.name in func.CALLS and op not in calls:
                if callee := self.symbols.lookup(op, op.attr("callee")):
                    self.add(traffic, callee, *calls, op)
            elif op.name == _COPY:
                runs, size = self._runs(traffic, op, *calls), constant_integer(op.operands[-1])
                lifetimes = (stream.lifetime(op.operands[side]) for side in (0, 3))
                traffic.copies += runs * ("staging" not in lifetimes)
                traffic.copied_bytes += runs * (size or 0)
                traffic.may_be_more |= size is None
            elif op.name == "stream.cmd.dispatch" and "slow_memcpy" in op.properties:
                traffic.copying_dispatches += self._runs(traffic, op, *calls)

    def _runs(self, traffic: Traffic, *ops: Operation) -> int:
        runs = 1
        for op in ops:
            repeats = self.repetition.within_function(op)
            runs *= repeats.known_runs
            traffic.may_be_more |= repeats.known_runs != repeats.runs
            traffic.may_be_less |= any(
                inner.name in control.CHOICES
                or (inner.parent and len(inner.block.region.blocks) > 1)
                for inner in (op, *op.ancestors())
            )
        return runs
