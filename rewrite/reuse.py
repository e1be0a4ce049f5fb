"""Prepares dispatches for `elide-copies`, which then says which of them work in place."""

from collections import defaultdict

from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.attributes import array_text
from lastuse.ir.core import Operation
from lastuse.ir.dialects import stream
from lastuse.ir.module import Module
from lastuse.rewrite.dispatches import Kernels


def run(module: Module, solver: Solver, *, ties: bool = True) -> None:
    """Mark the optional `ties`, and part the reads that race with a dispatch's own writes."""
    solution = solver.solve(module, ["optional_tie", "split_binding"])
    for op, index, result in solution.rows("optional_tie") if ties else ():
        listed = list(op.attr(stream.OPTIONAL_TIES, [-1] * len(op.results)))
        listed[result.index] = index
        op.set_attr(stream.OPTIONAL_TIES, array_text(listed, "i64"))
    kernels = Kernels()
    for op, index in solution.rows("split_binding"):
        kernels.read_apart(op, index)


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
