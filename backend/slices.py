"""Indexing, slicing and reshaping, checked, for tensors, memrefs and bindings alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.values import Array, DType, Trap, check_shape, resolve_shape
from lastuse.ir.attributes import DYNAMIC
from lastuse.ir.core import Operation
from lastuse.ir.types import Shape, Type

#: Takes an array and all the operands of the op.
Viewer = Callable[[Array, Sequence[Any]], Array]


def checked_index(array: Array, indices: Sequence[Any]) -> tuple[Any, ...]:
    """`indices`, once they are known to be in bounds. Each is a number or an array of them."""
    for index, extent in zip(indices, array.shape, strict=True):
        if type(index) is np.ndarray:
            outside = index[(index < 0) | (index >= extent)]
            if outside.size:
                raise Trap(f"index {outside[0]} is out of bounds for shape {list(array.shape)}")
        elif not 0 <= index < extent:
            raise Trap(f"index {index} is out of bounds for shape {list(array.shape)}")
    return tuple(indices)


def extent_of(array: Array, dimension: Any) -> np.int64:
    if not 0 <= dimension < array.ndim:
        raise Trap(f"dimension {dimension} is out of bounds for rank {array.ndim}")
    return np.int64(array.shape[dimension])


def mixed(static: Sequence[int]) -> Shape:
    """A list such as `static_sizes`, with None for each entry that an operand gives."""
    return tuple(None if entry == DYNAMIC else entry for entry in static)


def layout_reader(op: Operation) -> Callable[[Sequence[Any]], list[list[int]]]:
    """Gives the offsets, sizes and strides of `op` from its operands, which end with them."""
    static = [mixed(op.attr(f"static_{name}")) for name in ("offsets", "sizes", "strides")]
    start = len(op.operands) - sum(part.count(None) for part in static)

    def read(operands: Sequence[Any]) -> list[list[int]]:
        given = iter(operands[start:])
        return [[int(next(given)) if entry is None else entry for entry in part] for part in static]

    return read


def window(
    array: Array, offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int]
) -> Array:
    """A view of part of `array`, of the same rank."""
    index: list[Any] = []
    for offset, size, stride, extent in zip(offsets, sizes, strides, array.shape, strict=True):
        last = offset + (size - 1) * stride
        if size < 0 or (size and not (0 <= offset < extent and 0 <= last < extent)):
            raise Trap(
                f"the slice at {list(offsets)} of sizes {list(sizes)} and strides {list(strides)} "
                f"is out of bounds for shape {list(array.shape)}"
            )
        if size <= 1 or stride == 0:
            index.append(slice(offset, offset + min(size, 1), max(stride, 1)))
        else:
            index.append(
                slice(offset, last + 1 if stride > 0 else (last - 1 if last else None), stride)
            )
    view: Array = array[(*index, ...)]
    return np.broadcast_to(view, sizes) if 0 in strides and view.shape != tuple(sizes) else view


def slicer(op: Operation, part: Type) -> Viewer:
    """Gives the slice that `op` describes, without the unit dimensions that `part` drops."""
    sizes = mixed(op.attr("static_sizes"))
    if not sizes:
        return lambda array, operands: array
    read, dropped = layout_reader(op), _dropped_dimensions(sizes, part.shape)
    # Most slices in a dispatch are all of their binding.
    from_the_start = not any(op.attr("static_offsets")) and set(op.attr("static_strides")) == {1}

    def view(array: Array, operands: Sequence[Any]) -> Array:
        is_whole = from_the_start and array.shape == sizes
        found = array if is_whole else window(array, *read(operands))
        return found.squeeze(dropped) if dropped else found

    return view


def _dropped_dimensions(sizes: Shape, shape: Shape) -> tuple[int, ...]:
    dropped: list[int] = []
    for position, size in enumerate(sizes):
        kept = position - len(dropped)
        spare = len(dropped) < len(sizes) - len(shape)
        if spare and size == 1 and (kept == len(shape) or shape[kept] != 1):
            dropped.append(position)
    return tuple(dropped)


def reshaper(op: Operation) -> Viewer:
    """For `collapse_shape`, `expand_shape` and `reshape`. It copies if no view is possible."""
    type = op.result.type
    groups = op.attr("reassociation")
    expanded = mixed(op.attr("static_output_shape", ()))

    def reshape(array: Array, operands: Sequence[Any]) -> Array:
        if groups is None:
            shape = resolve_shape((None,) * len(operands[1]), operands[1])
        elif op.name.endswith("expand_shape"):
            shape = resolve_shape(expanded, operands[1:])
        else:
            shape = tuple(math.prod(array.shape[i] for i in group) for group in groups)
        return check_shape(reshaped(array, shape), type)

    return reshape


def reshaped(array: Array, shape: Sequence[int]) -> Array:
    if math.prod(shape) != array.size:
        raise Trap(f"shape {list(array.shape)} cannot be reshaped to {list(shape)}")
    return array.reshape(shape)


def byte_range(resource: Array, start: Any, end: Any) -> Array:
    if not 0 <= start <= end <= len(resource):
        raise Trap(f"bytes {start} to {end} are out of bounds for a resource of {len(resource)}")
    return resource[start:end]


def typed(data: Array, offset: Any, shape: Sequence[int], dtype: DType) -> Array:
    """The bytes of `data` from `offset` on, seen as an array."""
    end = int(offset) + math.prod(shape) * dtype.itemsize
    return byte_range(data, offset, end).view(dtype).reshape(shape)
