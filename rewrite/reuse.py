"""Prepares dispatches for `elide-copies`, which then says which of them work in place."""

from collections import defaultdict

from lastuse.analysis.copy_decisions import update_decisions
from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.attributes import array_text
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation
from lastuse.ir.dialects import stream
from lastuse.ir.module import Module
from lastuse.rewrite.kernels import Kernels
from lastuse.rewrite.slices import split_copy


def run(module: Module, solver: Solver, *, only_repairs: bool = False) -> None:
    """Part the reads that race with a dispatch's own writes, and mark the optional ties."""
    relations = ["split_binding", "fused_paste", "read_by_rows", "optional_tie", "bypassed"]
    solution = solver.solve(module, relations)
    kernels = Kernels()
    if racing := solution.rows("split_binding"):
        for op, index in racing:
            kernels.read_apart(op, index)
        solution = solver.solve(module, relations)
    if only_repairs:
        return
    if solver.journal is not None:
        solver.journal += update_decisions(solver.solve(module, ["kept_paste"]), "kept_paste")
    if fused := solution.rows("fused_paste"):
        for maker, paste in fused:
            kernels.fuse_paste(maker, paste)
        solution = solver.solve(module, relations)
    if narrowed := solution.rows("read_by_rows"):
        for op, index in narrowed:
            if op.name == stream.DISPATCH:
                kernels.read_by_rows(op, index)
            else:
                split_copy(op)
        solution = solver.solve(module, relations)
    for op, index, result in solution.rows("optional_tie"):
        listed = list(op.attr(stream.OPTIONAL_TIES, [-1] * len(op.results)))
        listed[result.index] = index
        op.set_attr(stream.OPTIONAL_TIES, array_text(listed, "i64"))
    for row in solution.rows("bypassed"):
        _bypass(*row)


def _bypass(dispatch: Operation, index: int, condition: int, when: int) -> None:
    """Run `dispatch` only if its result would not be its operand `index`."""
    choice = Builder.before(dispatch).create(
        "scf.if", [dispatch.operands[condition]], [dispatch.result.type]
    )
    dispatch.result.replace_uses(choice.result)
    for is_true in (1, 0):
        at = Builder.at_end(choice.add_region().add_block(), dispatch)
        if is_true != when:
            dispatch.detach()
            at.insert(dispatch)
        at.create("scf.yield", [dispatch.operands[index] if is_true == when else dispatch.result])


def settle_optional_ties(solution: Solution) -> None:
    """Make the ties that cost no copy real, and forget the others."""
    reused: dict[Operation, set[int]] = defaultdict(set)
    for op, index in solution.rows("taken_tie"):
        reused[op].add(index)
    kernels = Kernels()
    for op in dict.fromkeys(solution.members("optional_write")):
        ties = {at: index for at, index in stream.optional_ties(op).items() if index in reused[op]}
        op.set_attr(stream.OPTIONAL_TIES, None)
        if ties:
            kernels.overwrite(op, ties)
