"""Tensors, their slices and their extents."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import linalg
from lastuse.ir.dialects.access import slice_columns
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.types import Type

ALLOC = "bufferization.alloc_tensor"
CUT = "tensor.extract_slice"
EMPTY = "tensor.empty"
MATERIALIZE = "bufferization.materialize_in_destination"
PARALLEL_PASTE = "tensor.parallel_insert_slice"
PASTE = "tensor.insert_slice"
TO_BUFFER = "bufferization.to_buffer"
TO_TENSOR = "bufferization.to_tensor"

#: The ops whose operand 1 is overwritten to give their result.
INSERTIONS = frozenset({"tensor.insert", "vector.transfer_write", MATERIALIZE, PASTE})

#: A number, an index that the program computes, or an axis of a tensor.
Extent = int | Value | tuple[Value, int]

_ELEMENT_KINDS = ("integer", "float", "index", "complex", "vector")


@cache
def has_memref(type: Type) -> bool:
    """Whether `type` is a tensor that a memref can stand for. An encoded one has no such layout."""
    inner = type.inner
    return (
        type.kind == "tensor"
        and not type.parameters
        and bool(inner and inner.kind in _ELEMENT_KINDS)
    )


def is_blank(op: Operation) -> bool:
    """Whether `op` gives a tensor whose contents are undefined."""
    return op.name == EMPTY or (op.name == ALLOC and not op.segments()[1])


def destination_index(result: Value) -> int | None:
    """The operand that is overwritten to give `result`."""
    op = result.producer
    if op is None:
        return None
    if op.name in INSERTIONS:
        return 1
    if op.name == "scf.forall" or linalg.has_destinations(op):
        return len(op.operands) - len(op.results) + result.index
    return None


def shared_outputs(forall: Operation) -> list[Value]:
    arguments = forall.body.arguments
    return arguments[len(arguments) - len(forall.results) :]


def stale_reads(shared: Value) -> list[tuple[Operation, int]]:
    """The uses of a `forall`'s shared output that other iterations could disturb.

    An iteration has to itself only the slices that it writes back.
    """
    own = [
        slice_columns(op) for op, index in shared.uses if op.name == PARALLEL_PASTE and index == 1
    ]
    return [
        (op, index)
        for op, index in shared.uses
        if not (op.name == PARALLEL_PASTE and index == 1)
        and op.name not in ("tensor.dim", "tensor.rank")
        and not (op.name == CUT and slice_columns(op) in own)
    ]


def kept_axes(sizes: Sequence[int | None], shape: Sequence[int | None]) -> list[int]:
    """The axes of a slice with these `sizes` that its type, of this `shape`, has not dropped."""
    kept: list[int] = []
    for axis, size in enumerate(sizes):
        if len(kept) < len(shape) and shape[len(kept)] == size:
            kept.append(axis)
    return kept


def is_whole(op: Operation, whole: Type) -> bool:
    """Whether the slice that `op` names is sure to be all of a tensor of the type `whole`."""
    offsets, sizes, strides = slice_columns(op)
    return tuple(sizes) == whole.shape and not any(offsets) and all(s == 1 for s in strides)


def has_gaps(cut: Operation) -> bool:
    """Whether the slice of a contiguous tensor may not be contiguous."""
    _, sizes, strides = slice_columns(cut)
    axes = zip(sizes, strides, cut.operands[0].type.shape, strict=True)
    is_inside = False
    for size, stride, extent in axes:
        if (is_inside and size != extent) or (size != 1 and stride != 1):
            return True
        is_inside = is_inside or size != 1
    return False


def may_repeat(cut: Operation) -> bool:
    """Whether a stride of the slice may be zero, so that it shows one element several times."""
    _, sizes, strides = slice_columns(cut)
    return any(
        size != 1 and not (stride if isinstance(stride, int) else constant_integer(stride))
        for size, stride in zip(sizes, strides, strict=True)
    )


def merges_axes(collapse: Operation) -> bool:
    """Whether a `collapse_shape` joins two axes that may both be longer than one."""
    shape = collapse.operands[0].type.shape
    return any(
        sum(shape[axis] != 1 for axis in group) > 1 for group in collapse.attr("reassociation")
    )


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
        index = 0 if op.name in ("tensor.cast", ALLOC, TO_TENSOR) else destination_index(result)
        given: Iterator[Extent]
        if is_blank(op) or op.name in (CUT, "tensor.generate", "tensor.splat"):
            sizes = op.segments()[2] if op.name == CUT else op.operands[op.name == "tensor.splat" :]
            given = (self._resolved(size, op) for size in sizes)
        elif index is not None and op.operands[index].type.ranked:
            pairs = zip(self.of(op.operands[index]), shape, strict=True)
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
