"""The `memref` and `bufferization` dialects. Memrefs are memory in every mode."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.combiners import ATOMIC_KINDS, combiner
from lastuse.backend.constants import decode
from lastuse.backend.layout import actual_layout, check_layout, new_memref, strided
from lastuse.backend.ops.tensor import destination, filler
from lastuse.backend.overlap import address, coincide, copy_into
from lastuse.backend.slices import checked_index, extent_of, layout_reader, reshaper, slicer, typed
from lastuse.backend.translate import Code, Frame, Kernel, Step, computes, translates
from lastuse.backend.values import (
    ARGUMENT,
    GLOBAL,
    HEAP,
    Allocation,
    Array,
    MemRef,
    Trap,
    as_bytes,
    check_shape,
    dtype_of,
    frozen,
    poison,
    resolve_shape,
)
from lastuse.ir.core import Operation


def _allocator(code: Code, op: Operation, kind: str = HEAP) -> Callable[[Sequence[int]], MemRef]:
    """Gives a new result for `op`, of which the caller must write every element."""
    heap, type = code.heap, op.result.type
    return lambda shape: new_memref(type, shape, lambda size: heap.allocate(size, kind, op))


def _deallocator(code: Code, op: Operation) -> Callable[[MemRef], None]:
    heap, how = code.heap, f"was freed at line {op.line}"

    def free(memref: MemRef) -> None:
        allocation = memref.allocation
        if allocation.kind != HEAP:
            raise Trap(f"the buffer is {allocation.kind}, which must not be freed")
        if allocation.ended:
            raise Trap(f"double free: the buffer {allocation.ended}")
        if memref.partial:
            raise Trap("the buffer is a view of part of an allocation, which must not be freed")
        heap.free(allocation, how)

    return free


@computes("memref.alloc", "memref.alloca")
def alloc(code: Code, op: Operation) -> Kernel:
    on_stack, stack, heap = op.name == "memref.alloca", code.machine.stack, code.heap
    allocate = _allocator(code, op, "on the stack" if on_stack else HEAP)
    shape, value = op.result.type.shape, poison(dtype_of(op.result.type))

    def kernel(*extents: Any) -> MemRef:
        memref = allocate(resolve_shape(shape, extents))
        memref.array.fill(value)
        if on_stack:
            stack.append((heap, memref.allocation))
        return memref

    return kernel


@computes("memref.dealloc")
def dealloc(code: Code, op: Operation) -> Kernel:
    return _deallocator(code, op)


@computes("memref.realloc")
def realloc(code: Code, op: Operation) -> Kernel:
    allocate, free, heap = alloc(code, op), _deallocator(code, op), code.heap

    def kernel(old: MemRef, *extents: Any) -> MemRef:
        new: MemRef = allocate(*extents)
        kept = old.read()[: len(new.array)]
        new.array[: len(kept)] = kept
        heap.moved(kept.nbytes, is_copy=True)
        free(old)
        return new

    return kernel


@translates("memref.alloca_scope")
def alloca_scope(code: Code, op: Operation) -> Step:
    machine, body, out = code.machine, code.region(op.regions[0]), code.span(op.results)

    def step(frame: Frame) -> None:
        mark = len(machine.stack)
        frame[out] = body(frame, [])
        machine.release_stack(mark)

    return step


@computes("memref.get_global")
def get_global(code: Code, op: Operation) -> Kernel:
    machine, variable = code.machine, code.machine.resolve(op, op.attr("name"))
    if variable not in machine.globals:
        type, text = variable.attr("type"), variable.attr_text("initial_value")
        if text is None:
            raise Trap(f"{op.attr('name')} is only declared, so its contents are not known")
        machine.heap.require(type.byte_size)
        array = np.empty(type.shape, dtype_of(type))
        array[...] = (
            poison(array.dtype) if text == "unit" else decode(text, type, machine.module.weights)
        )
        array = frozen(array) if variable.attr("constant") else array
        machine.globals[variable] = MemRef(array, Allocation(as_bytes(array), GLOBAL))
    memref = machine.globals[variable]
    return lambda: memref


@computes("memref.load")
def load(code: Code, op: Operation) -> Kernel:
    return lambda memref, *indices: memref.read()[checked_index(memref.array, indices)]


@computes("memref.store")
def store(code: Code, op: Operation) -> Kernel:
    def kernel(value: Any, memref: MemRef, *indices: Any) -> None:
        memref.write()[checked_index(memref.array, indices)] = value

    return kernel


@computes("memref.atomic_rmw")
def atomic_update(code: Code, op: Operation) -> Kernel:
    combine = combiner(ATOMIC_KINDS[op.attr("kind")], op.result.type)

    def kernel(value: Any, memref: MemRef, *indices: Any) -> Any:
        array, index = memref.write(), checked_index(memref.array, indices)
        old = array[index]
        array[index] = combine(old, value)
        return old

    return kernel


@translates("memref.generic_atomic_rmw")
def generic_atomic_update(code: Code, op: Operation) -> Step:
    body, fetch, out = code.region(op.regions[0]), code.fetch(op.operands), code.slot(op.result)

    def step(frame: Frame) -> None:
        memref, *indices = fetch(frame)
        array, index = memref.write(), checked_index(memref.array, indices)
        frame[out] = array[index]
        array[index] = body(frame, [frame[out]])[0]

    return step


@computes("memref.copy")
def copy(code: Code, op: Operation) -> Kernel:
    """It is a copy if it fills new or reused storage, and otherwise an update of the target."""
    heap, producer = code.heap, op.operands[1].producer
    inserts = producer is not None and producer.name == "memref.subview"

    def kernel(source: MemRef, target: MemRef) -> None:
        copy_into(target.read(), source.read())
        updates = inserts or target.partial or target.allocation.kind in (ARGUMENT, GLOBAL)
        is_same = source.allocation is target.allocation and coincide(source.array, target.array)
        heap.moved(source.array.nbytes, is_copy=not (updates or is_same))

    return kernel


def _view(source: MemRef, array: Array) -> MemRef:
    """A memref for `array`, which is all or part of `source`."""
    partial = source.partial or array.nbytes < source.array.nbytes
    return MemRef(array, source.allocation, partial, source.origin)


@computes("memref.subview")
def subview(code: Code, op: Operation) -> Kernel:
    view = slicer(op, op.result.type)
    return lambda *operands: _view(operands[0], view(operands[0].array, operands))


@computes("memref.cast")
def cast(code: Code, op: Operation) -> Kernel:
    type = op.result.type

    def kernel(memref: MemRef) -> MemRef:
        check_shape(memref.array, type)
        check_layout(memref, type)
        return memref

    return kernel


@computes("memref.collapse_shape", "memref.expand_shape", "memref.reshape")
def reshape(code: Code, op: Operation) -> Kernel:
    view = reshaper(op)

    def kernel(*operands: Any) -> MemRef:
        source = operands[0]
        given = (source, operands[1].read()) if op.name == "memref.reshape" else operands
        array = view(source.array, given)
        if array.size and not np.may_share_memory(array, source.array):
            raise Trap("the dimensions are not contiguous, so no view has this shape")
        return _view(source, array)

    return kernel


@computes("memref.transpose")
def transpose(code: Code, op: Operation) -> Kernel:
    order = [dim.index for dim in op.attr("permutation").results]
    return lambda memref: _view(memref, memref.array.transpose(order))


@computes("memref.view")
def view_bytes(code: Code, op: Operation) -> Kernel:
    shape, dtype = op.result.type.shape, dtype_of(op.result.type)

    def kernel(source: MemRef, shift: Any, *extents: Any) -> MemRef:
        view = _view(source, typed(source.array, shift, resolve_shape(shape, extents), dtype))
        view.origin += int(shift)
        return view

    return kernel


@computes("memref.reinterpret_cast")
def reinterpret_cast(code: Code, op: Operation) -> Kernel:
    read, dtype = layout_reader(op), dtype_of(op.result.type)

    def kernel(*operands: Any) -> MemRef:
        source, ((offset,), shape, strides) = operands[0], read(operands)
        array, allocation = strided(source.base, dtype, offset, shape, strides), source.allocation
        return MemRef(array, allocation, array.nbytes < allocation.data.nbytes, source.origin)

    return kernel


@computes("memref.extract_strided_metadata", many=True)
def strided_metadata(code: Code, op: Operation) -> Kernel:
    def kernel(memref: MemRef) -> list[Any]:
        array, data = memref.array, memref.base
        first = typed(data, 0, (), array.dtype) if len(data) else np.empty((), array.dtype)
        offset, strides = actual_layout(memref)
        base = MemRef(first, memref.allocation, origin=memref.origin)
        return [base, *map(np.int64, (offset, *array.shape, *strides))]

    return kernel


@computes("memref.extract_aligned_pointer_as_index")
def pointer(code: Code, op: Operation) -> Kernel:
    return lambda memref: np.int64(address(memref.allocation.data) + memref.origin)


@computes("memref.dim")
def dim(code: Code, op: Operation) -> Kernel:
    return lambda memref, dimension: extent_of(memref.array, dimension)


@computes("memref.rank")
def rank(code: Code, op: Operation) -> Kernel:
    return lambda memref: np.int64(memref.array.ndim)


@computes("bufferization.clone")
def clone(code: Code, op: Operation) -> Kernel:
    allocate, heap = _allocator(code, op), code.heap

    def kernel(source: MemRef) -> MemRef:
        target = allocate(source.array.shape)
        target.array[...] = source.read()
        heap.moved(source.array.nbytes, is_copy=True)
        return target

    return kernel


@computes("bufferization.dealloc", many=True)
def conditional_dealloc(code: Code, op: Operation) -> Kernel:
    """Frees each owned buffer once, unless it is retained; says which retained ones were owned."""
    free, count = _deallocator(code, op), op.attr("operandSegmentSizes")[0]

    def kernel(*operands: Any) -> list[Any]:
        pairs = zip(operands[:count], operands[count : 2 * count], strict=True)
        owned = {memref.allocation: memref for memref, condition in pairs if condition}
        retained = [memref.allocation for memref in operands[2 * count :]]
        for allocation in owned.keys() - retained:
            free(owned[allocation])
        return [np.bool_(allocation in owned) for allocation in retained]

    return kernel


@computes("bufferization.alloc_tensor")
def alloc_tensor(code: Code, op: Operation) -> Kernel:
    heap, fill, type = code.heap, filler(code), op.result.type
    if op.segments()[1]:
        return lambda source, *hint: heap.duplicate(source)
    value = poison(dtype_of(type))
    return lambda *extents: fill(value, resolve_shape(type.shape, extents))


@computes("bufferization.to_buffer", "bufferization.to_memref")
def to_buffer(code: Code, op: Operation) -> Kernel:
    heap, read_only, overwrites = code.heap, op.attr("read_only"), code.overwrites_tensors

    def kernel(tensor: Array) -> MemRef:
        if not (tensor.flags.c_contiguous and (read_only or overwrites)):
            tensor = heap.duplicate(tensor)
        array = frozen(tensor) if read_only else tensor
        return MemRef(array, Allocation(as_bytes(array), "the buffer of a tensor"))

    return kernel


@computes("bufferization.to_tensor")
def to_tensor(code: Code, op: Operation) -> Kernel:
    if code.overwrites_tensors:
        return MemRef.read
    heap = code.heap

    def snapshot(memref: MemRef) -> Array:
        tensor = heap.empty(memref.array.shape, memref.array.dtype)
        tensor[...] = memref.read()
        return tensor

    return snapshot


@computes("bufferization.materialize_in_destination")
def materialize(code: Code, op: Operation) -> Kernel:
    heap = code.heap
    prepare: Kernel = destination(code) if op.results else MemRef.write

    def kernel(source: Array, place: Any) -> Array | None:
        target: Array = prepare(place)
        copy_into(target, source)
        heap.moved(source.nbytes)
        return target if op.results else None

    return kernel
