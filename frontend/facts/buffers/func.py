"""Buffers through functions, calls, returns and globals."""

from lastuse.frontend.facts.buffers.sink import Handler, Sink, buffers_among
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, func

# These read the shape that a handle states, and never its storage.
_HANDLE_QUERIES = frozenset(
    f"hal.buffer_view.{name}" for name in ("assert", "dim", "element_type", "encoding_type", "rank")
)


def _function(sink: Sink, op: Operation) -> None:
    if not func.has_body(op):
        return
    is_entry = func.function_name(op) == sink.settings.entry
    for slot in sink.program.result_slots(op):
        sink.state("result_slot", slot.id, op.id)
    for parameter in op.body.arguments:
        writable = func.argument_attributes(op, parameter.index).get("bufferization.writable")
        if writable or (is_entry and parameter.index in sink.settings.donate):
            sink.state("donated", parameter.id)
        elif parameter.type.kind in ("resource", "tensor") and (
            func.is_public(op) or writable is False
        ):
            sink.borrowed(parameter, "borrowed_argument", op)
        if parameter.type.kind == "other" and _is_reached_once(parameter):
            sink.state("sole_handle", parameter.id, op.id)


def _is_reached_once(handle: Value) -> bool:
    users = [user for user, _ in handle.uses if user.name not in _HANDLE_QUERIES]
    if len(users) != 1:
        return False
    block = users[0].block
    while block is block.region.blocks[0] and block.parent_op.name in control.CHOICES:
        block = block.parent_op.block
    return block is handle.block


def _call(sink: Sink, op: Operation) -> None:
    callee = sink.program.symbols.lookup(op, op.attr("callee"))
    if callee is None or callee.name not in func.FUNCTIONS or not func.has_body(callee):
        sink.unknown(op)
        return
    sink.passes(op, 0, callee.body.arguments)
    for handle, parameter in zip(op.operands, callee.body.arguments, strict=True):
        if handle.type.kind == "other":
            sink.state("passes_handle", handle.id, parameter.id)
    for slot in sink.program.result_slots(callee):
        sink.state("returns_to", op.id, slot.id, op.results[slot.index].id)


def _return(sink: Sink, op: Operation) -> None:
    function = op.block.parent_op
    if function.name not in func.FUNCTIONS:
        sink.unknown(op)
        return
    for slot in sink.program.result_slots(function):
        sink.passes(op, slot.index, [slot])
        if slot.type.kind == "tensor" and func.is_public(function):
            sink.operand("hands_over", op, slot.index)


def _global(sink: Sink, op: Operation) -> None:
    if op.attr("type").kind != "resource":
        return
    if not op.attr("is_mutable") or op.attr_text("initial_value"):
        sink.state("fixed_global", op.id, "constant")
    elif func.is_public(op):
        sink.state("fixed_global", op.id, "public_global")


def _access(sink: Sink, op: Operation) -> None:
    for _, value in buffers_among(op.results or op.operands):
        variable = sink.program.symbols.lookup(op, op.attr("global"))
        if variable is None or value.type.kind != "resource":
            sink.unknown(op)
        else:
            sink.state("loads" if op.results else "stores", op.id, variable.id, value.id)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(func.FUNCTIONS, _function),
    **dict.fromkeys(func.CALLS, _call),
    **dict.fromkeys(func.RETURNS, _return),
    **dict.fromkeys(("builtin.module", *func.EXECUTABLES), lambda sink, op: None),
    "util.global": _global,
    "util.global.load": _access,
    "util.global.store": _access,
}
