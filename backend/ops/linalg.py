"""The `linalg` dialect, on tensors and on memrefs: where each op reads and writes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.linalg.access import loop_extents
from lastuse.backend.linalg.maps import STRUCTURED_OPS
from lastuse.backend.linalg.nest import Nest
from lastuse.backend.ops.dispatch import final_place
from lastuse.backend.overlap import coincide, overlaps
from lastuse.backend.translate import Code, Frame, Step, translates
from lastuse.backend.values import Array, Trap, contents, splat, writable
from lastuse.ir.core import Operation, Value

_OVERLAP = "operand {} overlaps the output that is written in place, other than element for element"


def _writes_in_place(code: Code, output: Value) -> bool:
    return output.type.kind == "memref" or code.overwrites_tensors


def target_maker(
    code: Code, output: Value, result: Value | None
) -> Callable[[Frame, Array], Array]:
    """Gives the array for an output. If that is new, the caller must write all of it."""
    if _writes_in_place(code, output) or result is None:
        return lambda frame, initial: writable(initial)
    heap, place = code.heap, final_place(code, result)

    def fresh(frame: Frame, initial: Array) -> Array:
        if place is not None and (found := place(frame)).shape == initial.shape:
            return found
        heap.moved(initial.nbytes, is_copy=True)
        return heap.empty(initial.shape, initial.dtype)

    return fresh


@translates(*STRUCTURED_OPS)
def structured(code: Code, op: Operation) -> Step:
    if op.name == "linalg.fill" and op.results and not code.overwrites_tensors:
        fill = _fill_value(code, op)
        if fill is not None:
            return fill
    nest, fetch, out = Nest(code, op), code.fetch(op.operands), code.span(op.results)
    outputs, written = op.operands[nest.inputs :], nest.accesses[nest.inputs :]
    results = iter(op.results)
    makers = [
        target_maker(code, value, next(results) if value.type.kind == "tensor" else None)
        for value in outputs
    ]
    returned = [index for index, value in enumerate(outputs) if value.type.kind == "tensor"]
    in_place = any(_writes_in_place(code, value) for value in outputs)
    captured = code.fetch(_captured_buffers(op) if in_place else [])

    def step(frame: Frame) -> None:
        operands = [contents(operand) for operand in fetch(frame)]
        extents, initial = loop_extents(nest.accesses, operands), operands[nest.inputs :]
        targets = [make(frame, array) for make, array in zip(makers, initial, strict=True)]
        runs = 0 not in extents
        for access, target, array in zip(written, targets, initial, strict=True):
            if target is not array and not (runs and access.is_exhaustive):
                target[...] = array
        if runs:
            if in_place:
                _check_overlap(nest, operands, extents)
            # A body that looks into its own output must see it change.
            in_order = any(overlaps(contents(x), t) for x in captured(frame) for t in targets)
            nest.run(frame, operands, targets, extents, in_order=in_order)
        frame[out] = [targets[index] for index in returned]

    return step


def _fill_value(code: Code, op: Operation) -> Step | None:
    """A filled tensor that is a value needs no memory of its own."""
    if op.operands[0].type is not op.result.type.element:
        return None
    heap = code.heap

    def fill(value: Any, tensor: Array) -> Array:
        heap.moved(tensor.nbytes, is_copy=True)
        return heap.adopt(splat(value, tensor.shape))

    return code.apply(op, fill)


def _captured_buffers(op: Operation) -> list[Value]:
    """The buffers from outside that the body of `op` reads elements of."""
    reads = (inner for inner in op.body if inner.name in ("tensor.extract", "memref.load"))
    return [read.operands[0] for read in reads if read.operands[0].block is not op.body]


def _check_overlap(nest: Nest, operands: Sequence[Any], extents: Sequence[int]) -> None:
    for output in range(nest.inputs, len(operands)):
        for other, array in enumerate(operands[:output]):
            is_used = other >= nest.inputs or nest.reads[other]
            if not (
                is_used and isinstance(array, np.ndarray) and overlaps(array, operands[output])
            ):
                continue
            read, written = (nest.accesses[i].view(operands[i], extents) for i in (other, output))
            repeats = any(extents[loop] > 1 for loop in nest.reduced)
            is_view = nest.accesses[other].is_linear
            if not is_view or (
                overlaps(read, written) and (repeats or not coincide(read, written))
            ):
                raise Trap(_OVERLAP.format(other))


@translates("linalg.index")
def loop_index(code: Code, op: Operation) -> Step:
    nest = next(outer for outer in op.ancestors() if outer.name in STRUCTURED_OPS)
    indices, loop, out = code.spare_slot(nest), op.attr("dim"), code.slot(op.result)

    def step(frame: Frame) -> None:
        frame[out] = frame[indices][loop]

    return step


@translates("linalg.softmax")
def softmax(code: Code, op: Operation) -> Step:
    fetch, out, axis = code.fetch(op.operands), code.span(op.results), op.attr("dimension")
    make = target_maker(code, op.operands[1], op.result if op.results else None)

    def step(frame: Frame) -> None:
        source, initial = map(contents, fetch(frame))
        target = make(frame, initial)
        if overlaps(source, target) and not coincide(source, target):
            raise Trap(_OVERLAP.format(0))
        if source.size:
            np.exp(source - source.max(axis, keepdims=True), out=target)
            target /= target.sum(axis, keepdims=True)
        frame[out] = [target] * len(op.results)

    return step
