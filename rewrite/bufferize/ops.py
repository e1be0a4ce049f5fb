"""Lowers the ops that have no say in control flow. True means that the op is to be erased."""

from collections.abc import Callable
from itertools import product

from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation
from lastuse.ir.dialects import memref, tensor
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.ops import record_of
from lastuse.rewrite import views
from lastuse.rewrite.bufferize.buffers import Buffers

Lowering = Callable[[Buffers, Operation], bool]


def on_memrefs(buffers: Buffers, op: Operation) -> bool:
    """An op that works on memrefs just as well, where it gives no result for what it overwrites."""
    record, destination = record_of(op), buffers.plan.destination
    operands = [
        buffers.operand(op, index) if value in buffers.tensors else value
        for index, value in enumerate(op.operands)
    ]
    for result in op.results:
        if result in destination:
            buffers.bind(result, operands[destination[result]])
        elif record.delivers and result in buffers.tensors:
            result.type = memref.memref_type(result.type)
    op.remove_results({result.index for result in op.results if result in destination})
    if isinstance(record.on_memrefs, str):
        op.name = record.on_memrefs
    op.set_operands(operands)
    return False


def on_tensors(buffers: Buffers, op: Operation) -> bool:
    """An op that we cannot lower gets tensors that show our buffers."""
    at = Builder.before(op)
    for index, value in enumerate(op.operands):
        maker = value.producer
        stays = maker and (maker.name == "arith.constant" or maker in buffers.plan.stays_on_tensors)
        if value in buffers.tensors and not stays:
            operands, types = [buffers.operand(op, index)], [buffers.tensors[value]]
            value = at.create(tensor.TO_TENSOR, operands, types, {"restrict": "unit"}).result
        if (op, index) in buffers.plan.tensor_copies:
            # Nobody could free a buffer that leaves as a tensor.
            value = at.create_segmented(tensor.ALLOC, [[], [value], []], [value.type]).result
        op.set_operand(index, value)
    return False


def _allocation(buffers: Buffers, op: Operation) -> bool:
    at, result = Builder.before(op), op.result
    stated = op.attr_text("memory_space")
    space: tuple[str, ...] = (
        (stated.removesuffix(" : i64"),) if stated and stated != "0 : i64" else ()
    )
    if not tensor.is_blank(op):
        source = buffers.of(op.operands[0])
        space = space if stated else buffers.space(result, op.operands[0])
        buffers.bind(result, buffers.duplicate(at, result, result, source, space))
    elif result not in buffers.plan.absent:
        buffers.bind(result, buffers.new(at, result, result, space))
    return True


def _from_elements(buffers: Buffers, op: Operation) -> bool:
    at, shape = Builder.before(op), [extent or 0 for extent in op.result.type.shape]
    buffer = buffers.new(at, op.result, op.result)
    numbers = [at.integer(number) for number in range(max(shape, default=0))]
    for element, indices in zip(op.operands, product(*(numbers[:n] for n in shape)), strict=True):
        at.create("memref.store", [element, buffer, *indices])
    buffers.bind(op.result, buffer)
    return True


def _measure(buffers: Buffers, op: Operation) -> bool:
    source, at = op.operands[0], Builder.before(op)
    if not source.type.ranked:
        return on_memrefs(buffers, op)
    if op.name == "tensor.rank":
        op.result.replace_uses(at.integer(len(source.type.shape)))
        return True
    axis = constant_integer(op.operands[1])
    if axis is None or axis not in range(len(source.type.shape)):
        return on_memrefs(buffers, op)
    op.result.replace_uses(buffers.index(at, buffers.extents.of(source)[axis]))
    return True


def _cut(buffers: Buffers, op: Operation) -> bool:
    at, plan, source, result = Builder.before(op), buffers.plan, op.operands[0], op.result
    if op in plan.copied_cuts:
        part = views.subview(at, buffers.of(source), op, result.type)
        buffers.bind(result, buffers.duplicate(at, result, result, part))
    elif op in plan.detached_cuts:
        buffers.bind(result, buffers.new(at, result, result))
    elif result not in plan.absent:
        whole = buffers.of(source)
        part = views.subview(at, whole, op, result.type)
        if tensor.is_whole(op, source.type) and not memref.stated_layout(whole.type):
            part = views.cast(at, part, views.view_type(whole.type, result.type, None))
        buffers.bind(result, part)
    return True


def _paste(buffers: Buffers, op: Operation) -> bool:
    is_parallel = op.name == tensor.PARALLEL_PASTE
    at = Builder.before(op.block.parent_op if is_parallel else op, op)
    piece, target = op.operands[0], buffers.operand(op, 1)
    if op not in buffers.plan.idle_pastes:
        at.create("memref.copy", [buffers.of(piece), views.subview(at, target, op, piece.type)])
    if not is_parallel:
        buffers.bind(op.result, target)
    return True


def _parallel_pastes(buffers: Buffers, op: Operation) -> bool:
    for paste in op.body:
        if paste.name == tensor.PARALLEL_PASTE and paste.operands[0] in buffers.tensors:
            _paste(buffers, paste)
            paste.erase()
    return False


def _cast(buffers: Buffers, op: Operation) -> bool:
    source = buffers.of(op.operands[0])
    buffers.bind(op.result, views.recast(Builder.before(op), source, op.result.type))
    return True


def _reshape(buffers: Buffers, op: Operation) -> bool:
    on_memrefs(buffers, op)
    views.reshape_on_memrefs(op)
    return False


def _to_buffer(buffers: Buffers, op: Operation) -> bool:
    buffer = views.cast(Builder.before(op), buffers.operand(op, 0), op.result.type)
    buffers.bind(op.result, buffer)
    op.result.replace_uses(buffer)
    return True


def _to_tensor(buffers: Buffers, op: Operation) -> bool:
    at, source, result = Builder.before(op), op.operands[0], op.result
    if op in buffers.plan.snapshots:
        buffers.bind(
            result, buffers.duplicate(at, result, result, source, memref.memory_space(source.type))
        )
    else:
        type = views.view_type(source.type, result.type, memref.stated_layout(source.type))
        buffers.bind(result, views.cast(at, source, type))
    return True


def _materialize(buffers: Buffers, op: Operation) -> bool:
    source = buffers.of(op.operands[0])
    target = buffers.operand(op, 1) if op.results else op.operands[1]
    if source is not target and op not in buffers.plan.idle_outputs:
        Builder.before(op).create("memref.copy", [source, target])
    if op.results:
        buffers.bind(op.result, target)
    return True


LOWERINGS: dict[str, Lowering] = {
    # A constant stays as long as an op on tensors uses it.
    "arith.constant": lambda buffers, op: True,
    "bufferization.dealloc_tensor": lambda buffers, op: True,
    "scf.forall.in_parallel": _parallel_pastes,
    "tensor.cast": _cast,
    "tensor.from_elements": _from_elements,
    tensor.CUT: _cut,
    tensor.MATERIALIZE: _materialize,
    tensor.PASTE: _paste,
    tensor.TO_BUFFER: _to_buffer,
    tensor.TO_TENSOR: _to_tensor,
    **dict.fromkeys((tensor.ALLOC, tensor.EMPTY), _allocation),
    **dict.fromkeys(("tensor.dim", "tensor.rank"), _measure),
    **{f"tensor.{name}": _reshape for name in ("collapse_shape", "expand_shape", "reshape")},
}
