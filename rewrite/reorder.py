"""Solves ownership, after moving or redirecting the reads that would cost a copy."""

from collections.abc import Sequence

from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.module import Module

REORDERINGS = ("moved_read", "forwarded_read")
# A read that has moved may clear the way for another. More rounds than this have not paid.
_ROUNDS = 2


def solve_reordered(module: Module, solver: Solver, relations: Sequence[str]) -> Solution:
    """Return `relations` of the program once its late reads are out of the way."""
    solution = solver.solve(module, [*relations, "has_late_use"])
    for _ in range(_ROUNDS):
        if not solution.ids["has_late_use"]:
            break
        if not apply_reorderings(solver.solve(module, REORDERINGS)):
            break
        solution = solver.solve(module, [*relations, "has_late_use"])
    return solution


def apply_reorderings(solution: Solution) -> bool:
    """Returns whether anything has changed."""
    for op, write in solution.rows("moved_read"):
        op.move_before(write)
    for op, index, newer in solution.rows("forwarded_read"):
        op.set_operand(index, newer)
    return any(solution.ids[name] for name in REORDERINGS)
