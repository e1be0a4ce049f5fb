"""A `linalg.generic` that computes each element of its one result apart from the others."""

from collections.abc import Sequence
from typing import TypeVar

from lastuse.ir.affine import Dim
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import linalg

#: The producers through which an element is traced. Beyond them it is read from their tensor.
MAX_DEPTH = 6

Coordinate = TypeVar("Coordinate")


def is_elementwise(op: Operation) -> bool:
    """Its result has the axes of its loops, and its body is plain arithmetic on its inputs."""
    if op.name != linalg.GENERIC or len(op.results) != 1 or op.body.arguments[-1].uses:
        return False
    *inputs, output = op.attr("indexing_maps")
    return (
        output.results == tuple(map(Dim, range(output.dims)))
        and all(isinstance(it, Dim | int) for each in inputs for it in each.results)
        and all(value.type.kind == "tensor" for value in op.operands)
        and all(
            inner.name.startswith(("arith.", "math."))
            or inner.name in ("linalg.index", "linalg.yield")
            for inner in op.body
        )
    )


def input_place(op: Operation, index: int, place: Sequence[Coordinate]) -> list[Coordinate | int]:
    """Where `op` reads its input `index` for the element of its result at `place`."""
    results = op.attr("indexing_maps")[index].results
    return [place[it.index] if isinstance(it, Dim) else it for it in results]


def selection(op: Operation) -> tuple[Value, int, int] | None:
    """If all that `op` does is to choose between two whole inputs: the condition, and those."""
    if not is_elementwise(op):
        return None
    choice, *rest = op.body
    if choice.name != "arith.select" or len(rest) != 1 or rest[0].operands[0] is not choice.result:
        return None
    condition, *sides = choice.operands
    last = len(op.operands) - 1
    is_whole = all(it.owner is op.body and linalg.in_step(op, it.index, last) for it in sides)
    if is_whole and condition not in sides:
        return condition, sides[0].index, sides[1].index
    return None


def varying_axes(op: Operation, scalar: Value, depth: int = MAX_DEPTH) -> set[int]:
    """The axes of `op` along which `scalar`, which its body uses, may change."""
    axes: set[int] = set()
    pending, seen = [scalar], {scalar}
    while pending:
        value = pending.pop()
        if value.owner is op.body:
            axes |= _input_axes(op, value.index, depth)
        elif (producer := value.producer) and producer.block is op.body:
            if producer.name == "linalg.index":
                axes.add(producer.attr("dim"))
            pending += (it for it in producer.operands if it not in seen)
            seen.update(producer.operands)
    return axes


def _input_axes(op: Operation, index: int, depth: int) -> set[int]:
    results = op.attr("indexing_maps")[index].results
    producer, own = op.operands[index].producer, set(range(len(results)))
    if depth and producer and is_elementwise(producer):
        own = varying_axes(producer, producer.body.terminator.operands[0], depth - 1)
    return {results[axis].index for axis in own if isinstance(results[axis], Dim)}
