"""Buffers through branches, selects, and the regions of `scf` and `affine`."""

from lastuse.frontend.facts.buffers.sink import Handler, Sink, buffers_among, is_buffer
from lastuse.ir.core import Operation
from lastuse.ir.dialects import control
from lastuse.ir.dialects.arith import constant_integer


def _branch(sink: Sink, op: Operation) -> None:
    for lane, (block, transfer) in enumerate(control.branch_transfers(op)):
        for index in sink.passes(op, *transfer):
            if len(op.successors) > 1:
                sink.state("branch_edge", op.id, index, lane, block.id)


def _select(sink: Sink, op: Operation) -> None:
    if is_buffer(op.operands[0]):
        for index, _ in buffers_among(op.operands):
            sink.operand("reads", op, index)
        sink.state("makes", op.id, op.result.id)
    elif is_buffer(op.result):
        sink.state("selects", op.id)
        sink.passes(op, 1, op.results)
        sink.passes(op, 2, op.results)


def _loop(sink: Sink, op: Operation) -> None:
    sink.state("sequential", op.id)
    into_body, *past_body = control.entry_transfers(op)
    for transfer in [into_body] if _surely_runs(op) else [into_body, *past_body]:
        sink.passes(op, *transfer)


def _surely_runs(loop: Operation) -> bool:
    if loop.name != "scf.for":
        return False
    lower, upper = map(constant_integer, loop.operands[:2])
    return lower is not None and upper is not None and 0 <= lower < upper


def _yield(sink: Sink, op: Operation) -> None:
    parent = op.block.parent_op
    if parent.name not in control.CHOICES and parent.name not in control.SEQUENTIAL_LOOPS:
        sink.unknown(op)
        return
    for start, targets in control.yield_transfers(op):
        indices = sink.passes(op, start, targets)
        if targets is parent.results and parent.name in control.SEQUENTIAL_LOOPS:
            for index in indices:
                sink.state("carries", op.id, index, targets[index - start].id)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(control.BRANCHES, _branch),
    **dict.fromkeys(control.CHOICES, lambda sink, op: None),
    **dict.fromkeys(control.SEQUENTIAL_LOOPS, _loop),
    **dict.fromkeys(("scf.yield", "scf.condition", "affine.yield"), _yield),
    "arith.select": _select,
}
