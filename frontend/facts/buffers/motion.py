"""Which ops could run earlier in their block, and what they would have to take along."""

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation
from lastuse.ir.dialects import control, func, stream
from lastuse.ir.dialects.effects import Effect, effects_of

_STREAM_VALUES = frozenset(
    {stream.CAST, stream.CLONE, stream.SLICE, stream.SUBVIEW, stream.TRANSFER, stream.UPDATE}
    | {f"stream.async.{name}" for name in ("alloca", "copy", "dispatch", "fill", "load", "splat")}
)
_HARMLESS = Effect.CONSTANT | Effect.TRAPS | Effect.REGIONS
# These are observable, but no op relies on them to have run.
_NO_GUARD = frozenset(
    {"stream.tensor.export", "stream.tensor.import", "stream.timepoint.barrier", stream.SUBVIEW}
)


def _is_movable(op: Operation) -> bool:
    if op.name in _STREAM_VALUES or op.name == "bufferization.alloc_tensor":
        return op.block.parent_op.name not in stream.REGIONS
    if op.name in control.CHOICES or op.name in control.LOOPS or effects_of(op) & ~_HARMLESS:
        return False
    return not any(effects_of(inner) & ~(_HARMLESS | Effect.TERMINATOR) for inner in op.walk())


def _guards(ops: list[Operation]) -> set[Operation]:
    """The ops that may check or wait for something, or that hold or call one that may."""
    found: set[Operation] = set()
    calls = [op for op in ops if op.name in func.CALLS]
    called = {op.attr("callee").path[-1] for op in calls}

    def add(guards: list[Operation]) -> None:
        for guard in guards:
            op: Operation | None = guard
            while op is not None and op not in found:
                found.add(op)
                op = op.parent_op

    stopping = Effect.OBSERVABLE | Effect.UNMODELLED
    add([op for op in ops if effects_of(op) & stopping and op.name not in _NO_GUARD])
    callees = (op for op in ops if op.name in func.FUNCTIONS and func.function_name(op) in called)
    if any(callee in found or not func.has_body(callee) for callee in callees):
        add(calls)
    return found


@provides("movable", "depends_on")
def motion(request: Request) -> None:
    guards = _guards(request.program.ops)
    for block in request.program.blocks:
        floor = 0
        for op in block:
            if op in guards:
                floor = op.id
            elif _is_movable(op):
                request.rows["movable"].append((op.id, floor * bool(effects_of(op) & Effect.TRAPS)))
                sources = {value.producer for inner in op.walk() for value in inner.operands}
                request.rows["depends_on"] += [
                    (op.id, source.id) for source in sources if source and source.parent is block
                ]
