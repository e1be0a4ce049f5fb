"""The ops of `bufferization`, at which tensors and memrefs meet."""

from lastuse.frontend.facts.buffers.sink import Handler, Sink
from lastuse.frontend.facts.buffers.tensor import blank
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, func, memref, tensor
from lastuse.ir.dialects.effects import Effect, effects_of

_VIEWS = frozenset(
    f"memref.{name}" for name in ("cast", "collapse_shape", "expand_shape", "subview", "transpose")
)
_LOOKS = frozenset({"memref.dim", tensor.TO_TENSOR})
_CHANGES = Effect.WRITES | Effect.FREES | Effect.CALLS | Effect.UNMODELLED
_BORDER_OPS = frozenset({tensor.TO_BUFFER, tensor.TO_TENSOR, "bufferization.dealloc_tensor"})
_MOST_NAMES = 64


def _allocation(sink: Sink, op: Operation) -> None:
    if op.attr_text("memory_space") not in (None, "0 : i64"):
        sink.state("fixed_memory", op.result.id)
        sink.state("makes", op.id, op.result.id)
    elif tensor.is_blank(op):
        blank(sink, op)
    if not tensor.is_blank(op):
        sink.operand("reads", op, 0)
        sink.state("makes", op.id, op.result.id)
        sink.state("duplicates", op.id, op.operands[0].id, op.result.id, "requested", op.id)


def _materialize(sink: Sink, op: Operation) -> None:
    sink.operand("reads", op, 0)
    if op.results:
        sink.write(op, 1, op.result)
        sink.state("replaces_all", op.id, 1)


def _to_buffer(sink: Sink, op: Operation) -> None:
    source, buffer = op.operands[0], op.result
    layout = memref.stated_layout(buffer.type)
    if buffer.type is not memref.memref_type(
        source.type, layout and memref.any_layout(buffer.type)
    ):
        sink.unknown(op)
        return
    users = _all_users(sink, buffer, {buffer})
    if users is None:
        sink.hand_over(op, 0)
        return
    sink.state("tensor", buffer.id)
    sink.state("buffer", buffer.id, op.block.id, op.id)
    for user, index in users:
        sink.state("reads", user.id, index, buffer.id)
    if op.attr("read_only"):
        sink.view(op, source, buffer, shifted=True)
    else:
        sink.write(op, 0, buffer)
    if layout is None:
        sink.state("needs_dense", op.id, 0, source.id)


def _all_users(sink: Sink, buffer: Value, seen: set[Value]) -> list[tuple[Operation, int]] | None:
    """The ops that touch a memref, also by other names. None if one of them may keep it."""
    names, users = [buffer], []
    for name in names:
        for user, index in name.uses:
            if user.name in _VIEWS:
                names.append(user.result)
            elif user.name == "arith.select":
                names += {user.result} - seen
                seen.add(user.result)
            elif (
                user.name in _LOOKS
                or effects_of(user) & (Effect.READS | Effect.WRITES)
                or (user.name in func.CALLS and _only_borrows(sink, user, index, seen))
            ):
                users.append((user, index))
            else:
                return None
    is_stored = any(index == 0 and user.name.endswith(".store") for user, index in users)
    return None if is_stored else users


def _only_borrows(sink: Sink, call: Operation, index: int, seen: set[Value]) -> bool:
    """Whether the callee is done with a memref when it returns. A declared one is taken to be."""
    callee = sink.program.symbols.lookup(call, call.attr("callee"))
    if callee is None or callee.name not in func.FUNCTIONS:
        return False
    if not func.has_body(callee):
        return all(result.type.kind != "memref" for result in call.results)
    parameter = callee.body.arguments[index]
    if parameter in seen:
        return True
    seen.add(parameter)
    return len(seen) <= _MOST_NAMES and _all_users(sink, parameter, seen) is not None


def _to_tensor(sink: Sink, op: Operation) -> None:
    source, result = op.operands[0], op.result
    if change := _lending_op(source) or _next_change(sink, op):
        sink.state("makes", op.id, result.id)
        sink.state("duplicates", op.id, source.id, result.id, "memref_may_change", change.id)
        return
    sink.state("partial", result.id, int(memref.stated_layout(source.type) is not None))
    others = [user for user, _ in source.uses if user is not op and user.name != "memref.dim"]
    is_replaced = len(others) == 1 and others[0].name == tensor.MATERIALIZE
    if not (
        op.attr("writable")
        and op.attr("restrict")
        and is_replaced
        and others[0].parent is op.parent
        and others[0].id > op.id
        # `restrict` does not rule out loads through another name for the memory.
        and not any(map(_reads_memref, sink.program.ops[op.id + 1 : others[0].id]))
    ):
        sink.borrowed(result, "memref_owned", op)


def _reads_memref(op: Operation) -> bool:
    has_memref = any(value.type.kind == "memref" for value in op.operands)
    return has_memref and bool(effects_of(op) & Effect.READS)


def _lending_op(buffer: Value) -> Operation | None:
    """The `to_buffer` that gives a memref, whose storage is freed after the last op to touch it."""
    names, seen = [buffer], {buffer}
    for op in filter(None, (name.producer for name in names)):
        if op.name == tensor.TO_BUFFER:
            return op
        if op.name in _VIEWS or op.name == "arith.select":
            for source in op.operands:
                if source.type.kind == "memref" and source not in seen:
                    seen.add(source)
                    names.append(source)
    return None


def _is_finished(sink: Sink, op: Operation) -> bool:
    """Whether the memref of `to_tensor` is a new one that no later op touches or frees."""
    buffer = op.operands[0]
    maker = buffer.producer
    if maker is None or maker.name != "memref.alloc" or maker.parent is not op.parent:
        return False
    users = _all_users(sink, buffer, {buffer}) if len(buffer.uses) <= _MOST_NAMES else None
    return users is not None and all(user.id < op.id or user.name in _LOOKS for user, _ in users)


def _next_change(sink: Sink, op: Operation) -> Operation | None:
    """An op that may change the memref of `to_tensor` while the tensor is still needed."""
    if _is_finished(sink, op):
        return None
    function = func.enclosing_function(op)
    if function is None:
        return op
    if function not in sink.memory_changes:
        sink.memory_changes[function] = _last_changes(function)
    is_repeated = any(
        outer.name not in control.CHOICES or len(outer.regions[0].blocks) > 1
        for outer in op.ancestors()
        if outer.id > function.id
    )
    for change in sink.memory_changes[function]:
        writes_back = change.name == tensor.MATERIALIZE and change.operands[1] is op.operands[0]
        if len(function.regions[0].blocks) > 1 or is_repeated:
            return change
        if change.id > op.id and not (writes_back and _ends_tensors(change)):
            return change
    returns_tensor = any(type.kind == "tensor" for type in function.attr("function_type").results)
    return function if returns_tensor and not func.is_public(function) else None


def _last_changes(function: Operation) -> list[Operation]:
    """The last two ops of a function that may write or free a memref."""
    found = [
        op
        for op in function.walk()
        if effects_of(op) & _CHANGES and op.name not in _BORDER_OPS
        if op.name in func.CALLS or any(value.type.kind == "memref" for value in op.operands)
    ]
    return found[-2:]


def _ends_tensors(op: Operation) -> bool:
    """Whether only a return of no tensor follows `op`."""
    last = op.next
    return bool(last and last.name in func.RETURNS) and not any(
        value.type.kind == "tensor" for value in op.block.terminator.operands
    )


HANDLERS: dict[str, Handler] = {
    "bufferization.dealloc_tensor": lambda sink, op: None,
    tensor.ALLOC: _allocation,
    tensor.MATERIALIZE: _materialize,
    tensor.TO_BUFFER: _to_buffer,
    tensor.TO_TENSOR: _to_tensor,
}
