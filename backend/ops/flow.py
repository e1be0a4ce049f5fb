"""The `flow` dialect, and the `hal.tensor` ops around it.

No pass places copies at this level, so these ops have value semantics in every mode.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.bindings import Binding, Port
from lastuse.backend.ops.dispatch import entry_point, launcher, workgroups
from lastuse.backend.slices import checked_index, reshaped, typed, window
from lastuse.backend.storage import reinterpreted
from lastuse.backend.translate import Body, Code, Frame, Kernel, Step, computes, translates
from lastuse.backend.values import Array, BufferView, as_bytes, dtype_of, frozen, resolve_shape
from lastuse.ir.core import Operation, Region, Value

#: Runs device code on a workload and the arguments of that code.
Launch = Callable[[Frame, Sequence[Any], list[Any]], None]


def _device_region(code: Code, region: Region) -> Body:
    before, code.on_device = code.on_device, True
    body = code.region(region)
    code.on_device = before
    return body


def _dispatch(code: Code, op: Operation, parameters: Sequence[Value], launch: Launch) -> Step:
    """The device code takes the arguments, and then the results that are not tied."""
    workload, operands, _, extents = map(code.fetch, op.segments())
    heap, out = code.heap, code.span(op.results)
    tied = op.attr("tied_operands") or (-1,) * len(op.results)
    types = [result.type for result in op.results]

    def step(frame: Frame) -> None:
        values, dynamic = operands(frame), iter(extents(frame))
        ports = [
            Port(frozen(v)) if p.type.kind == "binding" else v
            for v, p in zip(values, parameters, strict=False)
        ]
        written = []
        for type, operand in zip(types, tied, strict=True):
            shape = resolve_shape(type.shape, dynamic)
            if operand < 0:
                ports.append(Port(heap.empty(shape, dtype_of(type)), blank=True))
            else:
                ports[operand] = Port(heap.duplicate(values[operand]))
            written.append((ports[operand], shape, dtype_of(type)))
        arguments = [
            Binding(port, port.array, value.type.parameters[0]) if isinstance(port, Port) else port
            for port, value in zip(ports, parameters, strict=True)
        ]
        launch(frame, workload(frame), arguments)
        frame[out] = [
            typed(as_bytes(port.settle()), 0, shape, dtype) for port, shape, dtype in written
        ]

    return step


@translates("flow.dispatch.workgroups")
def dispatch_workgroups(code: Code, op: Operation) -> Step:
    body, count = (_device_region(code, region) for region in op.regions)
    each, has_count = workgroups(code.machine, op), bool(op.regions[1].blocks)

    def launch(frame: Frame, workload: Sequence[Any], arguments: list[Any]) -> None:
        for _ in each(lambda sizes: count(frame, sizes) if has_count else sizes, list(workload)):
            body(frame, arguments.copy())

    return _dispatch(code, op, op.body.arguments, launch)


@translates("flow.dispatch")
def dispatch(code: Code, op: Operation) -> Step:
    launch, parameters = launcher(code.machine, op), entry_point(code.machine, op)[1].body.arguments
    return _dispatch(code, op, parameters, lambda frame, *given: launch(*given))


@translates("flow.dispatch.region")
def dispatch_region(code: Code, op: Operation) -> Step:
    body, out, heap = _device_region(code, op.regions[0]), code.span(op.results), code.heap

    def step(frame: Frame) -> None:
        results = body(frame, [])
        for index, value in enumerate(results):
            if isinstance(value, np.ndarray):
                results[index] = heap.empty(value.shape, value.dtype)
                results[index][...] = value
        frame[out] = results

    return step


def _result_shape(op: Operation) -> Callable[[Sequence[Any]], tuple[int, ...]]:
    """For an op whose last operands are the dynamic extents of its result."""
    shape = op.result.type.shape
    first = len(op.operands) - shape.count(None)
    return lambda operands: resolve_shape(shape, operands[first:])


@computes("flow.tensor.reshape")
def reshape(code: Code, op: Operation) -> Kernel:
    shape = _result_shape(op)
    return lambda *operands: reshaped(operands[0], shape(operands))


@computes("flow.tensor.bitcast", "iree_tensor_ext.bitcast")
def bitcast(code: Code, op: Operation) -> Kernel:
    shape, source, result = _result_shape(op), op.operands[0].type, op.result.type
    return lambda *operands: reinterpreted(operands[0], source, shape(operands), result)


@computes("flow.tensor.encode", "iree_encoding.set_encoding", "iree_encoding.unset_encoding")
def encode(code: Code, op: Operation) -> Kernel:
    """An encoding changes only how a tensor is stored."""
    return lambda tensor, *extents: tensor


@computes("flow.tensor.clone", "flow.tensor.transfer")
def clone(code: Code, op: Operation) -> Kernel:
    heap, is_copy = code.heap, op.name == "flow.tensor.clone"
    return lambda tensor, *extents: heap.duplicate(tensor, is_copy=is_copy)


@computes("flow.tensor.load")
def load(code: Code, op: Operation) -> Kernel:
    first = len(op.operands) - len(op.operands[0].type.shape)
    return lambda *operands: operands[0][checked_index(operands[0], operands[first:])]


@computes("flow.tensor.store")
def store(code: Code, op: Operation) -> Kernel:
    heap, first = code.heap, len(op.operands) - len(op.result.type.shape)

    def kernel(*operands: Any) -> Array:
        target = heap.duplicate(operands[1])
        target[checked_index(target, operands[first:])] = operands[0]
        return target

    return kernel


@computes("flow.tensor.slice")
def tensor_slice(code: Code, op: Operation) -> Kernel:
    heap, (_, extents, rank, *_) = code.heap, op.attr("operandSegmentSizes")

    def kernel(source: Array, *operands: Any) -> Array:
        given = list(map(int, operands[extents:]))
        return heap.duplicate(window(source, given[:rank], given[rank : 2 * rank], (1,) * rank))

    return kernel


@computes("flow.tensor.update")
def update(code: Code, op: Operation) -> Kernel:
    heap, (_, extents, rank, *_) = code.heap, op.attr("operandSegmentSizes")

    def kernel(tensor: Array, *operands: Any) -> Array:
        *offsets, part = operands[extents : extents + rank + 1]
        target = heap.duplicate(tensor)
        window(target, list(map(int, offsets)), part.shape, (1,) * rank)[...] = part
        heap.moved(part.nbytes)
        return target

    return kernel


@computes("hal.tensor.import")
def tensor_import(code: Code, op: Operation) -> Kernel:
    shape, dtype = op.result.type.shape, dtype_of(op.result.type)
    has_offset = op.attr("operandSegmentSizes")[3:] == (1,)

    def kernel(view: BufferView, *operands: Any) -> Array:
        view.consumed |= bool(op.attr("consume"))
        offset = operands[-1] if has_offset else 0
        return typed(as_bytes(view.array), offset, resolve_shape(shape, operands), dtype)

    return kernel


@computes("hal.tensor.export")
def tensor_export(code: Code, op: Operation) -> Kernel:
    type = op.attr("source_encoding")
    return lambda tensor, *extents: BufferView(
        typed(as_bytes(tensor), 0, resolve_shape(type.shape, extents), dtype_of(type))
    )


@computes("hal.tensor.alias")
def tensor_alias(code: Code, op: Operation) -> Kernel:
    storage = 1 + op.result.type.shape.count(None)

    def kernel(*operands: Any) -> Array:
        tensor: Array = operands[0]
        # What was imported from the storage before is a value, and keeps the old contents.
        view = operands[storage]
        view.array, view.consumed = np.array(view.array, order="C"), True
        typed(as_bytes(view.array), 0, tensor.shape, tensor.dtype)[...] = tensor
        return tensor

    return kernel
