"""The allocations and frees inside loops, and the turns that those of one size take."""

from collections import defaultdict
from itertools import chain
from math import prod

from lastuse.frontend.facts.loops.nest import Nests
from lastuse.frontend.facts.provider import Request
from lastuse.ir.core import Block, Operation
from lastuse.ir.dialects.control import CHOICES, SEQUENTIAL_LOOPS
from lastuse.ir.dialects.memref import ALLOC, DEALLOC, memory_space, stated_layout
from lastuse.ir.types import Type

RELATIONS = ("allocation_turn", "loop_allocation", "loop_is_brief", "own_free", "release_turn")

#: The type of the elements, their number, and the memory space.
_Size = tuple[Type, int, tuple[str, ...]]
#: For each size, the turns of a block in order. One allocation of a turn runs when the block does.
_Turns = dict[_Size, list[list[Operation]]]


def state(request: Request, nests: Nests) -> None:
    rows = request.rows
    allocations = [op for op in nests.ops if op.name == ALLOC]
    if not allocations:
        return
    own = {op: free for op in allocations if (free := _own_free(op))}
    rows["loop_allocation"] += [(op.id, op.result.id, len(op.operands)) for op in allocations]
    rows["own_free"] += [(op.id, free.id) for op, free in own.items()]
    paired = {*own, *own.values()}
    turns: dict[Block, _Turns] = {}
    for block in reversed(nests.depth):
        turns[block] = _turns(block, turns, paired)
        if block.parent_op.name not in SEQUENTIAL_LOOPS:
            continue
        if nests.trips.runs_at_most(block.parent_op, 2):
            rows["loop_is_brief"].append((block.parent_op.id,))
        waiting = {size: iter(listed) for size, listed in turns[block].items()}
        for op in block:
            free = _free_in(op)
            if free is None or free in paired:
                continue
            buffer = free.operands[0]
            size = _size(buffer.type)
            if size in waiting and (turn := next(waiting[size], None)):
                rows["release_turn"].append((op.id, free.id, buffer.id, turn[0].id))
                rows["allocation_turn"] += [(each.id, turn[0].id) for each in turn]


def _own_free(allocation: Operation) -> Operation | None:
    users = (user for user, _ in allocation.result.uses)
    return next((op for op in users if op.name == DEALLOC and op.block is allocation.block), None)


def _turns(block: Block, inner: dict[Block, _Turns], paired: set[Operation]) -> _Turns:
    turns: _Turns = defaultdict(list)
    for op in block:
        if op.name == ALLOC and op not in paired and (size := _plain_size(op)):
            turns[size].append([op])
        elif op.name in CHOICES and all(len(region.blocks) == 1 for region in op.regions):
            branches = [inner[region.blocks[0]] for region in op.regions]
            for size in branches[0]:
                shared = zip(*(branch.get(size, ()) for branch in branches), strict=False)
                turns[size] += [list(chain(*each)) for each in shared]
    return turns


def _size(type: Type) -> _Size | None:
    if not type.is_static or stated_layout(type):
        return None
    return type.element, prod(extent or 0 for extent in type.shape), memory_space(type)


def _plain_size(allocation: Operation) -> _Size | None:
    """Its size, if any buffer of that size will do in its place."""
    is_marked = allocation.attr("alignment") is not None or allocation.attributes
    return None if is_marked else _size(allocation.result.type)


def _free_in(op: Operation) -> Operation | None:
    """`op` if it is a free, or the free that is all that the `if` does."""
    if op.name == "scf.if" and not op.results and not op.regions[1].blocks:
        first = op.body.first
        return (
            first if first and first.name == DEALLOC and first.next is op.body.terminator else None
        )
    return op if op.name == DEALLOC else None
