"""Takes away the casts and whole slices that change nothing, as `cleanup` would."""

from lastuse.analysis.solver import Solver
from lastuse.ir.dialects import tensor
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.dialects.identities import identities
from lastuse.ir.module import Module

_WRAPPERS = ("tensor.cast", tensor.CUT)


def unwrap(module: Module, solver: Solver) -> None:
    wrappers = [op for op in module.root.walk(EXECUTABLES) if op.name in _WRAPPERS]
    if any(any(identities(op)) for op in wrappers):
        # Later ones first, so that no use is given a value that has already been replaced.
        for op, value, source in reversed(solver.solve(module, ["shortcut"]).rows("shortcut")):
            if op.name in _WRAPPERS:
                value.replace_uses(source)
    for op in reversed(wrappers):
        if not op.result.uses:
            op.erase()
