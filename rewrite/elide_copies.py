"""Leaves a stream program with just the copies that the rules ask for, where they ask for them."""

from dataclasses import replace

from lastuse.analysis import copy_decisions
from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation
from lastuse.ir.dialects import stream
from lastuse.ir.module import Module
from lastuse.rewrite import normalize
from lastuse.rewrite.clones import cast, clone_operand, clone_result, remake_operand
from lastuse.rewrite.edges import isolate_edges
from lastuse.rewrite.emplace import drop_named_write
from lastuse.rewrite.reorder import solve_reordered
from lastuse.rewrite.respell import keep_copies_and_ties
from lastuse.rewrite.reuse import settle_optional_ties
from lastuse.rewrite.slices import fold_slice

_WHOLE = ("removed_copy", "inserted_copy", "remade", "copied_load", "optional_write", "taken_tie")
_PARTS = ("folded_slice", "dead_update", "saved", "delivered")


def run(module: Module, solver: Solver) -> None:
    explained = copy_decisions.RELATIONS if solver.journal is not None else ()
    relations = sorted({*_WHOLE, *normalize.RELATIONS, *explained, "has_parts"})
    solution = solve_reordered(module, solver, relations)
    if normalize.apply(solution):
        solution = solve_reordered(module, solver, relations)
    _record(solver, solution, slices=False)
    made = _place_copies(solution)
    if solver.journal is not None:
        solver.journal[:] = (
            replace(each, made=made[each.site]) if each.site in made and not each.made else each
            for each in solver.journal
        )
    settle_optional_ties(solution)
    if solution.ids["has_parts"]:
        solution = solver.solve(module, [*_PARTS, *explained])
        _record(solver, solution, slices=True)
        for cut in solution.members("folded_slice"):
            fold_slice(cut)
        for update in solution.members("dead_update"):
            update.result.replace_uses(update.operands[0])
            update.erase()
        for update in solution.members("delivered"):
            drop_named_write(update)
        for origin in solution.members("saved"):
            clone_result(origin)
    keep_copies_and_ties(module, solver)


def _record(solver: Solver, solution: Solution, *, slices: bool) -> None:
    """Slices are decided second, once no other copy stands between them and their readers."""
    if solver.journal is None:
        return
    cuts = set(solution.members("slices"))
    solver.journal += [
        decision
        for decision in copy_decisions.copy_decisions(solution)
        if (decision.op in cuts) == slices
        if decision.value and decision.value.type.kind == "resource"
    ]
    if slices:
        solver.journal += copy_decisions.saving_decisions(solution)


def _place_copies(solution: Solution) -> dict[copy_decisions.Site, Operation | None]:
    """Returns the copy that each operand gets."""
    made = {}
    makers = {(op, index): maker for op, index, maker in solution.rows("remade")}
    needed = [*solution.rows("inserted_copy"), *makers]
    sites = [(op, index) for op, index in needed if op.operands[index].type.kind == "resource"]
    for site, (op, index) in zip(sites, isolate_edges(sites), strict=True):
        if site in makers:
            remake_operand(op, index, makers[site])
        else:
            clone_operand(op, index)
            made[site] = op.operands[index].producer
    for load in solution.members("copied_load"):
        clone_result(load.result)
    for copy in solution.members("removed_copy"):
        if copy.result.type.kind == "resource":
            _remove(copy)
    return made


def _remove(copy: Operation) -> None:
    replacement = copy.operands[0]
    if stream.lifetime(replacement) == "variable":
        _read_directly(copy)
    if replacement.type is not copy.result.type and copy.result.uses:
        affinity = copy.attr_text("target_affinity") or stream.own_affinity(copy)
        size = copy.operands[1]
        replacement = cast(Builder.before(copy), replacement, size, copy.result.type, affinity)
        replacement.name = copy.result.name
    copy.result.replace_uses(replacement)
    copy.erase()


def _read_directly(copy: Operation) -> None:
    """IREE takes a cast of a global that is only read for a constant, and copies the global."""
    for user, index in list(copy.result.uses):
        if user.name in stream.RANGE_READERS and index not in stream.ties(user).values():
            user.set_operand(index, copy.operands[0])
