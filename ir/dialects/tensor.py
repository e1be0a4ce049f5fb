"""Tensors and their slices."""

from collections.abc import Sequence
from functools import cache

from lastuse.ir.core import Operation, Value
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
    if op.attr("static_sizes") != whole.shape:
        return False
    offsets, _, strides = slice_columns(op)
    return not any(offsets) and all(s == 1 for s in strides)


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
