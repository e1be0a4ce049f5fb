"""The extents of tensors and memrefs, in terms of the values that give them."""

from collections.abc import Iterable, Iterator

from lastuse.ir.attributes import DYNAMIC
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.dialects.tensor import ALLOC, CUT, has_memref, is_blank
from lastuse.ir.ops import record_of

#: A number, an index that the program computes, or an axis of a tensor.
Extent = int | Value | tuple[Value, int]

# Bounds the walk along producers, so that long chains stay linear.
_LOOK_THROUGH = 16


def _sizes(op: Operation) -> list[Value] | None:
    """The operands that give the dynamic extents of the result."""
    if op.name == CUT:
        return op.segments()[2]
    start = record_of(op).sized_from
    return None if start is None or (op.name == ALLOC and not is_blank(op)) else op.operands[start:]


def _model(op: Operation, result: Value) -> Value | None:
    """The operand that has the shape of `result`."""
    record = record_of(op)
    index = record.shaped_like
    if index is None and record.on_memrefs:
        index = record.tied(op).get(result.index)
    return None if index is None else op.operands[index]


def extent(shaped: Value, axis: int) -> int | Value | None:
    """An extent of a tensor or memref, if its type or a near producer gives it."""
    for _ in range(_LOOK_THROUGH):
        shape, op = shaped.type.shape, shaped.producer
        if not 0 <= axis < len(shape):
            return None
        if shape[axis] is not None or op is None:
            return shape[axis]
        if (sizes := _sizes(op)) is not None:
            is_plain = op.name != CUT or op.attr("static_sizes").count(DYNAMIC) == shape.count(None)
            return sizes[shape[:axis].count(None)] if is_plain else None
        if (model := _model(op, shaped)) is None:
            return None
        shaped = model
    return None


class Extents:
    """The extents of each tensor, in terms of the earliest values that are known to give them."""

    def __init__(self, ops: Iterable[Operation]) -> None:
        self._known: dict[Value, list[Extent]] = {}
        #: For an index among the extents, the first op that has used it as one.
        self.first_use: dict[Value, Operation] = {}
        for op in ops:
            for result in op.results:
                if result.type.kind == "tensor" and None in result.type.shape:
                    self._learn(op, result)

    def of(self, tensor: Value) -> list[Extent]:
        if tensor in self._known:
            return self._known[tensor]
        return [
            (tensor, axis) if size is None else size for axis, size in enumerate(tensor.type.shape)
        ]

    def _learn(self, op: Operation, result: Value) -> None:
        shape = result.type.shape
        given: Iterator[Extent]
        if (sizes := _sizes(op)) is not None:
            given = (self._resolved(size, op) for size in sizes)
        elif (model := _model(op, result)) and model.type.ranked:
            pairs = zip(self.of(model), shape, strict=True)
            given = (extent for extent, size in pairs if size is None)
        else:
            return
        self._known[result] = [next(given) if size is None else size for size in shape]

    def _resolved(self, index: Value, user: Operation) -> Extent:
        op = index.producer
        if op is not None and op.name == "tensor.dim":
            source, axis = op.operands[0], constant_integer(op.operands[1])
            if axis is not None and has_memref(source.type) and 0 <= axis < len(source.type.shape):
                return self.of(source)[axis]
        if op is not None and op.name == "tensor.rank" and op.operands[0].type.ranked:
            return len(op.operands[0].type.shape)
        self.first_use.setdefault(index, user)
        return index
