"""The ops of the `vector` dialect that move data to and from tensors and memrefs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.ops.tensor import destination
from lastuse.backend.ops.vector import masked
from lastuse.backend.slices import checked_index, window
from lastuse.backend.translate import Code, Kernel, Step, computes, translates
from lastuse.backend.values import Array, MemRef, resolve_shape
from lastuse.backend.vectorize import open_grid
from lastuse.ir.affine import Dim
from lastuse.ir.core import Operation, Value
from lastuse.ir.types import Shape


def vector_part(array: Array, indices: Sequence[Any], shape: Shape) -> Array:
    """The view of `array` that a vector of `shape` covers, along its innermost dimensions."""
    outer = array.ndim - len(shape)
    sizes = (1,) * outer + resolve_shape(shape, ())
    part = window(array, list(map(int, indices)), sizes, (1,) * array.ndim)
    return part.squeeze(tuple(range(outer)))


def _reader(buffer: Value) -> Callable[[Any], Array]:
    return MemRef.read if buffer.type.kind == "memref" else np.asarray


def _writer(code: Code, buffer: Value) -> Callable[[Any], Array]:
    return MemRef.write if buffer.type.kind == "memref" else destination(code)


def _selected(array: Array, indices: Sequence[Any], lanes: Array) -> tuple[Any, ...]:
    """The index of the elements of `array` for the lanes that are on."""
    return checked_index(array, [np.broadcast_to(index, lanes.shape)[lanes] for index in indices])


class _Transfer:
    """Which elements a transfer touches. They form a block, with its axes in the buffer's order."""

    def __init__(self, op: Operation, vector: Value) -> None:
        results = op.attr("permutation_map").results
        promised = op.attr("in_bounds", (False,) * len(results))
        self.shape = resolve_shape(vector.type.shape, ())
        pairs = sorted((r.index, lane) for lane, r in enumerate(results) if isinstance(r, Dim))
        broadcast = [lane for lane, result in enumerate(results) if not isinstance(result, Dim)]
        #: Transposes a vector into a block, with the broadcast dimensions last.
        self.order = [lane for _, lane in pairs] + broadcast
        self.block = [self.shape[lane] for _, lane in pairs]
        self._axes = [(axis, promised[lane]) for axis, lane in pairs]
        self._grid = open_grid(self.block)

    def locate(self, array: Array, start: Sequence[Any], mask: Array | None) -> tuple[Array, Any]:
        """The lanes of the block that are transferred, and the index of their elements."""
        indices = list(start)
        lanes = np.ones(self.block, np.bool_) if mask is None else mask.reshape(self.block).copy()
        for (axis, in_bounds), steps in zip(self._axes, self._grid, strict=True):
            indices[axis] = start[axis] + steps
            if not in_bounds:
                lanes &= (indices[axis] >= 0) & (indices[axis] < array.shape[axis])
        return lanes, _selected(array, indices, lanes)


@translates("vector.transfer_read")
def transfer_read(code: Code, op: Operation) -> Step:
    transfer, read = _Transfer(op, op.result), _reader(op.operands[0])
    rank, back = len(op.operands[0].type.shape), np.argsort(transfer.order)
    widened = transfer.block + [1] * (len(transfer.shape) - len(transfer.block))

    def kernel(mask: Array | None, source: Any, *rest: Any) -> Array:
        array, (padding, *own_mask) = read(source), rest[rank:]
        lanes, index = transfer.locate(array, rest[:rank], own_mask[0] if own_mask else mask)
        block = np.full(transfer.block, padding, array.dtype)
        block[lanes] = array[index]
        return np.broadcast_to(block.reshape(widened).transpose(back), transfer.shape)

    return masked(code, op, kernel)


@translates("vector.transfer_write")
def transfer_write(code: Code, op: Operation) -> Step:
    transfer, write = _Transfer(op, op.operands[0]), _writer(code, op.operands[1])
    rank = len(op.operands[1].type.shape)

    def kernel(mask: Array | None, vector: Array, target: Any, *rest: Any) -> Array | None:
        array, own_mask = write(target), rest[rank:]
        lanes, index = transfer.locate(array, rest[:rank], own_mask[0] if own_mask else mask)
        values = vector.transpose(transfer.order)[lanes]
        array[index] = values if rank else values[0]
        return array if op.results else None

    return masked(code, op, kernel)


@computes("vector.load")
def load(code: Code, op: Operation) -> Kernel:
    shape = op.result.type.shape
    return lambda memref, *indices: vector_part(memref.read(), indices, shape).copy()


@computes("vector.store")
def store(code: Code, op: Operation) -> Kernel:
    def kernel(vector: Array, memref: MemRef, *indices: Any) -> None:
        vector_part(memref.write(), indices, vector.shape)[...] = vector

    return kernel


def _lane_indices(op: Operation, array: Array, operands: Sequence[Any]) -> tuple[Any, ...]:
    """Where the lanes that are on go. `operands` are the indices, any offsets, and the mask."""
    indices, mask = list(operands[: array.ndim]), operands[-1]
    if op.name in ("vector.gather", "vector.scatter"):
        indices[-1] = indices[-1] + operands[-2].astype(np.int64)
    elif op.name in ("vector.expandload", "vector.compressstore"):
        indices[-1] = indices[-1] + np.cumsum(mask) - 1
    else:
        for axis, steps in enumerate(open_grid(mask.shape), array.ndim - mask.ndim):
            indices[axis] = indices[axis] + steps
    return _selected(array, indices, mask)


@computes("vector.maskedload", "vector.gather", "vector.expandload")
def masked_load(code: Code, op: Operation) -> Kernel:
    read = _reader(op.operands[0])

    def kernel(source: Any, *operands: Any) -> Array:
        array, mask = read(source), operands[-2]
        result: Array = operands[-1].copy()
        result[mask] = array[_lane_indices(op, array, operands[:-1])]
        return result

    return kernel


@computes("vector.maskedstore", "vector.scatter", "vector.compressstore")
def masked_store(code: Code, op: Operation) -> Kernel:
    write = _writer(code, op.operands[0])

    def kernel(target: Any, *operands: Any) -> Array | None:
        array, (mask, vector) = write(target), operands[-2:]
        array[_lane_indices(op, array, operands[:-1])] = vector[mask]
        return array if op.results else None

    return kernel
