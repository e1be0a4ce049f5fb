"""`cleanup`: folds constants, then merges equal ops and removes dead ones. Two solves in all."""

from lastuse.analysis.solver import Solver
from lastuse.ir.dialects.slots import remove_slots
from lastuse.ir.module import Module
from lastuse.rewrite.folding import FOLDING_RELATIONS, apply_folds


def run(module: Module, solver: Solver) -> None:
    apply_folds(solver.solve(module, FOLDING_RELATIONS))

    solution = solver.solve(module, ["duplicate_value", "dead_op", "dead_slot"])
    for value, other in solution.rows("duplicate_value"):
        value.replace_uses(other)
    for op in solution.members("dead_op"):
        op.erase()
    slots = dict.fromkeys(solution.members("dead_slot"))
    for op in dict.fromkeys(slot.producer or slot.block.parent_op for slot in slots):
        remove_slots(op, slots)
