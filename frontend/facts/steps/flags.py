"""Memrefs that are freed under a flag, which is passed along with them.

Such a memref gets two names: one for the runs in which its flag is true, and one for the others.
That is sound for any pairing of memrefs and flags. The right pairing makes it sharp.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from lastuse.frontend.facts.steps.names import Names
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, func
from lastuse.ir.dialects.effects import freed_buffers
from lastuse.ir.dialects.memref import ALLOC

#: The values that are passed, and those that they become.
_Edge = tuple[Sequence[Value], Sequence[Value]]


def guarded_free(op: Operation, names: Names) -> Operation | None:
    """The free that is all that the `scf.if` `op` does."""
    if op.name != "scf.if" or op.results or op.regions[1].blocks:
        return None
    done = [e for e in op.body if e.next and not (e.results and names.is_view(e.results[0]))]
    return (
        done[0]
        if len(done) == 1 and done[0].operands and freed_buffers(done[0]) == done[0].operands
        else None
    )


def guarded_reuse(op: Operation) -> Value | None:
    """The buffer that the `scf.if` `op` gives, if it does no more than to give that or a new one.

    That is to free the buffer under the flag, and to allocate.
    """
    if op.name != "scf.if" or len(op.results) != 1 or op.result.type.kind != "memref":
        return None
    owned, borrowed = (list(region.blocks[0]) for region in op.regions)
    is_new = [each.name for each in borrowed[:-1]] == [ALLOC]
    is_reuse = len(owned) == 1 and is_new and borrowed[-1].operands[0].producer is borrowed[0]
    return owned[0].operands[0] if is_reuse else None


def find_flags(
    ops: Sequence[Operation],
    names: Names,
    callee_of: Callable[[Operation], Operation | None],
    slots_of: Callable[[Operation], Sequence[Value]],
) -> dict[Value, Value]:
    """For each memref that an edge gives together with its flag, that flag."""
    pending = [
        (names.root(free.operands[0]), op.operands[0])
        for op in ops
        if (free := guarded_free(op, names))
    ]
    pending += [(names.root(old), op.operands[0]) for op in ops if (old := guarded_reuse(op))]
    if not pending:
        return {}
    incoming: dict[Value, list[_Edge]] = defaultdict(list)
    for op in ops:
        for edge in _edges(op, callee_of, slots_of):
            for target in edge[1]:
                incoming[target].append(edge)
    flags: dict[Value, Value] = {}
    for buffer, flag in pending:
        edges = incoming.get(buffer, ())
        if buffer not in flags and edges and all(flag in targets for _, targets in edges):
            flags[buffer] = flag
            pending += [
                (names.root(sources[targets.index(buffer)]), sources[targets.index(flag)])
                for sources, targets in edges
            ]
    return flags


def _edges(
    op: Operation,
    callee_of: Callable[[Operation], Operation | None],
    slots_of: Callable[[Operation], Sequence[Value]],
) -> Iterator[_Edge]:
    parent = op.parent_op
    transfers = []
    if op.name in control.BRANCHES:
        transfers = [transfer for _, transfer in control.branch_transfers(op)]
    elif op.name in control.SEQUENTIAL_LOOPS:
        transfers = control.entry_transfers(op)
    elif callee := callee_of(op):
        yield op.operands, callee.body.arguments
        yield slots_of(callee), op.results
    elif parent and op.name in func.RETURNS and parent.name in func.FUNCTIONS:
        yield op.operands, slots_of(parent)
    elif parent and is_yield(op):
        transfers = control.yield_transfers(op)
    for start, targets in transfers:
        yield op.operands[start : start + len(targets)], targets


def is_yield(op: Operation) -> bool:
    """Whether `op` leaves a region of a choice or of a sequential loop."""
    parent = op.block.parent_op.name
    is_known = parent in control.CHOICES or parent in control.SEQUENTIAL_LOOPS
    return is_known and op.name in ("scf.yield", "scf.condition", "affine.yield")
