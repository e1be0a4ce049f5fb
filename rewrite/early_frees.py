"""Takes back the frees that IREE gives to storage which may still be in use."""

from lastuse.analysis.solver import Solver
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation
from lastuse.ir.dialects import control, stream
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.module import Module
from lastuse.rewrite.timeline import TIMEPOINT


def run(module: Module, solver: Solver) -> bool:
    """For the command phase of a module. Returns whether anything has changed."""
    names = {op.name for op in module.root.walk(EXECUTABLES)}
    if stream.DEALLOCA not in names or names.isdisjoint(control.CHOICES | control.LOOPS):
        return False
    rows = solver.solve(module, ["dropped_free"]).rows("dropped_free")
    for free in dict.fromkeys(op for op, _ in rows):
        drop_free(free)
    return bool(rows)


def drop_free(free: Operation) -> None:
    """Whatever waited for it now waits for what it waited for."""
    at = Builder.before(free)
    done = free.operands[2:] or at.create("stream.timepoint.immediate", [], [TIMEPOINT]).results
    free.result.replace_uses(done[0])
    free.erase()
