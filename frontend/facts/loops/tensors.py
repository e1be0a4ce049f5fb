"""What the ops of loops do with the storage of tensors."""

from lastuse.frontend.facts.loops.nest import Nests
from lastuse.frontend.facts.provider import Facts, Request
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import func
from lastuse.ir.dialects.access import READ_OF, access_of
from lastuse.ir.ops import record_of
from lastuse.ir.ops.record import stored

RELATIONS = (
    "blank_tensor",
    "carried_tensor",
    "tensor_box_read",
    "tensor_box_write",
    "tensor_given_up",
    "tensor_made",
    "tensor_passed",
    "tensor_used_whole",
    "tensor_viewed",
)

_FOR_LOOPS = ("affine.for", "scf.for")


def state(request: Request, nests: Nests) -> None:
    rows = request.rows
    lends = any(op.name in func.CALLS and _tensors(op.operands) for op in nests.ops)
    for op in request.program.ops if lends else nests.ops:
        if given := _tensors(op.operands):
            _state_uses(request, op, given)
    for op in nests.ops:
        if _is_blank(op):
            rows["blank_tensor"].append((op.id,))
        elif not _is_view(op) and op.name != "arith.constant":
            rows["tensor_made"] += [(op.id, value.id) for value in _tensors(op.results)]
        if op.block.parent_op.name in _FOR_LOOPS:
            _state_versions(rows, op)


def _tensors(values: list[Value]) -> list[Value]:
    return [value for value in values if value.type.kind == "tensor"]


def _is_view(op: Operation) -> bool:
    record = record_of(op)
    only_views = bool(record.views) and len(op.results) == 1 and not record.keeps
    return only_views or op.name == "arith.select"


def _is_blank(op: Operation) -> bool:
    return op.name == "tensor.empty" and all(user.parent is op.parent for user, _ in op.result.uses)


def _state_uses(request: Request, op: Operation, given: list[Value]) -> None:
    rows, record = request.rows, record_of(op)
    if _is_view(op):
        rows["tensor_viewed"] += [(op.id, value.id, op.result.id) for value in given]
        return
    if op.name in func.CALLS:
        callee = request.program.symbols.lookup(op, op.attr("callee"))
        if callee is not None and callee.name in func.FUNCTIONS and func.has_body(callee):
            for parameter in _tensors(callee.body.arguments):
                rows["tensor_passed"].append((op.id, op.operands[parameter.index].id, parameter.id))
            return
    is_placed = record.inserts or record.copies
    taken = given if is_placed else _tensors([op.operands[at] for at in record.claimed(op)])
    rows["tensor_given_up"] += [(op.id, value.id) for value in taken]


def _state_versions(rows: Facts, op: Operation) -> None:
    """How an op that stands directly in a `for` uses and makes the tensors that it may carry."""
    if op is op.block.last:
        for argument, value in zip(op.block.arguments[1:], op.operands, strict=True):
            if argument.type.kind == "tensor":
                rows["carried_tensor"].append((argument.id, value.id))
                _state_whole_use(rows, argument)
        return
    access = access_of(op)
    if access is None or access.target.type.kind != "tensor":
        return
    if access.is_write:
        rows["tensor_box_write"].append((op.id, op.operands[0].id, access.target.id, op.result.id))
        _state_whole_use(rows, op.result)
    else:
        rows["tensor_box_read"].append((op.id, access.target.id))


def _state_whole_use(rows: Facts, tensor: Value) -> None:
    for user, index in tensor.uses:
        if index in stored(user, record_of(user).measures) or user is tensor.block.last:
            continue
        is_target = index == (user.name in READ_OF) and access_of(user) is not None
        if user.block is not tensor.block or not is_target:
            rows["tensor_used_whole"].append((tensor.id,))
            return
