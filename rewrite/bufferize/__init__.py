"""`bufferize`: gives each tensor the buffer that the rules choose, and frees each buffer."""

from dataclasses import replace

from lastuse.analysis import copy_decisions
from lastuse.analysis.journal import Decision, Step
from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.core import Operation
from lastuse.ir.dialects.func import EXECUTABLES, FUNCTIONS
from lastuse.ir.dialects.tensor import has_memref
from lastuse.ir.module import Module
from lastuse.ir.ops import describing
from lastuse.rewrite.bufferize.branches import OpenedBranches
from lastuse.rewrite.bufferize.destinations import name_destinations
from lastuse.rewrite.bufferize.expansion import expand
from lastuse.rewrite.bufferize.late_uses import solve_settled
from lastuse.rewrite.bufferize.lowering import lower
from lastuse.rewrite.bufferize.plan import RELATIONS, Plan
from lastuse.rewrite.bufferize.wrappers import unwrap
from lastuse.rewrite.loop_swaps import swap_allocations


def run(module: Module, solver: Solver) -> None:
    if not any(map(_mentions_tensor, module.root.walk(EXECUTABLES))):
        return
    branches = OpenedBranches(module.root)
    unwrap(module, solver)
    name_destinations(module, solver)
    expand(module)
    explained = copy_decisions.RELATIONS if solver.journal is not None else ()
    solution, slice_copies = solve_settled(module, solver, sorted({*RELATIONS, *explained}))
    if solver.review:
        solver.review(solution)
    if solver.journal is not None:
        solver.journal += _decisions(solution, slice_copies)
    with describing(solver.settings.records):
        lower(Plan(solution))
    branches.close()
    swap_allocations(module, solver, "swapped_allocation")


def _mentions_tensor(op: Operation) -> bool:
    signature = op.attr("function_type") if op.name in FUNCTIONS else None
    types = [*signature.inputs, *signature.results] if signature else []
    return any(map(has_memref, types + [value.type for value in (*op.operands, *op.results)]))


def _decisions(solution: Solution, slice_copies: dict[Operation, Operation]) -> list[Decision]:
    found = []
    for decision in copy_decisions.copy_decisions(solution):
        if write := slice_copies.get(decision.op):
            blame = Step("source_overwritten", write, decision.value)
            decision = replace(decision, cause=blame.role, trail=(decision.trail[0], blame))
        if decision.value and decision.value.type.kind != "resource":
            found.append(decision)
    return found
