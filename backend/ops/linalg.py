"""The `linalg` dialect, on tensors and on memrefs: where each op reads and writes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.linalg.access import access_of, loop_extents
from lastuse.backend.linalg.forwarding import is_forwarded
from lastuse.backend.linalg.maps import STRUCTURED_OPS, indexing_maps, output_count
from lastuse.backend.linalg.nest import Nest
from lastuse.backend.ops.dispatch import final_place
from lastuse.backend.overlap import coincide, overlaps
from lastuse.backend.translate import Code, Frame, Step, translates
from lastuse.backend.values import Array, MemRef, Trap, contents, splat, writable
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
    is_read_across = _is_read_across(result)

    def fresh(frame: Frame, initial: Array) -> Array:
        if place is not None and (found := place(frame)).shape == initial.shape:
            return found
        heap.moved(initial.nbytes, is_copy=True)
        if is_read_across:
            return heap.empty(initial.shape[::-1], initial.dtype).T
        return heap.empty(initial.shape, initial.dtype)

    return fresh


def _is_read_across(result: Value) -> bool:
    """Whether `result` is a matrix product that its one reader takes transposed.

    BLAS gives either layout at the same cost, and crossing layouts later costs a slow pass.
    """
    if len(result.uses) != 1 or not result.producer or result.producer.name != "linalg.matmul":
        return False
    ((user, index),) = result.uses
    if user.name != "linalg.generic" or index >= len(user.operands) - output_count(user):
        return False
    maps = indexing_maps(user)
    return maps[index].is_permutation and maps[index].results == maps[-1].results[::-1]


@translates(*STRUCTURED_OPS)
def structured(code: Code, op: Operation) -> Step:
    if op.name == "linalg.fill" and op.operands[0].type is op.operands[1].type.element:
        return _fill(code, op)
    if is_forwarded(op):
        return _transposed_view(code, op)
    nest, fetch, out = Nest(code, op), code.fetch(op.operands), code.span(op.results)
    outputs, written = op.operands[nest.inputs :], nest.accesses[nest.inputs :]
    results = iter(op.results)
    makers = [
        target_maker(code, value, next(results) if value.type.kind == "tensor" else None)
        for value in outputs
    ]
    returned = [index for index, value in enumerate(outputs) if value.type.kind == "tensor"]
    in_place = any(_writes_in_place(code, value) for value in outputs)
    buffers = _captured_buffers(op) if in_place else []
    captured, check_overlap = code.fetch(buffers), _overlap_check(nest, op) if in_place else None

    def step(frame: Frame) -> None:
        operands = list(map(contents, fetch(frame)))
        extents, initial = loop_extents(nest.accesses, operands), operands[nest.inputs :]
        targets = [make(frame, array) for make, array in zip(makers, initial, strict=True)]
        runs = 0 not in extents
        for access, target, array in zip(written, targets, initial, strict=True):
            if target is not array and not (runs and access.is_exhaustive):
                target[...] = array
        if runs:
            if check_overlap:
                check_overlap(operands, extents)
            # A body that looks into its own output must see it change.
            in_order = bool(buffers) and any(
                overlaps(contents(x), t) for x in captured(frame) for t in targets
            )
            nest.run(frame, operands, targets, extents, in_order=in_order)
        frame[out] = [targets[index] for index in returned]

    return step


def _fill(code: Code, op: Operation) -> Step:
    heap = code.heap

    def in_place(value: Any, buffer: Any) -> Array | None:
        array = writable(contents(buffer))
        array[...] = value
        return array if op.results else None

    def as_value(value: Any, tensor: Array) -> Array:
        """It needs no memory of its own."""
        heap.moved(tensor.nbytes, is_copy=True)
        return heap.adopt(splat(value, tensor.shape))

    return code.apply(op, in_place if _writes_in_place(code, op.operands[1]) else as_value)


def _transposed_view(code: Code, op: Operation) -> Step:
    source, target = map(code.slot, op.operands)
    maps = indexing_maps(op)
    accesses = list(map(access_of, maps))
    order = [maps[0].results.index(loop) for loop in maps[1].results]

    def step(frame: Frame) -> None:
        array, buffer = frame[source].read(), frame[target]
        loop_extents(accesses, (array, buffer.read()))
        frame[target] = MemRef(array.transpose(order), buffer.allocation)

    return step


def _captured_buffers(op: Operation) -> list[Value]:
    """The buffers from outside that the body of `op` reads elements of."""
    reads = (inner for inner in op.body if inner.name in ("tensor.extract", "memref.load"))
    return [read.operands[0] for read in reads if read.operands[0].block is not op.body]


def _overlap_check(nest: Nest, op: Operation) -> Callable[[Sequence[Any], Sequence[int]], None]:
    def is_in_step(other: int, output: int) -> bool:
        same = op.operands[other] is op.operands[output]
        access = nest.accesses[other]
        return same and access is nest.accesses[output] and access.is_linear and not nest.reduced

    pairs = [
        (other, output)
        for output in range(nest.inputs, len(op.operands))
        for other in range(output)
        if op.operands[other].type.is_shaped
        and (other >= nest.inputs or nest.reads[other])
        and not is_in_step(other, output)
    ]

    def check(operands: Sequence[Any], extents: Sequence[int]) -> None:
        for other, output in pairs:
            if not overlaps(operands[other], operands[output]):
                continue
            read, written = (nest.accesses[i].view(operands[i], extents) for i in (other, output))
            repeats = any(extents[loop] > 1 for loop in nest.reduced)
            is_view = nest.accesses[other].is_linear
            if not is_view or (
                overlaps(read, written) and (repeats or not coincide(read, written))
            ):
                raise Trap(_OVERLAP.format(other))

    return check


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
