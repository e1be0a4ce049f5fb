"""Tensors through the ops of `tensor`, `linalg`, `vector` and `arith`, and through `scf.forall`."""

from lastuse.frontend.facts.buffers.sink import Handler, Sink, buffers_among
from lastuse.ir.core import Operation
from lastuse.ir.dialects import linalg, tensor
from lastuse.ir.dialects.access import access_of, vector_axes
from lastuse.ir.dialects.arith import constant_integer

_SPLAT_KINDS = ("float", "index")


def reads_all(sink: Sink, op: Operation) -> None:
    for index, _ in buffers_among(op.operands):
        sink.operand("reads", op, index)


def computes(sink: Sink, op: Operation) -> None:
    """`op` reads its operands, and gives new storage."""
    reads_all(sink, op)
    for _, result in buffers_among(op.results):
        sink.state("makes", op.id, result.id)


def blank(sink: Sink, op: Operation) -> None:
    sink.state("makes", op.id, op.result.id)
    sink.state("undefined", op.result.id)
    sink.state("generates", op.id, op.result.id)


def structured(sink: Sink, op: Operation) -> None:
    first = len(op.operands) - len(op.results)
    inputs = buffers_among(op.operands[:first])
    for index, _ in inputs:
        sink.operand("reads", op, index)
    for written, result in enumerate(op.results, first):
        sink.write(op, written, result)
        is_blind = linalg.replaces_all(op, written)
        if is_blind:
            sink.state("replaces_all", op.id, written)
        for read, value in inputs:
            if linalg.in_step(op, read, written):
                sink.state("same_elements", op.id, read, written)
                if is_blind and value.type is result.type:
                    sink.state("could_overwrite", op.id, read, written)
    if op.name == linalg.FILL and op.results and not inputs:
        sink.state("generates", op.id, op.result.id)


def _constant(sink: Sink, op: Operation) -> None:
    sink.borrowed(op.result, "constant", op)
    sink.unbuffered.add(op.result)
    element = op.result.type.inner
    is_plain = element and (element.kind in _SPLAT_KINDS or element.text.startswith("i"))
    if is_plain and getattr(op.attr("value"), "is_splat", False):
        sink.state("generates", op.id, op.result.id)


def _splat(sink: Sink, op: Operation) -> None:
    computes(sink, op)
    sink.state("generates", op.id, op.result.id)


def _measure(sink: Sink, op: Operation) -> None:
    source = op.operands[0]
    is_known = op.name == "tensor.rank" or constant_integer(op.operands[1]) in range(
        len(source.type.shape)
    )
    if not is_known or not source.type.ranked:
        sink.state("needs_buffer", source.id)


def _insert(sink: Sink, op: Operation) -> None:
    sink.write(op, 1, op.result)
    _constant_box(sink, op, 1)
    if op.name == "vector.transfer_write" and _covers_all(op):
        sink.state("replaces_all", op.id, 1)


def _extract(sink: Sink, op: Operation) -> None:
    sink.operand("reads", op, 0)
    _constant_box(sink, op, 0)


def _gather(sink: Sink, op: Operation) -> None:
    """Its indices are distances in memory."""
    sink.operand("reads", op, 0)
    sink.state("needs_contiguous", op.id, op.operands[0].id)


def _constant_box(sink: Sink, op: Operation, index: int) -> None:
    if sink.wants_ranges and (access := access_of(op)):
        starts = (
            constant_integer(start.operands[0]) if start.operands else start.expression
            for start in access.starts
        )
        box = [
            (start, start + span + 1) if isinstance(start, int) and span is not None else None
            for start, span in zip(starts, access.spans, strict=True)
        ]
        sink.extent(op, index, box)


def _covers_all(write: Operation) -> bool:
    vector, target = (operand.type for operand in write.operands[:2])
    if write.segments()[-1] or vector.inner is not target.inner or "[" in vector.text:
        return False
    lanes = dict(zip(vector_axes(write), vector.shape, strict=True))
    return all(
        constant_integer(start) == 0 and extent is not None and (lanes.get(axis) or 1) >= extent
        for axis, (start, extent) in enumerate(zip(write.segments()[2], target.shape, strict=True))
    )


def _cut(sink: Sink, op: Operation) -> None:
    source = op.operands[0]
    sink.view(op, source, op.result)
    sink.state("cuts", op.id, source.id, op.result.id)
    if not tensor.is_whole(op, source.type):
        sink.state("partial", op.result.id, int(tensor.has_gaps(op)))
    if tensor.may_repeat(op):
        sink.state("may_repeat", op.result.id)


def _paste(sink: Sink, op: Operation) -> None:
    piece, target = op.operands[:2]
    sink.operand("reads", op, 0)
    sink.state("pastes", op.id, piece.id, target.id)
    if op.name == tensor.PARALLEL_PASTE:
        sink.operand("reads", op, 1)
        sink.state("parallel_paste", op.id, op.block.parent_op.block.id, op.block.terminator.id)
        return
    sink.write(op, 1, op.result)
    _constant_box(sink, op, 1)
    if tensor.is_whole(op, target.type):
        sink.state("replaces_all", op.id, 1)


def _reshape(sink: Sink, op: Operation) -> None:
    source, result = op.operands[0], op.result
    is_cast = op.name == "tensor.cast" and source.type.ranked == result.type.ranked
    sink.view(op, source, result, shifted=not is_cast)
    sink.state("needs_buffer", source.id)
    if op.name == "tensor.reshape":
        sink.operand("reads", op, 1)
        sink.state("needs_dense", op.id, 0, source.id)
    elif op.name == "tensor.collapse_shape" and tensor.merges_axes(op):
        sink.state("needs_contiguous", op.id, source.id)
    elif op.name == "tensor.cast" and not source.type.ranked:
        sink.state("partial", result.id, 1)


def _forall(sink: Sink, op: Operation) -> None:
    first = len(op.operands) - len(op.results)
    for shared, result in zip(tensor.shared_outputs(op), op.results, strict=True):
        index = first + result.index
        sink.write(op, index, result)
        sink.borrowed(shared, "shared_output", op)
        sink.state("shared_output", op.id, shared.id, result.id)
        if tensor.stale_reads(shared):
            sink.state("reads", op.id, index + len(op.results), op.operands[index].id)


def _computed_elsewhere(sink: Sink, op: Operation) -> None:
    """`op` has no form on memrefs, but is known to read its operands and to keep none."""
    reads_all(sink, op)
    sink.foreign_tensor(op.result, op)
    sink.state("stays_on_tensors", op.id)


HANDLERS: dict[str, Handler] = {
    "arith.constant": _constant,
    "scf.forall": _forall,
    "tensor.splat": _splat,
    tensor.CUT: _cut,
    tensor.EMPTY: blank,
    **dict.fromkeys((tensor.PASTE, tensor.PARALLEL_PASTE), _paste),
    **dict.fromkeys(("tensor.insert", "vector.transfer_write"), _insert),
    "vector.gather": _gather,
    **dict.fromkeys(("tensor.extract", "vector.transfer_read"), _extract),
    **dict.fromkeys(("tensor.dim", "tensor.rank"), _measure),
    **{f"tensor.{name}": computes for name in ("concat", "from_elements", "generate", "pad")},
    **{
        f"tensor.{name}": _reshape for name in ("cast", "collapse_shape", "expand_shape", "reshape")
    },
    **dict.fromkeys(
        ("linalg.pack", "linalg.unpack", "tensor.gather", "tensor.scatter"), _computed_elsewhere
    ),
}
