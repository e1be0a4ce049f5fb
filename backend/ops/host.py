"""Globals, and the other ops of `util` and `hal` that run on the host."""

from typing import Any

import numpy as np

import lastuse.backend.ops.destinations  # noqa: F401 (registers its translators)
from lastuse.backend.machine import Machine
from lastuse.backend.slices import extent_of
from lastuse.backend.translate import Code, Kernel, computes, translates
from lastuse.backend.values import (
    BufferView,
    Handle,
    Trap,
    dtype_of,
    frozen,
    poison,
    resolve_shape,
)
from lastuse.ir.core import Operation
from lastuse.ir.types import Type

_DENSE_ROW_MAJOR = 1
_INTEGER, _SIGNED, _UNSIGNED, _BOOLEAN, _FLOAT, _BRAIN_FLOAT, _COMPLEX = 16, 17, 18, 19, 33, 34, 35


def _initial_value(machine: Machine, variable: Operation) -> Any:
    type, text = variable.attr("type"), variable.attr_text("initial_value")
    if not type.element.width or (text is None and not type.is_static):
        return None if text is None else Handle()
    if text is None or text.startswith("#util.uninitialized"):
        dtype, shape = dtype_of(type), resolve_shape(type.shape, ())
        machine.heap.require(type.byte_size)
        array = np.full(shape, poison(dtype) if text else 0, dtype)
        return array if type.is_shaped else array[()]
    value = machine.constant(text, type)
    machine.heap.require(value.nbytes)
    return value.copy() if variable.attr("is_mutable") else value


def _load(machine: Machine, variable: Operation) -> Any:
    if variable not in machine.globals:
        machine.globals[variable] = _initial_value(machine, variable)
    value = machine.globals[variable]
    if value is None and variable.attr("type").kind in ("resource", "tensor", "memref"):
        raise Trap(f"@{variable.attr('sym_name')} is loaded before anything is stored in it")
    if isinstance(value, np.ndarray) and not (machine.initializing or variable.attr("is_mutable")):
        return frozen(value)
    return value


def _store(machine: Machine, variable: Operation, value: Any) -> None:
    if not (machine.initializing or variable.attr("is_mutable")):
        raise Trap(f"@{variable.attr('sym_name')} is immutable outside initializers")
    machine.globals[variable] = value


@computes("util.global.load")
def global_load(code: Code, op: Operation) -> Kernel:
    machine, variable = code.machine, code.machine.resolve(op, op.attr("global"))
    return lambda: _load(machine, variable)


@computes("util.global.store")
def global_store(code: Code, op: Operation) -> Kernel:
    machine, variable = code.machine, code.machine.resolve(op, op.attr("global"))
    return lambda value: _store(machine, variable, value)


@translates("util.global.address")
def global_address(code: Code, op: Operation) -> None:
    code.define(op.result, code.machine.resolve(op, op.attr("global")))


@computes("util.global.load.indirect")
def indirect_load(code: Code, op: Operation) -> Kernel:
    machine = code.machine
    return lambda variable: _load(machine, variable)


@computes("util.global.store.indirect")
def indirect_store(code: Code, op: Operation) -> Kernel:
    machine = code.machine
    return lambda value, variable: _store(machine, variable, value)


@computes(
    "flow.dispatch.tie_shape",
    "flow.tensor.barrier",
    "flow.tensor.tie_shape",
    "hal.tensor.barrier",
    "hal.tensor.transients",
    "iree_tensor_ext.compute_barrier.end",
    "iree_tensor_ext.compute_barrier.start",
    "iree_tensor_ext.dispatch.workload.ordinal",
    "memref.assume_alignment",
    "memref.distinct_objects",
    "memref.memory_space_cast",
    "stream.timepoint.await",
    "util.assume.int",
    "util.cast",
    "util.numeric.optional_narrow",
    "util.optimization_barrier",
    many=True,
)
def forward(code: Code, op: Operation) -> Kernel:
    """Ops whose results are their first operands."""
    count = len(op.results)
    return lambda *operands: operands[:count]


@computes(
    "affine.prefetch",
    "bufferization.dealloc_tensor",
    "flow.tensor.trace",
    "hal.buffer.assert",
    "hal.buffer_view.trace",
    "hal.device.allocator",
    "hal.devices.get",
    "hal.fence.create",
    "hal.fence.join",
    "hal.fence.signal",
    "memref.prefetch",
    "stream.tensor.trace",
    "stream.timepoint.chain_external",
    "stream.timepoint.export",
    "stream.timepoint.immediate",
    "stream.timepoint.import",
    "stream.timepoint.join",
    "vector.print",
    many=True,
)
def without_effect(code: Code, op: Operation) -> Kernel:
    """Ops that only order, trace or hint, and whose results are handles."""
    return lambda *operands: [Handle() for _ in op.results]


def _element_code(element: Type) -> int:
    """The number by which IREE's runtime knows an element type."""
    if element.text == "i1":
        return _BOOLEAN << 24 | 8
    kinds = {"s": _SIGNED, "u": _UNSIGNED, "f": _FLOAT, "b": _BRAIN_FLOAT, "c": _COMPLEX}
    return kinds.get(element.text[0], _INTEGER) << 24 | element.width


@translates("hal.element_type")
def element_type(code: Code, op: Operation) -> None:
    code.define(op.result, np.int32(_element_code(op.attr("type"))))


@computes("util.sizeof")
def size_of(code: Code, op: Operation) -> Kernel:
    size = np.int64(dtype_of(op.attr("sizedType")).itemsize)
    return lambda: size


@computes("hal.buffer_view.assert")
def assert_view(code: Code, op: Operation) -> Kernel:
    def check(view: BufferView, element: Any, encoding: Any, *extents: Any) -> None:
        array, shape = view.array, tuple(map(int, extents))
        if array.shape != shape:
            raise Trap(f"{op.attr('message')} has shape {list(array.shape)}, not {list(shape)}")
        if -(-(element & 255) // 8) != array.itemsize:
            raise Trap(f"{op.attr('message')} holds {array.dtype}, not {element & 255}-bit values")

    return check


@computes("hal.buffer_view.dim")
def view_extent(code: Code, op: Operation) -> Kernel:
    dimension = op.attr("index")
    return lambda view: extent_of(view.array, dimension)


@computes("util.status.check_ok")
def check_status(code: Code, op: Operation) -> Kernel:
    def check(status: Any) -> None:
        if status:
            raise Trap(f"status {status}: {op.attr('message', 'failed')}")

    return check


def _same(left: Any, right: Any) -> Any:
    return np.bool_(left == right if isinstance(left, np.generic) else left is right)


_SIMPLE: dict[str, Kernel] = {
    "hal.buffer.length": lambda view: np.int64(view.array.nbytes),
    "hal.buffer_view.buffer": lambda view: view,
    "hal.buffer_view.encoding_type": lambda view: np.int32(_DENSE_ROW_MAJOR),
    "hal.buffer_view.rank": lambda view: np.int64(view.array.ndim),
    "hal.devices.count": lambda: np.int64(1),
    "hal.encoding_type": lambda: np.int32(_DENSE_ROW_MAJOR),
    "hal.fence.await": lambda *operands: np.int32(0),
    "hal.fence.query": lambda fence: np.int32(0),
    "util.align": lambda value, alignment: (value + alignment - 1) & -alignment,
    "util.cmp.eq": _same,
    "util.cmp.ne": lambda left, right: ~_same(left, right),
    "util.null": lambda: None,
    "util.range.max": lambda *values: max(values),
    "util.range.min": lambda *values: min(values),
    "util.switch": lambda i, default, *values: values[i] if 0 <= i < len(values) else default,
}


@computes(*_SIMPLE)
def simple(code: Code, op: Operation) -> Kernel:
    return _SIMPLE[op.name]
