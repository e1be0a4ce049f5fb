"""Copy on write: clones each tied operand that is not plainly safe to overwrite."""

from lastuse.analysis.solver import Solver
from lastuse.ir.module import Module
from lastuse.rewrite.clones import clone_operand


def run(module: Module, solver: Solver) -> None:
    for op, index in solver.solve(module, ["cloned_on_write"]).rows("cloned_on_write"):
        if op.operands[index].type.kind == "resource":
            clone_operand(op, index)
