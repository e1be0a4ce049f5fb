"""Rewrites stream IR, whose resources are still values, so that each storage has one first name."""

from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.dialects import stream
from lastuse.ir.module import Module

RELATIONS = ("merged_import", "renaming_update")


def run(module: Module, solver: Solver) -> None:
    """Also removes the copies that `elide-copies` would decide afresh in any case."""
    solution = solver.solve(module, ["merged_import", "plain_copy"])
    _merge_imports(solution)
    for copy in solution.members("plain_copy"):
        copy.result.replace_uses(copy.operands[0])
        copy.erase()


def apply(solution: Solution) -> bool:
    """Returns whether anything has changed."""
    _merge_imports(solution)
    for update in solution.members("renaming_update"):
        _, size, _, _, source, length = update.operands
        update.name = stream.CLONE
        update.set_operands([source, length, size])
    return any(solution.ids[name] for name in RELATIONS)


def _merge_imports(solution: Solution) -> None:
    for op, first in solution.rows("merged_import"):
        if op.attr("consume"):
            first.set_attr("consume", "unit")
        op.result.replace_uses(first.result)
        op.erase()
