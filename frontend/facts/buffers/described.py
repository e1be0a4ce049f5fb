"""What an op does with tensors and resources, from its record alone."""

from lastuse.frontend.facts.buffers.sink import Sink, buffers_among, is_buffer
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.access import access_of
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.ops import record_of
from lastuse.ir.ops.record import Record, holds, stored


def described(sink: Sink, op: Operation) -> None:
    record = record_of(op)
    if not record.on_memrefs and any(v.type.kind == "tensor" for v in op.operands + op.results):
        _stays_on_tensors(sink, op, record)
    elif record.keeps or (record.elementwise and not op.results[0].type.ranked):
        sink.unknown(op)
    else:
        _operands(sink, op, record)
        _results(sink, op, record)


def _stays_on_tensors(sink: Sink, op: Operation, record: Record) -> None:
    """Its results are in no buffer of ours, unless they may be its operands under other names."""
    may_alias = record.views or record.copies or record.keeps or record.passes or op.regions
    if may_alias or any(value.type.kind == "resource" for value in (*op.operands, *op.results)):
        sink.unknown(op)
        return
    for index, _ in buffers_among(op.operands):
        sink.operand("reads", op, index)
    for _, result in buffers_among(op.results):
        sink.foreign_tensor(result, op)
    sink.state("stays_on_tensors", op.id)


def _operands(sink: Sink, op: Operation, record: Record) -> None:
    operands, tied = op.operands, record.tied(op)
    read = [at for at in record.read(op) if at not in tied.values() and is_buffer(operands[at])]
    replaced = stored(op, record.replaces) if tied else ()
    for index in read:
        sink.operand("reads", op, index)
    for position, written in tied.items():
        result = op.results[position]
        sink.write(op, written, result)
        if written in replaced and result.type.kind == "tensor":
            sink.state("replaces_all", op.id, written)
        for index in read:
            if record.in_step and record.in_step(op, index, written):
                sink.state("same_elements", op.id, index, written)
                if written in replaced and operands[index].type is result.type:
                    sink.state("could_overwrite", op.id, index, written)
    if record.fills and op.results and not read:
        sink.state("generates", op.id, op.result.id)
    for index in stored(op, record.dense):
        if operands[index].type.kind == "tensor":
            sink.operand("needs_dense", op, index)
    if holds(record.contiguous, op):
        sink.state("needs_contiguous", op.id, operands[0].id)
    for index in stored(op, record.measures):
        if operands[index].type.kind == "tensor" and not _is_known_measure(op, operands[index]):
            sink.state("needs_buffer", operands[index].id)
    if sink.wants_ranges:
        _constant_box(sink, op)


def _is_known_measure(op: Operation, source: Value) -> bool:
    """Whether the type or the producer of `source` can answer, with no buffer."""
    is_axis = op.name == "tensor.dim" and constant_integer(op.operands[1]) in range(
        len(source.type.shape)
    )
    return source.type.ranked and (is_axis or op.name == "tensor.rank")


def _results(sink: Sink, op: Operation, record: Record) -> None:
    for position, index in record.viewed(op).items():
        source, result = op.operands[index], op.results[position]
        if is_buffer(result):
            is_same = record.keeps_indices and source.type.ranked == result.type.ranked
            sink.view(op, source, result, shifted=not is_same)
        if result.type.kind == "tensor":
            sink.state("needs_buffer", source.id)
            if record.keeps_indices and not source.type.ranked:
                sink.state("partial", result.id, 1)
    for result in record.made(op):
        if result.type.kind == "tensor":
            sink.state("delivers" if record.delivers else "makes", op.id, result.id)
            if record.scratch:
                sink.state("undefined", result.id)


def _constant_box(sink: Sink, op: Operation) -> None:
    if access := access_of(op):
        starts = (
            constant_integer(start.operands[0]) if start.operands else start.expression
            for start in access.starts
        )
        box = [
            (start, start + span + 1) if isinstance(start, int) and span is not None else None
            for start, span in zip(starts, access.spans, strict=True)
        ]
        sink.extent(op, int(access.is_write), box)
