"""When the size of a tensor is known, and which tensors of a block are of one size."""

import math
from collections import defaultdict
from collections.abc import Hashable

from lastuse.frontend.facts.buffers.sink import born
from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import tensor
from lastuse.ir.dialects.extents import Extents


@provides("sized_after")
def known_sizes(request: Request) -> None:
    extents = Extents(request.program.ops)
    for value in request.program.defined:
        if tensor.has_memref(value.type) and not value.type.is_static:
            moments = [
                born(extent[0]) if isinstance(extent, tuple) else _checked(extents, extent, value)
                for extent in extents.of(value)
                if not isinstance(extent, int)
            ]
            if moments or not value.type.ranked:
                request.rows["sized_after"].append((value.id, max(moments, default=born(value))))


def _checked(extents: Extents, index: Value, sized: Value) -> int:
    """An op after which `index` has been an extent, if control is to reach `sized`."""
    user, block = extents.first_use[index], sized.block
    while block is not user.parent and block.parent_op.parent is not None:
        block = block.parent_op.block
    return user.id if block is user.parent else born(sized)


@provides("result_turn", "operand_turn", "last_turn")
def turns(request: Request) -> None:
    extents = Extents(request.program.ops)
    wholes: dict[Value, Value] = {}
    for op in request.program.ops:
        if op.name == tensor.CUT:
            wholes[op.result] = wholes.get(op.operands[0], op.operands[0])

    def size(value: Value) -> Hashable:
        type = value.type
        if type.is_static:
            return type.inner, math.prod(extent or 0 for extent in type.shape)
        return (type, *extents.of(value)) if type.ranked else value

    count, rows = 0, request.rows
    for block in request.program.blocks:
        queues: dict[Hashable, list[tuple[Operation | None, Value]]] = defaultdict(list)
        for op in block:
            for value in op.results:
                if tensor.has_memref(value.type):
                    queues[size(value)].append((None, value))
            for value in dict.fromkeys(op.operands):
                if tensor.has_memref(value.type):
                    whole = wholes.get(value, value)
                    queues[size(whole)].append((op, whole))
        for queue in queues.values():
            # Storage is only ever reused between an operand and a later result.
            start = next((at for at, (user, _) in enumerate(queue) if user), len(queue))
            while len(queue) > start and queue[-1][0]:
                queue.pop()
            for user, value in queue[start:]:
                count += 1
                if user:
                    rows["operand_turn"].append((count, user.id, value.id))
                else:
                    rows["result_turn"].append((count, value.id))
            if len(queue) > start:
                rows["last_turn"].append((count,))
