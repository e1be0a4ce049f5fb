"""Buffers in IREE's `stream` dialect."""

from lastuse.frontend.facts.buffers.sink import Box, Handler, Sink, apart, buffers_among, is_buffer
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.ops import record_of
from lastuse.ir.ops.record import Effect


def described(sink: Sink, op: Operation) -> None:
    """An op on resources, from its record. What that says outweighs `keeps`."""
    record = record_of(op)
    is_vague = record.keeps and not (record.reads or record.writes or record.ties)
    if record.views:
        _views(sink, op)
    elif is_vague or record.passes or op.regions or Effect.CONSTANT in record.effects:
        sink.unknown(op)
    elif record.copies:
        (_slice if record.ranges else _copy)(sink, op)
    elif record.fills:
        sink.state("generates", op.id, op.result.id)
    elif not record.measures:
        _access(sink, op)


def _access(sink: Sink, op: Operation) -> None:
    """An op that overwrites its tied operands and reads the others."""
    record = record_of(op)
    ties = record.tied(op)
    written = {index: op.results[result] for result, index in ties.items()}
    if len(written) < len(ties):
        # The rules take each result of a write for the only name of its storage.
        for position in ties:
            sink.borrowed(op.results[position], "unknown_op", op)
    read = [index for index, _ in buffers_among(op.operands) if index not in written]
    for index, result in written.items():
        sink.write(op, index, result)
        if len(ties) > 1 and (last := stream.joint_operands(op, index)[-1]) != index:
            sink.state("writes_with", op.id, index, last)
    for index in read:
        sink.operand("reads", op, index)
    for position, index in stream.optional_ties(op).items():
        sink.write(op, index, op.results[position])
        sink.state("optional_write", op.id, index)
    if written and read:
        boxes = _boxes(op)
        for index in boxes.keys() & read:
            for target in boxes.keys() & written:
                if apart(boxes[index], boxes[target]):
                    sink.state("apart", op.id, index, target)
    if op.name == stream.UPDATE:
        sink.state("updates", op.id, op.result.id)
        if imported := stream.named_import(op):
            sink.state("writes_named", op.id, imported.operands[0].id)
        elif stream.replaces_all(op):
            sink.state("whole_update", op.id)
    if record.blind:
        sink.state("replaces_range", op.id)
    if sink.wants_ranges:
        _ranges(sink, op, read)


def _boxes(op: Operation) -> dict[int, Box]:
    ends = {index: [*map(constant_integer, range)] for index, range in stream.ranges(op).items()}
    if op.name in ("stream.async.load", "stream.async.store"):
        offset = constant_integer(op.operands[2])
        size = (op.result if op.name == "stream.async.load" else op.operands[3]).type.byte_size
        ends[0] = [offset, offset + size if offset is not None and size else None]
    return {i: [(low, high)] for i, (low, high) in ends.items() if None is not low and high}


def _ranges(sink: Sink, op: Operation, read: list[int]) -> None:
    for index, box in _boxes(op).items():
        sink.extent(op, index, box)
    if record_of(op).reads_ranges:
        for index in read:
            sink.state("accepts_range", op.id, index)
    if record_of(op).blind:
        earlier = op.operands[0].producer
        if earlier and earlier.name == stream.UPDATE and earlier.operands[2:4] == op.operands[2:4]:
            sink.state("same_range", op.id, 0, earlier.id)


def _copy(sink: Sink, op: Operation) -> None:
    source, result = op.operands[0], op.results[0]
    if source.type is not result.type:
        lifetimes = stream.lifetime(source), stream.lifetime(result)
        if "staging" in lifetimes:
            _access(sink, op)
            return
        # A cast stands for the copy only while IREE is still free to choose one of the lifetimes.
        if "*" not in lifetimes:
            sink.state("converts", op.id, "lifetime")
        elif lifetimes[1] in ("variable", "constant"):
            sink.state("global_copy", op.id, source.id, lifetimes[1])
        elif lifetimes[0] == "variable":
            sink.state("global_copy", op.id, result.id, "variable")
    if op.block.parent_op.name in stream.REGIONS:
        sink.state("converts", op.id, "scheduled")
    sink.copy(op)


def _slice(sink: Sink, op: Operation) -> None:
    if stream.is_whole_slice(op):
        _copy(sink, op)
    else:
        _access(sink, op)
        sink.state("slices", op.id, op.operands[0].id, op.result.id)


def _views(sink: Sink, op: Operation) -> None:
    record = record_of(op)
    for position, index in record.viewed(op).items():
        if is_buffer(result := op.results[position]):
            sink.view(op, op.operands[index], result, shifted=not record.keeps_indices)


def _import(sink: Sink, op: Operation) -> None:
    if is_buffer(op.operands[0]):
        sink.unknown(op)
        return
    sink.state("imports", op.id, op.operands[0].id, op.result.id)
    sink.state(
        "import_form", op.id, sink.number((op.result.type, _size(op), stream.own_affinity(op)))
    )
    if op.attr("consume"):
        sink.state("consuming_import", op.id)


def _size(imported: Operation) -> Value | int:
    size = imported.operands[-1]
    return size if (number := constant_integer(size)) is None else number


def _export(sink: Sink, op: Operation) -> None:
    if is_buffer(op.result):
        sink.unknown(op)
    else:
        sink.operand("escapes", op, 0)


def _scheduled(sink: Sink, op: Operation) -> None:
    """Scheduled work runs later than its text says, so it keeps what it reads, and its copies."""
    tied = {index: op.results[result] for result, index in stream.ties(op).items()}
    for index, value in buffers_among(op.operands):
        sink.state("opaque", op.id, value.id)
        if index in tied:
            sink.write(op, index, tied[index])
        else:
            sink.operand("escapes", op, index)
            sink.borrowed(op.body.arguments[index], "scheduled", op)


def _yield(sink: Sink, op: Operation) -> None:
    parent = op.block.parent_op
    if parent.name in stream.REGIONS:
        sink.passes(op, 0, parent.results[: len(op.operands)])
    else:
        sink.unknown(op)


def _constant(sink: Sink, op: Operation) -> None:
    # IREE gives a variable's initial contents storage of their own.
    if stream.lifetime(op.result) != "variable":
        sink.borrowed(op.result, "constant", op)


def _transients(sink: Sink, op: Operation) -> None:
    """Names the caller's scratch storage, which IREE uses only after all our passes."""
    _views(sink, op)
    sink.operand("escapes", op, 2)


#: The ops of which a record cannot say all.
HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(stream.REGIONS | stream.PARAMETER_READS, _scheduled),
    **{
        f"stream.{name}": _constant
        for name in ("async.constant", "async.parameter.load", "tensor.constant")
    },
    stream.EXPORT: _export,
    stream.IMPORT: _import,
    stream.TRANSIENTS: _transients,
    "stream.yield": _yield,
}
