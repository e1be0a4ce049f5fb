"""The ops of `bufferization`. `borders.dl` decides about `to_buffer` and `to_tensor`."""

from lastuse.frontend.facts.buffers.sink import Handler, Sink, born
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func, memref, tensor


def _allocation(sink: Sink, op: Operation) -> None:
    sink.state("makes", op.id, op.result.id)
    if op.attr_text("memory_space") not in (None, "0 : i64"):
        sink.state("fixed_memory", op.result.id)
        sink.state("in_memory_space", op.result.id)
    elif tensor.is_blank(op):
        sink.state("undefined", op.result.id)
        sink.state("generates", op.id, op.result.id)
    if not tensor.is_blank(op):
        sink.operand("reads", op, 0)
        sink.state("duplicates", op.id, op.operands[0].id, op.result.id, "requested", op.id)


def _materialize(sink: Sink, op: Operation) -> None:
    sink.operand("reads", op, 0)
    sink.state("materializes", op.id, op.operands[0].id, op.operands[1].id)
    if op.results:
        sink.write(op, 1, op.result)
        sink.state("replaces_all", op.id, 1)
    elif op.attr("restrict") and (function := func.enclosing_function(op)):
        buffer = op.operands[1]
        sink.state("restricted_output", op.id, function.id, buffer.id, born(buffer))


def _to_buffer(sink: Sink, op: Operation) -> None:
    source, buffer = op.operands[0], op.result
    layout = memref.stated_layout(buffer.type)
    if buffer.type is not memref.memref_type(
        source.type, layout and memref.any_layout(buffer.type)
    ):
        sink.unknown(op)
        sink.state("buffer_of_tensor", op.id, op.block.id, source.id, buffer.id, "opaque")
        return
    access = "read" if op.attr("read_only") else "write"
    sink.state("buffer_of_tensor", op.id, op.block.id, source.id, buffer.id, access)
    if layout is None:
        sink.state("needs_dense", op.id, 0, source.id)


def _to_tensor(sink: Sink, op: Operation) -> None:
    buffer, result = op.operands[0], op.result
    scope = func.enclosing_function(op) or sink.program.ops[0]
    has_gaps = int(memref.stated_layout(buffer.type) is not None)
    sink.state("tensor_of_buffer", op.id, scope.id, buffer.id, result.id, has_gaps)
    if op.attr("writable"):
        sink.state("writable_tensor", result.id)
    if op.attr("restrict"):
        sink.state("restricted_tensor", op.id)
    if memref.memory_space(buffer.type):
        sink.state("in_memory_space", result.id)


HANDLERS: dict[str, Handler] = {
    "bufferization.dealloc_tensor": lambda sink, op: None,
    tensor.ALLOC: _allocation,
    tensor.MATERIALIZE: _materialize,
    tensor.TO_BUFFER: _to_buffer,
    tensor.TO_TENSOR: _to_tensor,
}
