"""The ops of the `vector` dialect that compute. A vector is an array that is never written."""

import functools
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from lastuse.backend.combiners import combiner, identity, vector_kind
from lastuse.backend.integers import reader
from lastuse.backend.linalg.access import access_of, loop_extents
from lastuse.backend.slices import checked_index, mixed, window
from lastuse.backend.storage import reinterpreted
from lastuse.backend.translate import Code, Frame, Kernel, Step, computes, translates
from lastuse.backend.values import Array, Trap, dtype_of, poison, resolve_shape
from lastuse.backend.vectorize import open_grid
from lastuse.ir.core import Operation, Value

_MASKABLE = (
    *("transfer_read", "transfer_write"),
    *("reduction", "multi_reduction", "contract", "outerproduct"),
)


def masked(code: Code, op: Operation, kernel: Kernel) -> Step:
    """The step for a kernel that first takes the mask of a `vector.mask` around `op`, or None."""
    outer = op.block.parent_op
    mask = code.slot(outer.operands[0]) if outer.name == "vector.mask" else None
    fetch, out = (
        code.fetch(op.operands),
        code.slot(op.result) if op.results else code.spare_slot(None),
    )

    def step(frame: Frame) -> None:
        frame[out] = kernel(None if mask is None else frame[mask], *fetch(frame))

    return step


@translates("vector.mask")
def mask_region(code: Code, op: Operation) -> Step:
    for inner in op.body:
        if inner is not op.body.last and inner.name.removeprefix("vector.") not in _MASKABLE:
            raise Trap(f"a mask around {inner.name} is not supported")
    body, fetch, out = code.region(op.regions[0]), code.fetch(op.operands), code.span(op.results)

    def step(frame: Frame) -> None:
        results, (mask, *others) = body(frame, []), fetch(frame)
        frame[out] = [np.where(mask, results[0], others[0])] if others else results

    return step


def _shape(value: Value) -> tuple[int, ...]:
    if "[" in value.type.text:
        raise Trap("scalable vectors are not supported")
    return resolve_shape(value.type.shape, ())


def _as_result(op: Operation) -> Callable[[Any], Any]:
    """Gives an array if the result of `op` is a vector, and otherwise a scalar."""
    return np.asarray if op.result.type.kind == "vector" else lambda value: value[()]


@computes("vector.broadcast", "vector.splat")
def broadcast(code: Code, op: Operation) -> Kernel:
    shape = _shape(op.result)
    return lambda value: np.broadcast_to(value, shape)


@computes("vector.shape_cast")
def shape_cast(code: Code, op: Operation) -> Kernel:
    shape = _shape(op.result)
    return lambda vector: vector.reshape(shape)


@computes("vector.bitcast")
def bitcast(code: Code, op: Operation) -> Kernel:
    shape, source, result = _shape(op.result), op.operands[0].type, op.result.type
    return lambda vector: reinterpreted(vector, source, shape, result)


@computes("vector.transpose")
def transpose(code: Code, op: Operation) -> Kernel:
    order = op.attr("permutation")
    return lambda vector: vector.transpose(order)


@computes("vector.from_elements")
def from_elements(code: Code, op: Operation) -> Kernel:
    shape, dtype = _shape(op.result), dtype_of(op.result.type)
    return lambda *elements: np.array(elements, dtype).reshape(shape)


@computes("vector.to_elements", many=True)
def to_elements(code: Code, op: Operation) -> Kernel:
    return lambda vector: list(vector.flat)


@translates("vector.step")
def steps(code: Code, op: Operation) -> None:
    code.define(op.result, np.arange(_shape(op.result)[0], dtype=dtype_of(op.result.type)))


@computes("vector.create_mask", "vector.constant_mask")
def create_mask(code: Code, op: Operation) -> Kernel:
    shape, stated = _shape(op.result), op.attr("mask_dim_sizes")

    def kernel(*sizes: Any) -> Array:
        mask = np.ones(shape, np.bool_)
        for indices, size in zip(open_grid(shape) or [0], stated or sizes, strict=True):
            mask &= indices < size
        return mask

    return kernel


def _position(op: Operation) -> Callable[[Array, Sequence[Any]], tuple[Any, ...]]:
    static = mixed(op.attr("static_position", ()))

    def position(vector: Array, dynamic: Sequence[Any]) -> tuple[Any, ...]:
        given = iter(dynamic)
        index = [next(given) if entry is None else entry for entry in static] or list(dynamic)
        return checked_index(vector, index + [0] * (vector.ndim - len(index)))[: len(index)]

    return position


@computes("vector.extract", "vector.extractelement")
def extract(code: Code, op: Operation) -> Kernel:
    position, finish = _position(op), _as_result(op)
    return lambda vector, *dynamic: finish(vector[position(vector, dynamic)])


@computes("vector.insert", "vector.insertelement")
def insert(code: Code, op: Operation) -> Kernel:
    position = _position(op)

    def kernel(value: Any, vector: Array, *dynamic: Any) -> Array:
        result = vector.copy()
        result[position(vector, dynamic)] = value
        return result

    return kernel


@computes("vector.extract_strided_slice")
def extract_slice(code: Code, op: Operation) -> Kernel:
    shape = _shape(op.result)
    offsets = (*op.attr("offsets"), *[0] * len(shape))[: len(shape)]
    return lambda vector: window(vector, offsets, shape, (1,) * len(shape))


@computes("vector.insert_strided_slice")
def insert_slice(code: Code, op: Operation) -> Kernel:
    offsets, shape = op.attr("offsets"), _shape(op.operands[0])
    sizes = (1,) * (len(offsets) - len(shape)) + shape

    def kernel(part: Array, vector: Array) -> Array:
        result = vector.copy()
        window(result, offsets, sizes, (1,) * len(sizes))[...] = part
        return result

    return kernel


@computes("vector.shuffle")
def shuffle(code: Code, op: Operation) -> Kernel:
    chosen = list(op.attr("mask"))

    def kernel(*vectors: Array) -> Array:
        first, second = map(np.atleast_1d, vectors)
        # The index -1 asks for poison.
        spare = np.full_like(first[:1], poison(first.dtype))
        return np.concatenate([first, second, spare])[chosen]

    return kernel


@computes("vector.interleave")
def interleave(code: Code, op: Operation) -> Kernel:
    shape = _shape(op.result)
    return lambda even, odd: np.stack([even, odd], -1).reshape(shape)


@computes("vector.deinterleave", many=True)
def deinterleave(code: Code, op: Operation) -> Kernel:
    return lambda vector: [vector[..., 0::2], vector[..., 1::2]]


def _kind(op: Operation) -> str:
    stated = op.attr("kind")
    return vector_kind(stated.body if stated else "add", op.results[0].type.element)


def _reducer(op: Operation) -> Callable[..., Array]:
    """Gives what is left after combining, in order, any initial value and some axes of an array."""
    kind, element = _kind(op), op.result.type.element
    combine, neutral = combiner(kind, element), identity(kind, element)

    def reduce(array: Array, axes: Sequence[int], mask: Array | None, *initial: Any) -> Array:
        terms = array if mask is None else np.where(mask, array, neutral)
        terms = np.moveaxis(terms, list(axes), list(range(len(axes))))
        rows = terms.reshape(-1, *terms.shape[len(axes) :])
        return np.asarray(functools.reduce(combine, rows, *initial))

    return reduce


@translates("vector.reduction", "vector.multi_reduction")
def reduction(code: Code, op: Operation) -> Step:
    axes = op.attr("reduction_dims", range(len(op.operands[0].type.shape)))
    reduce, finish = _reducer(op), _as_result(op)

    def kernel(mask: Array | None, vector: Array, *initial: Any) -> Any:
        return finish(reduce(vector, axes, mask, *initial))

    return masked(code, op, kernel)


@computes("vector.scan", many=True)
def scan(code: Code, op: Operation) -> Kernel:
    """An inclusive scan ignores its initial value, and an exclusive one its last element."""
    combine = combiner(_kind(op), op.results[0].type.element)
    axis, inclusive = op.attr("reduction_dim"), op.attr("inclusive")

    def kernel(vector: Array, initial: Any) -> list[Array]:
        rows = list(np.moveaxis(vector, axis, 0))
        totals = list(accumulate(rows if inclusive else [initial, *rows[:-1]], combine))
        return [np.stack(totals, axis), np.asarray(totals[-1])]

    return kernel


def _multiplier(op: Operation) -> Kernel:
    """Gives the product of the first two operands, in the element type of the result."""
    element, dtype = op.result.type.element, dtype_of(op.result.type)
    multiply = combiner(vector_kind("mul", element), element)
    first, second = (
        reader(value.type.element, True) if value.type.element.width < element.width else np.asarray
        for value in op.operands[:2]
    )
    return lambda left, right: multiply(first(left).astype(dtype), second(right).astype(dtype))


@translates("vector.contract")
def contract(code: Code, op: Operation) -> Step:
    accesses = [access_of(map) for map in op.attr("indexing_maps")]
    reduced = [loop for loop in range(accesses[2].map.dims) if loop not in accesses[2].loops]
    multiply, reduce, finish = _multiplier(op), _reducer(op), _as_result(op)
    combine = combiner(_kind(op), op.result.type.element)

    def kernel(mask: Array | None, left: Array, right: Array, initial: Any) -> Any:
        result = np.array(initial, order="C")
        extents = loop_extents(accesses, (left, right, result))
        views = [
            access.view(x, extents)
            for access, x in zip(accesses, (left, right, result), strict=True)
        ]
        total = reduce(np.broadcast_to(multiply(*views[:2]), extents), reduced, mask)
        views[2][...] = combine(views[2], total.reshape(views[2].shape))
        return finish(result)

    return masked(code, op, kernel)


@translates("vector.outerproduct")
def outer_product(code: Code, op: Operation) -> Step:
    multiply, combine = _multiplier(op), combiner(_kind(op), op.result.type.element)

    def kernel(mask: Array | None, left: Array, right: Any, *initial: Array) -> Any:
        product = multiply(left[:, None] if right.ndim else left, right)
        if not initial:
            return product
        total = combine(initial[0], product)
        return total if mask is None else np.where(mask, total, initial[0])

    return masked(code, op, kernel)
