"""Ops that read or write one box of a memref or tensor: an element, a vector or a slice."""

from collections.abc import Hashable
from typing import NamedTuple

from lastuse.ir.affine import Dim
from lastuse.ir.attributes import DYNAMIC
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import traps
from lastuse.ir.dialects.loops import mixed
from lastuse.ir.linear import Formula

TRANSFER_READ = "vector.transfer_read"
#: For each write, the read of the same box. A write takes its value first, then what a read takes.
READ_OF = {
    "affine.store": "affine.load",
    "affine.vector_store": "affine.vector_load",
    "memref.store": "memref.load",
    "tensor.insert": "tensor.extract",
    "tensor.insert_slice": "tensor.extract_slice",
    "vector.store": "vector.load",
    "vector.transfer_write": TRANSFER_READ,
}
READS = frozenset(READ_OF.values())


class Access(NamedTuple):
    is_write: bool
    target: Value
    #: The first index of the box in each dimension.
    starts: list[Formula]
    #: How far the last index is from the first. None where that is only known at run time.
    spans: list[int | None]
    #: Equal for accesses that give or take the same value if their starts are equal.
    #: None if no such promise can be made.
    form: Hashable | None


def access_of(op: Operation) -> Access | None:
    """The box that `op` reads or writes; None for another kind of op, or an unclear box."""
    is_write = op.name in READ_OF
    if not is_write and op.name not in READS:
        return None
    target, *indices = op.operands[is_write:]
    moved = (op.operands[0] if is_write else op.result).type
    rank = len(target.type.shape)
    if op.name.endswith("_slice"):
        return _slice(op, is_write)
    if op.name.startswith("affine."):
        starts = Formula.each(op.attr("map"), indices)
    else:
        starts = list(map(Formula.of, indices[:rank]))
    spans: list[int | None] = [0] * rank
    if "vector" not in op.name:
        return Access(is_write, target, starts, spans, () if moved.kind != "memref" else None)
    if "[" in moved.text or target.type.inner is not moved.inner:
        return None
    axes = vector_axes(op)
    for axis, extent in zip(axes, moved.shape, strict=True):
        if axis is not None:
            spans[axis] = (extent or 1) - 1
    mask = op.segments()[-1] if "transfer" in op.name else []
    # The axes of a mask are in the order of the memory, not of the vector.
    is_unclear = None in axes or (mask and axes != sorted(axes, key=lambda axis: axis or 0))
    form = None if is_unclear else (moved, *axes, *mask)
    return Access(is_write, target, starts, spans, form)


def vector_axes(op: Operation) -> list[int | None]:
    """For each dimension of the vector, the one that it runs along; None if it is broadcast."""
    if "transfer" in op.name:
        results = op.attr("permutation_map").results
        return [result.index if isinstance(result, Dim) else None for result in results]
    is_write = op.name in READ_OF
    rank = len(op.operands[is_write].type.shape)
    vector = op.operands[0] if is_write else op.result
    return [axis if axis >= 0 else None for axis in range(rank - len(vector.type.shape), rank)]


def may_overhang(op: Operation) -> bool:
    """Whether `op` is a transfer that may have lanes out of bounds, which it pads or drops."""
    if not op.name.startswith("vector.transfer_"):
        return False
    return not all(op.attr("in_bounds", (False,))) and traps.transfer(op.name in READ_OF)(op)


def slice_columns(op: Operation) -> list[list[Value | int]]:
    """The offsets, sizes and strides of a slice or subview."""
    columns = [op.attr("static_offsets"), op.attr("static_sizes"), op.attr("static_strides")]
    if DYNAMIC not in columns[0] + columns[1] + columns[2]:
        return list(map(list, columns))
    return [mixed(*pair) for pair in zip(columns, op.segments()[-3:], strict=True)]


def _slice(op: Operation, is_write: bool) -> Access | None:
    offsets, sizes, strides = slice_columns(op)
    spans: list[int | None] = []
    for size, stride in zip(sizes, strides, strict=True):
        if not isinstance(stride, int) or stride < 0:
            return None
        spans.append(max(size - 1, 0) * stride if isinstance(size, int) else None)
    form = ((op.operands[0] if is_write else op.result).type, *sizes, *strides)
    return Access(is_write, op.operands[is_write], list(map(Formula.of, offsets)), spans, form)
