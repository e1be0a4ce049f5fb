"""The `tensor` dialect. As values, tensors are never written, so slices of them can be views."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.overlap import copy_into
from lastuse.backend.slices import (
    checked_index,
    extent_of,
    mixed,
    reshaped,
    reshaper,
    slicer,
    window,
)
from lastuse.backend.storage import reinterpreted
from lastuse.backend.translate import Code, Frame, Kernel, Step, computes, translates
from lastuse.backend.values import (
    Array,
    Trap,
    check_shape,
    dtype_of,
    poison,
    resolve_shape,
    splat,
    writable,
)
from lastuse.backend.vectorize import is_vectorizable, open_grid, scratch_slots
from lastuse.ir.core import Operation


def destination(code: Code) -> Callable[[Array], Array]:
    """Gives the array that a write to a tensor goes to: the tensor itself, or a copy."""
    return writable if code.overwrites_tensors else code.heap.duplicate


def filler(code: Code) -> Callable[[Any, Sequence[int]], Array]:
    """Gives a new tensor that holds one value everywhere."""
    heap = code.heap
    if not code.overwrites_tensors:
        return lambda value, shape: heap.adopt(splat(value, shape))

    def filled(value: Any, shape: Sequence[int]) -> Array:
        array = heap.empty(shape, value.dtype)
        array.fill(value)
        return array

    return filled


@computes("tensor.empty", "flow.tensor.empty", "flow.tensor.alloca")
def empty(code: Code, op: Operation) -> Kernel:
    fill, shape, value = filler(code), op.result.type.shape, poison(dtype_of(op.result.type))
    return lambda *extents: fill(value, resolve_shape(shape, extents))


@computes("tensor.splat", "flow.tensor.splat")
def tensor_splat(code: Code, op: Operation) -> Kernel:
    fill, shape = filler(code), op.result.type.shape
    return lambda value, *extents: fill(value, resolve_shape(shape, extents))


@computes("tensor.from_elements")
def from_elements(code: Code, op: Operation) -> Kernel:
    heap, dtype, shape = (
        code.heap,
        dtype_of(op.result.type),
        resolve_shape(op.result.type.shape, ()),
    )
    return lambda *elements: heap.adopt(np.array(elements, dtype).reshape(shape))


@computes("tensor.extract")
def extract(code: Code, op: Operation) -> Kernel:
    return lambda tensor, *indices: tensor[checked_index(tensor, indices)]


@computes("tensor.insert")
def insert(code: Code, op: Operation) -> Kernel:
    prepare = destination(code)

    def kernel(value: Any, tensor: Array, *indices: Any) -> Array:
        target = prepare(tensor)
        target[checked_index(target, indices)] = value
        return target

    return kernel


@computes("tensor.extract_slice")
def extract_slice(code: Code, op: Operation) -> Kernel:
    view = slicer(op, op.result.type)
    return lambda *operands: view(operands[0], operands)


@computes("tensor.insert_slice")
def insert_slice(code: Code, op: Operation) -> Kernel:
    view, prepare, heap = slicer(op, op.operands[0].type), destination(code), code.heap

    def kernel(*operands: Any) -> Array:
        target = prepare(operands[1])
        copy_into(view(target, operands), operands[0])
        heap.moved(operands[0].nbytes)
        return target

    return kernel


@translates("tensor.parallel_insert_slice")
def parallel_insert_slice(code: Code, op: Operation) -> Step:
    shared = op.operands[1]
    loop = shared.block.parent_op
    target = code.slot(loop.results[shared.index - len(shared.block.arguments)])
    view, fetch, heap = slicer(op, op.operands[0].type), code.fetch(op.operands), code.heap

    def step(frame: Frame) -> None:
        operands = fetch(frame)
        copy_into(view(frame[target], operands), operands[0])
        heap.moved(operands[0].nbytes)

    return step


def _at_coordinates(array: Array, axes: Sequence[int], coordinates: Array) -> tuple[Array, Any]:
    """A view of `array` with `axes` first, and the index of what `coordinates` name in it."""
    view = np.moveaxis(array, axes, range(len(axes)))
    columns = [coordinates[..., place] for place in range(len(axes))]
    return view, checked_index(view, columns + [0] * (view.ndim - len(axes)))[: len(axes)]


@computes("tensor.gather")
def gather(code: Code, op: Operation) -> Kernel:
    heap, axes, rank = code.heap, op.attr("gather_dims"), len(op.result.type.shape)

    def kernel(source: Array, coordinates: Array) -> Array:
        view, index = _at_coordinates(source, axes, coordinates)
        found, outer = np.array(view[index]), coordinates.ndim - 1
        # Unless the result drops them, the gathered axes stay with extent 1.
        units = [outer + axis for axis in axes] if found.ndim < rank else []
        return heap.adopt(np.expand_dims(found, units))

    return kernel


@computes("tensor.scatter")
def scatter(code: Code, op: Operation) -> Kernel:
    prepare, heap, axes = destination(code), code.heap, op.attr("scatter_dims")

    def kernel(source: Array, tensor: Array, coordinates: Array) -> Array:
        target = prepare(tensor)
        view, index = _at_coordinates(target, axes, coordinates)
        view[index] = reshaped(source, coordinates.shape[:-1] + view.shape[len(axes) :])
        heap.moved(source.nbytes)
        return target

    return kernel


@computes("tensor.cast")
def cast(code: Code, op: Operation) -> Kernel:
    return lambda tensor: check_shape(tensor, op.result.type)


@computes("tensor.bitcast")
def bitcast(code: Code, op: Operation) -> Kernel:
    source, result = op.operands[0].type, op.result.type
    return lambda tensor: reinterpreted(tensor, source, tensor.shape, result)


@computes("tensor.dim")
def dim(code: Code, op: Operation) -> Kernel:
    return extent_of


@computes("tensor.rank")
def rank(code: Code, op: Operation) -> Kernel:
    return lambda tensor: np.int64(tensor.ndim)


@computes("tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape")
def reshape(code: Code, op: Operation) -> Kernel:
    view = reshaper(op)
    return lambda *operands: view(operands[0], operands)


@computes("tensor.concat")
def concat(code: Code, op: Operation) -> Kernel:
    heap, axis = code.heap, op.attr("dim")

    def kernel(*parts: Array) -> Array:
        size = sum(part.nbytes for part in parts)
        heap.require(size)
        heap.moved(size)
        return heap.adopt(np.concatenate(parts, axis))

    return kernel


def _generator(code: Code, op: Operation) -> Callable[[Frame, Array, Array | None], None]:
    """Sets each element of an array, or each that a mask selects, to what the body yields."""
    body, whole = code.region(op.regions[0]), is_vectorizable(op.body)
    scratch = scratch_slots(code, op.body)

    def generate(frame: Frame, array: Array, mask: Array | None) -> None:
        if whole and mask is None:
            array[...] = body(frame, open_grid(array.shape))[0]
        elif whole and mask is not None:
            array[mask] = body(frame, list(np.nonzero(mask)))[0]
        else:
            for index in np.ndindex(array.shape):
                if mask is None or mask[index]:
                    array[index] = body(frame, list(map(np.int64, index)))[0]
        for slot in scratch:
            frame[slot] = None

    return generate


@translates("tensor.generate")
def generate(code: Code, op: Operation) -> Step:
    fill, extents, out = _generator(code, op), code.fetch(op.operands), code.slot(op.result)
    heap, shape, dtype = code.heap, op.result.type.shape, dtype_of(op.result.type)

    def step(frame: Frame) -> None:
        array = frame[out] = heap.empty(resolve_shape(shape, extents(frame)), dtype)
        if array.size:
            fill(frame, array, None)

    return step


@translates("tensor.pad")
def pad(code: Code, op: Operation) -> Step:
    fill, fetch, out = _generator(code, op), code.fetch(op.operands), code.slot(op.result)
    heap, static = code.heap, mixed((*op.attr("static_low"), *op.attr("static_high")))
    uniform = is_vectorizable(op.body) and not any(index.uses for index in op.body.arguments)

    def step(frame: Frame) -> None:
        source, *dynamic = fetch(frame)
        given = iter(dynamic)
        amounts = [int(next(given)) if amount is None else amount for amount in static]
        if min(amounts, default=0) < 0:
            raise Trap(f"negative padding: {amounts}")
        low, high = amounts[: source.ndim], amounts[source.ndim :]
        shape = [sum(parts) for parts in zip(low, source.shape, high, strict=True)]
        array = frame[out] = heap.empty(shape, source.dtype)
        inside = low, source.shape, (1,) * source.ndim
        if math.prod(shape) > source.size:
            border = None if uniform else np.ones(shape, np.bool_)
            if border is not None:
                window(border, *inside)[...] = False
            fill(frame, array, border)
        window(array, *inside)[...] = source
        heap.moved(source.nbytes)

    return step
