"""By value too, `materialize_in_destination` writes the memref that its destination stands for."""

from typing import Any

from lastuse.backend.ops.memref import materialize, to_tensor
from lastuse.backend.slices import reshaper, slicer
from lastuse.backend.translate import Code, Frame, Step, translates
from lastuse.backend.values import Array
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, tensor
from lastuse.ir.ops import record_of

_RESHAPES = ("tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape")


@translates(tensor.TO_TENSOR)
def remember_memref(code: Code, op: Operation) -> Step:
    show = code.apply(op, to_tensor(code, op))
    if not op.attr("writable"):
        return show
    given, kept = code.slot(op.operands[0]), code.spare_slot(op)

    def step(frame: Frame) -> None:
        frame[kept] = frame[given]
        show(frame)

    return step


@translates(tensor.MATERIALIZE)
def write_through(code: Code, op: Operation) -> Step:
    write = code.apply(op, materialize(code, op))
    way = _way_to_memref(op.operands[1]) if op.results and not code.overwrites_tensors else []
    if not way:
        return write
    memref, result = code.spare_slot(way.pop()), code.slot(op.result)
    views = [
        (slicer(v, v.result.type) if v.name == tensor.CUT else reshaper(v), code.fetch(v.operands))
        for v in reversed(way)
    ]

    def step(frame: Frame) -> None:
        write(frame)
        place: Array = frame[memref].write()
        for view, fetch in views:
            operands: Any = fetch(frame)
            place = view(place, operands)
        place[...] = frame[result]

    return step


def _way_to_memref(destination: Value) -> list[Operation]:
    """The views between `destination` and a writable `to_tensor`, and then that op. Or nothing."""
    way: list[Operation] = []
    value: Value | None = destination
    while value is not None:
        op = value.producer
        if op and op.name == tensor.TO_TENSOR:
            return [*way, op] if op.attr("writable") else []
        if op and (op.name == tensor.CUT or op.name in _RESHAPES):
            way.append(op)
            value = op.operands[0]
        else:
            value = _former(value)
    return []


def _former(value: Value) -> Value | None:
    """The tensor of which `value` is a later version."""
    owner = value.producer or value.block.parent_op
    if owner.name in control.SEQUENTIAL_LOOPS:
        siblings = owner.results if value.producer else value.block.arguments
        from_end = value.index - len(siblings)
        return owner.operands[from_end] if -from_end <= len(owner.operands) else None
    if value.producer is None:
        return None
    if owner.name in control.CHOICES and owner.body.terminator.name.endswith(".yield"):
        return owner.body.terminator.operands[value.index]
    index = 0 if owner.name == "tensor.cast" else record_of(owner).tied(owner).get(value.index)
    return None if index is None else owner.operands[index]
