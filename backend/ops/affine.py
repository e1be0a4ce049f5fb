"""The `affine` dialect."""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from lastuse.backend.combiners import ATOMIC_KINDS, combiner, identity
from lastuse.backend.constants import decode
from lastuse.backend.ops.control import choice, counted, points, sequential_loop
from lastuse.backend.ops.transfer import vector_part
from lastuse.backend.slices import checked_index, mixed
from lastuse.backend.translate import Code, Frame, Kernel, Step, computes, translates
from lastuse.backend.values import Trap
from lastuse.ir.affine import OPERATORS, AffineMap, Binary, Dim, Expression, Sym
from lastuse.ir.core import Operation, Value
from lastuse.ir.types import INDEX


def _expression(
    expression: Expression, dims: Sequence[int], symbols: Sequence[int]
) -> Callable[[Frame], Any]:
    """Gives the value of an expression whose dimensions and symbols are in these slots."""
    if isinstance(expression, Dim | Sym):
        return operator.itemgetter(
            (dims if isinstance(expression, Dim) else symbols)[expression.index]
        )
    if not isinstance(expression, Binary):
        constant = np.int64(expression)
        return lambda frame: constant
    apply, right = OPERATORS[expression.operator], expression.right
    first, second = _expression(expression.left, dims, symbols), _expression(right, dims, symbols)
    if expression.operator in ("+", "*") or (isinstance(right, int) and right):
        return lambda frame: apply(first(frame), second(frame))
    return lambda frame: apply(first(frame), _divisor(second(frame)))


def _divisor(value: Any) -> Any:
    if not np.all(value):
        raise Trap("division by zero")
    return value


def _results(
    code: Code, map: AffineMap, operands: Sequence[Value]
) -> Callable[[Frame], Sequence[Any]]:
    """Gives the results of `map` on `operands`."""
    if all(isinstance(result, Dim) for result in map.results):
        return code.fetch(map.apply(operands))
    slots = [code.slot(operand) for operand in operands]
    parts = [_expression(result, slots, slots[map.dims :]) for result in map.results]
    return lambda frame: [part(frame) for part in parts]


@translates("affine.apply", "affine.min", "affine.max")
def apply(code: Code, op: Operation) -> Step:
    results, out = _results(code, op.attr("map"), op.operands), code.slot(op.result)
    extreme = np.maximum if op.name == "affine.max" else np.minimum

    def step(frame: Frame) -> None:
        frame[out] = functools.reduce(extreme, results(frame))

    return step


@translates("affine.for")
def for_loop(code: Code, op: Operation) -> Step:
    first, second, _ = op.segments()
    lower = _results(code, op.attr("lowerBoundMap"), first)
    upper, stride = _results(code, op.attr("upperBoundMap"), second), op.attr("step")

    def counter(frame: Frame) -> Iterator[Any]:
        return map(np.int64, counted(max(lower(frame)), min(upper(frame)), stride))

    return sequential_loop(code, op, counter)


@translates("affine.if")
def if_else(code: Code, op: Operation) -> Step:
    condition = op.attr("condition")
    expressions = tuple(expression for expression, _ in condition.constraints)
    values = _results(code, AffineMap(condition.dims, condition.symbols, expressions), op.operands)

    def choose(frame: Frame) -> int:
        pairs = zip(values(frame), condition.constraints, strict=True)
        return 0 if all(value == 0 if equal else value >= 0 for value, (_, equal) in pairs) else 1

    return choice(code, op, choose)


def _bounds(code: Code, op: Operation, side: str) -> Callable[[Frame], Iterator[Any]]:
    """Gives the lower or upper bound of each dimension of an `affine.parallel`."""
    lower = op.attr("lowerBoundsMap")
    count = lower.dims + lower.symbols
    operands, tightest = (
        (op.operands[:count], max) if side == "lower" else (op.operands[count:], min)
    )
    results = _results(code, op.attr(f"{side}BoundsMap"), operands)
    sizes = decode(op.attr_text(f"{side}BoundsGroups") or "", INDEX, {}).tolist()
    groups = list(pairwise(accumulate(sizes, initial=0)))

    def bounds(frame: Frame) -> Iterator[Any]:
        values = results(frame)
        return (tightest(values[start:end]) for start, end in groups)

    return bounds


@translates("affine.parallel")
def parallel(code: Code, op: Operation) -> Step:
    lower, upper, strides = _bounds(code, op, "lower"), _bounds(code, op, "upper"), op.attr("steps")
    kinds = [
        (ATOMIC_KINDS[kind], result.type)
        for kind, result in zip(op.attr("reductions"), op.results, strict=True)
    ]
    combiners, initial = [combiner(*kind) for kind in kinds], [identity(*kind) for kind in kinds]
    body, out = code.region(op.regions[0]), code.span(op.results)

    def step(frame: Frame) -> None:
        totals = initial.copy()
        for point in points(list(map(counted, lower(frame), upper(frame), strides))):
            for index, value in enumerate(body(frame, point)):
                totals[index] = combiners[index](totals[index], value)
        frame[out] = totals

    return step


@translates("affine.load", "affine.vector_load")
def load(code: Code, op: Operation) -> Step:
    source, out = code.slot(op.operands[0]), code.slot(op.result)
    indices, type = _results(code, op.attr("map"), op.operands[1:]), op.result.type

    def scalar(frame: Frame) -> None:
        array = frame[source].read()
        frame[out] = array[checked_index(array, indices(frame))]

    def vector(frame: Frame) -> None:
        frame[out] = vector_part(frame[source].read(), indices(frame), type.shape).copy()

    return scalar if op.name == "affine.load" else vector


@translates("affine.store", "affine.vector_store")
def store(code: Code, op: Operation) -> Step:
    value, target = map(code.slot, op.operands[:2])
    indices, type = _results(code, op.attr("map"), op.operands[2:]), op.operands[0].type

    def scalar(frame: Frame) -> None:
        array = frame[target].write()
        array[checked_index(array, indices(frame))] = frame[value]

    def vector(frame: Frame) -> None:
        vector_part(frame[target].write(), indices(frame), type.shape)[...] = frame[value]

    return scalar if op.name == "affine.store" else vector


def _inner_basis(op: Operation, count: int) -> Callable[[Sequence[Any]], list[Any]]:
    """Gives the extents of all but the outermost of `count` indices, from the dynamic ones."""
    static = mixed(op.attr("static_basis"))

    def basis(dynamic: Sequence[Any]) -> list[Any]:
        given = iter(dynamic)
        return [next(given) if extent is None else extent for extent in static][
            len(static) - count + 1 :
        ]

    return basis


@computes("affine.delinearize_index", many=True)
def delinearize(code: Code, op: Operation) -> Kernel:
    basis = _inner_basis(op, len(op.results))

    def kernel(index: Any, *dynamic: Any) -> list[Any]:
        digits = []
        for extent in reversed(basis(dynamic)):
            index, digit = divmod(index, _divisor(extent))
            digits.append(digit)
        return [index, *reversed(digits)]

    return kernel


@computes("affine.linearize_index")
def linearize(code: Code, op: Operation) -> Kernel:
    count = op.attr("operandSegmentSizes")[0]
    basis = _inner_basis(op, count)

    def kernel(*operands: Any) -> Any:
        index = operands[0]
        for digit, extent in zip(operands[1:count], basis(operands[count:]), strict=True):
            index = index * extent + digit
        return index

    return kernel
