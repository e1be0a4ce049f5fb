"""Buffers through functions, calls, returns and globals."""

from lastuse.frontend.facts.buffers.sink import Handler, Sink, buffers_among
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, func
from lastuse.ir.dialects.tensor import has_memref
from lastuse.ir.ops import record_of


def _function(sink: Sink, op: Operation) -> None:
    if _is_convertible(sink, op):
        sink.state("convertible", op.id)
    if not func.has_body(op):
        return
    is_entry = op in sink.entries
    for slot in sink.program.result_slots(op):
        sink.state("result_slot", slot.id, op.id)
    for parameter in op.body.arguments:
        writable = func.argument_attributes(op, parameter.index).get("bufferization.writable")
        is_donated = writable or (is_entry and parameter.index in sink.settings.donate)
        if has_memref(parameter.type):
            _tensor_parameter(sink, parameter, True if is_donated else writable)
        elif is_donated:
            sink.state("donated", parameter.id)
        elif parameter.type.kind == "resource" and (_is_interface(sink, op) or writable is False):
            sink.borrowed(parameter, "borrowed_argument", op)
        if parameter.type.kind == "other" and _is_reached_once(parameter):
            sink.state("sole_handle", parameter.id, op.id)


def _tensor_parameter(sink: Sink, parameter: Value, writable: bool | None) -> None:
    function = parameter.block.parent_op
    if not _is_convertible(sink, function):
        sink.foreign_tensor(parameter, function)
    elif not _is_interface(sink, function):
        sink.state("private_parameter", parameter.id)
        if writable is False:
            sink.borrowed(parameter, "borrowed_argument", function)
    # A caller in the module could not tell whether a result is the buffer that it has donated.
    elif writable and function not in sink.program.callees:
        sink.state("donated", parameter.id)
    else:
        sink.borrowed(parameter, "borrowed_argument", function)


def _is_interface(sink: Sink, function: Operation) -> bool:
    """Whether someone outside calls `function`, so that its memrefs must be as its tensors were."""
    return func.is_public(function) or function in sink.entries


def _has_tensors(function: Operation) -> bool:
    signature = function.attr("function_type")
    return bool(signature) and any(map(has_memref, signature.inputs + signature.results))


def _is_convertible(sink: Sink, function: Operation) -> bool:
    is_tied = any(index >= 0 for index in function.attr("tied_operands", ()))
    return _has_tensors(function) and not is_tied and function not in sink.program.exposed


def _external_call(sink: Sink, op: Operation, callee: Operation) -> None:
    """The callee may overwrite what it does not promise only to read, and gives new buffers."""
    for index, value in buffers_among(op.operands):
        stated = func.argument_attributes(callee, index)
        only_reads = stated.get("bufferization.access") in ("none", "read")
        if value.type.kind == "resource":
            sink.operand("escapes", op, index)
            sink.state("opaque", op.id, value.id)
        else:
            is_kept = only_reads or stated.get("bufferization.writable") is False
            sink.operand("reads" if is_kept else "writes", op, index)
            sink.operand("needs_dense", op, index)
    for _, result in buffers_among(op.results):
        if result.type.kind == "resource":
            sink.borrowed(result, "unknown_op", op)
            sink.state("opaque", op.id, result.id)
        else:
            sink.state("delivers", op.id, result.id)


def _is_reached_once(handle: Value) -> bool:
    users = [user for user, _ in handle.uses if not record_of(user).inspects]
    if len(users) != 1:
        return False
    block = users[0].block
    while block is block.region.blocks[0] and block.parent_op.name in control.CHOICES:
        block = block.parent_op.block
    return block is handle.block


def _call(sink: Sink, op: Operation) -> None:
    callee = sink.program.symbols.lookup(op, op.attr("callee"))
    if callee is None or callee.name not in func.FUNCTIONS:
        sink.unknown(op)
        return
    is_convertible = _is_convertible(sink, callee)
    if is_convertible and not func.has_body(callee):
        _external_call(sink, op, callee)
        return
    if not is_convertible and (_has_tensors(callee) or not func.has_body(callee)):
        sink.unknown(op)
        return
    for index in sink.passes(op, 0, callee.body.arguments):
        if is_convertible and _is_interface(sink, callee) and has_memref(op.operands[index].type):
            sink.operand("needs_dense", op, index)
    for handle, parameter in zip(op.operands, callee.body.arguments, strict=True):
        if handle.type.kind == "other":
            sink.state("passes_handle", handle.id, parameter.id)
    for slot in sink.program.result_slots(callee):
        sink.state("returns_to", op.id, slot.id, op.results[slot.index].id)


def _return(sink: Sink, op: Operation) -> None:
    function = op.block.parent_op
    is_function = function.name in func.FUNCTIONS
    if not is_function or (_has_tensors(function) and not _is_convertible(sink, function)):
        sink.unknown(op)
        return
    for slot in sink.program.result_slots(function):
        sink.passes(op, slot.index, [slot])
        if slot.type.kind == "tensor" and _is_interface(sink, function):
            sink.hand_over(op, slot.index)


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
