"""The `stream` dialect in its async phase. A resource is an array of bytes."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from lastuse.backend.overlap import coincide, copy_into
from lastuse.backend.slices import byte_range, typed
from lastuse.backend.storage import byte_size, from_bytes, to_bytes
from lastuse.backend.translate import Code, Frame, Kernel, Step, computes, translates
from lastuse.backend.values import (
    BYTE,
    Array,
    BufferView,
    Handle,
    Trap,
    as_bytes,
    dtype_of,
    frozen,
    poison,
    resolve_shape,
    writable,
)
from lastuse.ir.core import Operation
from lastuse.ir.dialects import stream
from lastuse.ir.types import parse_type


def destination(code: Code) -> Callable[[Array], Array]:
    """Gives the bytes that a write to a resource goes to: its own, or a copy."""
    heap = code.heap
    if code.machine.overwrite_resources:
        return writable
    return lambda target: heap.place(heap.duplicate(target), heap.device_of(target))


def device_named(affinity: str | None) -> str | None:
    """The device of an affinity, whatever queue it names."""
    found = re.search(r'@(?:"[^"]*"|[\w$.-]+)', affinity or "")
    return found[0] if found else affinity


def allocator(code: Code, op: Operation) -> Callable[[Any], Array]:
    """Gives a new resource on the device of `op`, of which the caller must write every byte."""
    heap, device = code.heap, device_named(stream.inherited_affinity(op))
    return lambda size: heap.place(heap.empty(resolve_shape((None,), (size,)), BYTE), device)


def _fill(target: Array, pattern: Any) -> Array:
    """The last repetition of the pattern may be cut short."""
    whole = len(target) - len(target) % pattern.itemsize
    target[:whole].view(pattern.dtype).fill(pattern)
    if whole < len(target):
        target[whole:] = as_bytes(pattern)[: len(target) - whole]
    return target


@computes("stream.async.alloca")
def alloca(code: Code, op: Operation) -> Kernel:
    allocate = allocator(code, op)
    return lambda size: _fill(allocate(size), poison(BYTE))


@computes("stream.async.splat")
def splat(code: Code, op: Operation) -> Kernel:
    allocate = allocator(code, op)
    return lambda *operands: _fill(allocate(operands[-1]), operands[-2])


@translates("stream.async.constant")
def constant(code: Code, op: Operation) -> Step:
    text = op.attr_text("value") or ""
    array = code.machine.constant(text, op.result.type)
    code.heap.require(array.nbytes)
    _, is_tensor, type = text.rpartition(" : tensor<")
    data = frozen(to_bytes(array, parse_type(f"tensor<{type}")) if is_tensor else as_bytes(array))
    code.heap.place(data, device_named(stream.inherited_affinity(op)))
    allocate = allocator(code, op)

    def kernel(*operands: Any) -> Array:
        padding = operands[-1] - len(data)
        if padding < 0:
            raise Trap(f"the value takes {len(data)} bytes, but {operands[-1]} are stated")
        padded = frozen(np.pad(data, (0, padding))) if padding else data
        if stream.lifetime(op.result) != "variable":
            return padded
        # IREE uploads the first contents of a variable into storage of its own.
        own = allocate(len(padded))
        own[...] = padded
        return own

    return code.apply(op, kernel)


@computes(stream.CLONE, stream.SLICE)
def clone(code: Code, op: Operation) -> Kernel:
    heap, device = code.heap, device_named(stream.own_affinity(op))

    def kernel(source: Array, size: Any, *rest: Any) -> Array:
        part = byte_range(source, *(rest[:2] if op.name == stream.SLICE else (0, size)))
        return heap.place(heap.duplicate(part), device or heap.device_of(source))

    return kernel


@computes(stream.TRANSFER)
def transfer(code: Code, op: Operation) -> Kernel:
    heap = code.heap
    origin, goal = (device_named(op.attr_text(f"{end}_affinity")) for end in ("source", "target"))
    staged = "staging" in (stream.lifetime(op.operands[0]), stream.lifetime(op.result))

    def kernel(source: Array, size: Any, result_size: Any) -> Array:
        device = origin or heap.device_of(source)
        crosses = staged or bool(device and goal and device != goal)
        return heap.place(
            heap.duplicate(byte_range(source, 0, size), is_copy=not crosses), goal or device
        )

    return kernel


@computes("stream.async.fill")
def fill(code: Code, op: Operation) -> Kernel:
    prepare = destination(code)

    def kernel(resource: Array, size: Any, start: Any, end: Any, length: Any, value: Any) -> Array:
        target = prepare(resource)
        _fill(byte_range(target, start, start + length), value)
        return target

    return kernel


@translates(stream.UPDATE, "stream.async.copy")
def update(code: Code, op: Operation) -> Step:
    """By value too, the caller finds a result in the storage that it has named for it."""
    write = code.apply(op, _mover(code, op))
    is_whole = op.name == stream.UPDATE and stream.same_size(op.operands[1], op.operands[-1])
    imported = stream.consuming_import(op.operands[0]) if is_whole else None
    if imported is None or code.machine.overwrite_resources:
        return write
    handle, result = code.spare_slot(imported), code.slot(op.result)

    def step(frame: Frame) -> None:
        write(frame)
        view, delivered = frame[handle], frame[result]
        # What was imported before is a value, and keeps the old contents.
        view.array = np.array(view.array, order="C")
        as_bytes(view.array)[: len(delivered)] = delivered

    return step


def _mover(code: Code, op: Operation) -> Kernel:
    prepare, heap = destination(code), code.heap

    def kernel(
        resource: Array, size: Any, start: Any, end: Any, source: Array, *rest: Any
    ) -> Array:
        # Both ops end with the number of bytes.
        offset, length = 0 if op.name == stream.UPDATE else rest[1], rest[-1]
        part, target = byte_range(source, offset, offset + length), prepare(resource)
        copy_into(byte_range(target, start, start + length), part)
        heap.moved(part.nbytes)
        return target

    return kernel


@computes("stream.async.load", "stream.resource.load")
def load(code: Code, op: Operation) -> Kernel:
    type = op.result.type
    dtype, shape = dtype_of(type), resolve_shape(type.shape, ())
    return lambda source, size, offset: typed(source, offset, shape, dtype).copy()[()]


@computes("stream.async.store")
def store(code: Code, op: Operation) -> Kernel:
    prepare = destination(code)

    def kernel(resource: Array, size: Any, offset: Any, value: Any) -> Array:
        target = prepare(resource)
        typed(target, offset, value.shape, value.dtype)[...] = value
        return target

    return kernel


@computes(stream.CAST, "stream.async.barrier")
def alias(code: Code, op: Operation) -> Kernel:
    return lambda source, *sizes: source


@computes(stream.SUBVIEW)
def subview(code: Code, op: Operation) -> Kernel:
    return lambda source, size, offset, length: byte_range(source, offset, offset + length)


@computes("stream.resource.size")
def resource_size(code: Code, op: Operation) -> Kernel:
    return lambda resource: np.int64(len(resource))


@computes("stream.tensor.sizeof")
def tensor_size(code: Code, op: Operation) -> Kernel:
    type = op.attr("encoding")
    return lambda *extents: np.int64(byte_size(type, resolve_shape(type.shape, extents)))


@translates("stream.tensor.import")
def tensor_import(code: Code, op: Operation) -> Step:
    heap, device = code.heap, device_named(stream.inherited_affinity(op))

    def kernel(view: BufferView, *sizes: Any) -> Array:
        return heap.place(
            byte_range(to_bytes(view.array, op.attr("result_encoding")), 0, sizes[-1]), device
        )

    look = code.apply(op, kernel)
    if not op.attr("consume"):
        return look
    given, kept = code.slot(op.operands[0]), code.spare_slot(op)

    def consume(frame: Frame) -> None:
        frame[kept] = frame[given]
        frame[kept].consumed = True
        look(frame)

    return consume


@computes("stream.tensor.export")
def tensor_export(code: Code, op: Operation) -> Kernel:
    type = op.attr("source_encoding")
    return lambda source, *sizes: BufferView(
        from_bytes(source, 0, resolve_shape(type.shape, sizes), type)
    )


@computes("stream.timepoint.barrier", "stream.resource.transients", many=True)
def timepoint_barrier(code: Code, op: Operation) -> Kernel:
    return lambda resource, *rest: (resource, Handle())


@translates(*stream.REGIONS)
def execute(code: Code, op: Operation) -> Step:
    """The region runs at once. A tied result ends up in the bytes of its operand."""
    captures = op.segments()[0]
    body, take, out = code.region(op.regions[0]), code.take(op, captures), code.span(op.results)
    count = len(op.results) - (op.name == "stream.async.execute")
    timepoints = [Handle()] * (len(op.results) - count)
    ties = stream.ties(op) if code.machine.overwrite_resources else {}

    def step(frame: Frame) -> None:
        arguments = take(frame)
        targets = {result: arguments[operand] for result, operand in ties.items()}
        results = body(frame, arguments)[:count]
        for index, target in targets.items():
            if not coincide(target, results[index]):
                copy_into(target, results[index])
                results[index] = target
        frame[out] = results + timepoints

    return step
