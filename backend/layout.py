"""The strides and offsets of memrefs."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from lastuse.backend.overlap import address
from lastuse.backend.values import POISON, Allocation, Array, DType, MemRef, Trap, dtype_of
from lastuse.ir.dialects.memref import stated_layout
from lastuse.ir.types import Shape, Type


def dense_strides(shape: Sequence[int], stated: Shape | None = None) -> list[int]:
    """The `stated` strides, and for the others the smallest under which no elements collide."""
    strides = [0] * len(shape)
    reach = 1 + sum((n - 1) * abs(s or 0) for n, s in zip(shape, stated or (), strict=False) if n)
    for axis in reversed(range(len(shape))):
        given = stated[axis] if stated else None
        strides[axis] = reach if given is None else given
        if given is None:
            reach *= max(shape[axis], 1)
    return strides


def strided(
    data: Array, dtype: DType, offset: int, shape: Sequence[int], strides: Sequence[int]
) -> Array:
    """A view of the bytes `data`. The offset and the strides count elements."""
    size = dtype.itemsize
    if 0 in shape:
        return np.empty(shape, dtype)
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    low, high = (offset + sum(bound(reach, 0) for reach in reaches) for bound in (min, max))
    if low < 0 or (high + 1) * size > len(data):
        raise Trap(
            f"elements {low} to {high} are out of bounds for a buffer of {len(data) // size}"
        )
    return np.ndarray(shape, dtype, data, offset * size, [stride * size for stride in strides])


def new_memref(type: Type, shape: Sequence[int], allocate: Callable[[int], Allocation]) -> MemRef:
    """A memref with the layout of `type`, whose elements the caller must write."""
    dtype, layout = dtype_of(type), stated_layout(type)
    if layout is None:
        allocation = allocate(math.prod(shape) * dtype.itemsize)
        return MemRef(allocation.data.view(dtype).reshape(shape), allocation)
    offset, strides = layout[0] or 0, dense_strides(shape, layout[1])
    last = offset + sum(max(n - 1, 0) * max(s, 0) for n, s in zip(shape, strides, strict=True))
    allocation = allocate(0 if 0 in shape else (last + 1) * dtype.itemsize)
    allocation.data.fill(POISON)
    return MemRef(strided(allocation.data, dtype, offset, shape, strides), allocation)


def actual_layout(memref: MemRef) -> tuple[int, list[int]]:
    """The offset and the strides, in elements."""
    array = memref.array
    offset = address(array) - address(memref.base) if array.size else 0
    return offset // array.itemsize, [stride // array.itemsize for stride in array.strides]


def check_layout(memref: MemRef, type: Type) -> None:
    """Compiled code trusts a memref's type, so one that lies about its layout reads wrongly."""
    shape = memref.array.shape
    if not type.ranked or 0 in shape:
        return
    offset, strides = actual_layout(memref)
    promised_offset, promised = stated_layout(type) or (0, dense_strides(shape))
    axes = zip(shape, strides, promised, strict=True)
    if promised_offset not in (None, offset) or any(
        n > 1 and p not in (None, s) for n, s, p in axes
    ):
        raise Trap(f"a buffer with offset {offset} and strides {strides} is not a {type}")
