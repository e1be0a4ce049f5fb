"""Dispatches of stream executables, and the ops by which device code reaches its bindings."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.bindings import Binding, EncodedBinding, Port
from lastuse.backend.machine import Machine
from lastuse.backend.ops.stream import allocator, destination
from lastuse.backend.overlap import overlaps
from lastuse.backend.slices import byte_range, slicer, typed
from lastuse.backend.storage import storage_of
from lastuse.backend.translate import Code, Frame, Kernel, call, computes
from lastuse.backend.values import (
    Allocation,
    Array,
    MemRef,
    Trap,
    as_bytes,
    dtype_of,
    frozen,
    resolve_shape,
)
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import func, stream

_LOADS = ("iree_tensor_ext.dispatch.tensor.load", "flow.dispatch.tensor.load")
_STORES = ("iree_tensor_ext.dispatch.tensor.store", "flow.dispatch.tensor.store")
_WORKGROUP_QUERIES = tuple(
    f"{dialect}.dispatch.workgroup.{name}"
    for dialect in ("flow", "stream")
    for name in ("id", "count")
)

#: Takes a workload, and gives the number of workgroups along each axis.
Counts = Callable[[list[Any]], Sequence[Any]]


def workgroups(machine: Machine, code_op: Operation) -> Callable[[Counts, list[Any]], Any]:
    """Gives an iterator that enters each workgroup. Code that never asks for one runs once."""
    if not any(op.name in _WORKGROUP_QUERIES for op in code_op.walk()):
        return lambda counts, workload: (None,)

    def each(counts: Counts, workload: list[Any]) -> Any:
        x, y, z = machine.workgroup_count = (*map(int, counts(workload)), 1, 1, 1)[:3]
        for number in range(x * y * z):
            machine.workgroup_id = (number % x, number // x % y, number // (x * y))
            yield None

    return each


def entry_point(machine: Machine, op: Operation) -> tuple[Operation, Operation]:
    """The export that a dispatch names, and the function behind it."""
    export = machine.resolve(op, op.attr("entry_points")[0])
    name = export.attr("function_ref").path[-1]
    modules = (inner for inner in export.block if inner.name == "builtin.module")
    function = next((machine.symbols.members(inner).get(name) for inner in modules), None)
    if function is None:
        raise Trap(f"the code of @{name} is not in the module")
    return export, function


def launcher(machine: Machine, op: Operation) -> Callable[[Sequence[Any], list[Any]], None]:
    """Runs the entry point of a dispatch on a workload and arguments."""
    export, function = entry_point(machine, op)
    each = workgroups(machine, function.block.parent_op)

    def counts(workload: list[Any]) -> Sequence[Any]:
        return call(machine, export, workload) if func.has_body(export) else workload

    def launch(workload: Sequence[Any], arguments: list[Any]) -> None:
        for _ in each(counts, list(workload)):
            call(machine, function, arguments.copy())

    return launch


@computes(*_WORKGROUP_QUERIES)
def workgroup_query(code: Code, op: Operation) -> Kernel:
    machine, axis = code.machine, op.attr("dimension")
    if op.name.endswith("id"):
        return lambda: np.int64(machine.workgroup_id[axis])
    return lambda: np.int64(machine.workgroup_count[axis])


@computes(
    "flow.dispatch.workgroup_count_from_slice",
    "iree_tensor_ext.dispatch.workgroup_count_from_dag_root",
    "iree_tensor_ext.dispatch.workgroup_count_from_slice",
)
def undecided_count(code: Code, op: Operation) -> Kernel:
    raise Trap("the code asks for its workgroup, but IREE has yet to choose how many there are")


@computes("stream.async.dispatch", many=True)
def dispatch(code: Code, op: Operation) -> Kernel:
    launch, allocate, prepare = launcher(code.machine, op), allocator(code, op), destination(code)
    sizes = op.attr("operandSegmentSizes")
    first, count = sizes[0], sizes[1]
    resources = [binding.operand - first for binding in stream.bindings(op)]
    offsets, lengths = sum(sizes[:3]), sum(sizes[:5])
    ties = {result: operand - first for result, operand in stream.ties(op).items()}
    result_sizes = slice(len(op.operands) - sizes[-1], None)
    buffers = {index: _uncast(op.operands[first + index]) for index in ties.values()}
    # Results that are tied to separate ranges of one value are writes to one buffer.
    twins = {i: {j for j in buffers if buffers[j] is buffers[i]} for i in buffers}

    def kernel(*operands: Any) -> list[Array]:
        arguments = list(operands[first : first + count])
        spans = {
            index: (operands[offsets + at], operands[offsets + at] + operands[lengths + at])
            for at, index in enumerate(resources)
        }
        written: dict[int, Array] = {}
        for index in dict.fromkeys(ties.values()):
            others = twins[index] & written.keys()
            is_joint = others and all(_are_apart(spans[index], spans[each]) for each in others)
            written[index] = written[min(others)] if is_joint else prepare(arguments[index])
        for index, span in spans.items():
            whole = written[index] if index in written else frozen(arguments[index])
            arguments[index] = Port(byte_range(whole, *span))
        for index in written:
            for other in resources:
                if other != index and overlaps(arguments[index].array, arguments[other].array):
                    raise Trap(f"operand {index} is overwritten, but overlaps operand {other}")
        results = []
        for result, size in enumerate(operands[result_sizes]):
            results.append(written[ties[result]] if result in ties else allocate(size))
            if result not in ties:
                arguments.append(Port(results[-1], blank=True))
        launch(operands[:first], arguments)
        for port in arguments[count:]:
            port.settle()
        return results

    return kernel


def _uncast(value: Value) -> Value:
    while value.producer and value.producer.name == stream.CAST:
        value = value.producer.operands[0]
    return value


def _are_apart(first: tuple[Any, Any], second: tuple[Any, Any]) -> bool:
    return bool(first[1] <= second[0] or second[1] <= first[0])


@computes("stream.binding.subspan")
def subspan(code: Code, op: Operation) -> Kernel:
    type = op.result.type
    dtype, storage = dtype_of(type), storage_of(type)
    if storage and type.kind == "memref":
        raise Trap(f"a binding of packed or widened elements cannot be seen as a {type}")

    def kernel(port: Port, offset: Any, *extents: Any) -> Binding | EncodedBinding | MemRef:
        shape = resolve_shape(type.shape, extents)
        if storage:
            data = byte_range(port.array, offset, offset + storage.size(shape))
            return EncodedBinding(Binding(port, data, type.parameters[0]), storage, shape)
        array = typed(port.array, offset, shape, dtype)
        if type.kind == "memref":
            return MemRef(array, Allocation(as_bytes(port.settle()), "a binding"))
        return Binding(port, array, type.parameters[0])

    return kernel


@computes(*_LOADS)
def load(code: Code, op: Operation) -> Kernel:
    view = slicer(op, op.result.type)

    def kernel(*operands: Any) -> Array:
        part = view(operands[0].read(), operands)
        # A tensor is a value, which a later store to the binding must not change.
        return part.copy() if part.flags.writeable else part

    return kernel


@computes(*_STORES)
def store(code: Code, op: Operation) -> Kernel:
    view = slicer(op, op.operands[0].type)
    return lambda *operands: operands[1].store(operands[0], lambda array: view(array, operands))


def _store_target(op: Operation) -> Callable[[Sequence[Any]], Array]:
    view = slicer(op, op.operands[0].type)

    def target(operands: Sequence[Any]) -> Array:
        binding: Binding = operands[1]
        return binding.prepare_write(view(binding.array, operands))

    return target


def final_place(code: Code, result: Value) -> Callable[[Frame], Array] | None:
    """If all that happens to `result` is an immediate store, gives the memory to compute it in."""
    if len(result.uses) != 1 or result.producer is None:
        return None
    user, following = next(iter(result.uses))[0], result.producer.next
    while following is not None and following is not user and following.name in _STORES:
        if following.operands[1] in user.operands:
            return None
        following = following.next
    if following is not user or user.name not in _STORES:
        return None
    if user.operands[1].type.parameters == ("readonly",) or storage_of(user.operands[1].type):
        return None
    target, fetch = _store_target(user), code.fetch(user.operands)
    return lambda frame: target(fetch(frame))
