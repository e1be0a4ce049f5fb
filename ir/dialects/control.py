"""How values travel through branches and through the regions of `scf` and `affine` ops."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lastuse.ir.core import Block, Operation, Value

BRANCHES = frozenset({"cf.br", "cf.cond_br", "cf.switch"})
#: Ops that run at most one of their regions, once, and give what it yields.
CHOICES = frozenset({"scf.if", "scf.index_switch", "scf.execute_region", "affine.if"})
#: Loops whose iterations run in order and may carry values.
SEQUENTIAL_LOOPS = frozenset({"scf.for", "scf.while", "affine.for"})
PARALLEL_LOOPS = frozenset({"scf.forall", "scf.parallel", "affine.parallel"})
LOOPS = SEQUENTIAL_LOOPS | PARALLEL_LOOPS


class Transfer(NamedTuple):
    """The operands from `start` on become `targets`, one for one."""

    start: int
    targets: Sequence[Value]


def branch_transfers(op: Operation) -> Iterator[tuple[Block, Transfer]]:
    """For each successor of a `cf` branch, the operands that become its arguments."""
    start = 0 if op.name == "cf.br" else 1
    for block in op.successors:
        yield block, Transfer(start, block.arguments)
        start += len(block.arguments)


def entry_transfers(loop: Operation) -> list[Transfer]:
    """Where the initial values of a sequential loop go. A `for` may run no iteration."""
    if loop.name == "scf.while":
        return [Transfer(0, loop.body.arguments)]
    start = len(loop.operands) - len(loop.results)
    return [Transfer(start, loop.body.arguments[1:]), Transfer(start, loop.results)]


def yield_transfers(terminator: Operation) -> list[Transfer]:
    """Where the operands go of a terminator that leaves a choice or sequential loop."""
    parent = terminator.block.parent_op
    if parent.name in CHOICES:
        return [Transfer(0, parent.results)]
    if parent.name != "scf.while":
        return [Transfer(0, parent.body.arguments[1:]), Transfer(0, parent.results)]
    if terminator.name == "scf.condition":
        return [Transfer(1, parent.regions[1].blocks[0].arguments), Transfer(1, parent.results)]
    return [Transfer(0, parent.body.arguments)]
