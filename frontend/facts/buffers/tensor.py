"""The ops on tensors of which a record cannot say all: constants, slices and `scf.forall`."""

from lastuse.frontend.facts.buffers.described import described
from lastuse.frontend.facts.buffers.sink import Handler, Sink
from lastuse.ir.core import Operation
from lastuse.ir.dialects import tensor

_SPLAT_KINDS = ("float", "index")


def _constant(sink: Sink, op: Operation) -> None:
    sink.borrowed(op.result, "constant", op)
    sink.unbuffered.add(op.result)
    element = op.result.type.inner
    is_plain = element and (element.kind in _SPLAT_KINDS or element.text.startswith("i"))
    if is_plain and getattr(op.attr("value"), "is_splat", False):
        sink.state("generates", op.id, op.result.id)


def _cut(sink: Sink, op: Operation) -> None:
    source = op.operands[0]
    sink.view(op, source, op.result)
    sink.state("cuts", op.id, source.id, op.result.id)
    if not tensor.is_whole(op, source.type):
        sink.state("partial", op.result.id, int(tensor.has_gaps(op)))
    if tensor.may_repeat(op):
        sink.state("may_repeat", op.result.id)


def _paste(sink: Sink, op: Operation) -> None:
    sink.state("pastes", op.id, op.operands[0].id, op.operands[1].id)
    if op.name == tensor.PASTE:
        described(sink, op)
    else:
        sink.operand("reads", op, 0)
        sink.operand("reads", op, 1)
        sink.state("parallel_paste", op.id, op.block.parent_op.block.id, op.block.terminator.id)


def _forall(sink: Sink, op: Operation) -> None:
    described(sink, op)
    for shared, result in zip(tensor.shared_outputs(op), op.results, strict=True):
        sink.borrowed(shared, "shared_output", op)
        sink.state("shared_output", op.id, shared.id, result.id)
        if tensor.stale_reads(shared):
            initial = op.operands[result.index - len(op.results)]
            sink.state("reads", op.id, len(op.operands) + result.index, initial.id)


HANDLERS: dict[str, Handler] = {
    "arith.constant": _constant,
    "scf.forall": _forall,
    tensor.CUT: _cut,
    tensor.PASTE: _paste,
    tensor.PARALLEL_PASTE: _paste,
}
