"""Lets the readers of a `stream.async.slice` read that range of its source."""

from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.types import INDEX


def fold_slice(cut: Operation) -> None:
    source, size, offset, end, length = cut.operands
    for user, index in list(cut.result.uses):
        if user.name == "stream.resource.size":
            user.result.replace_uses(length)
            user.erase()
        elif user.name == stream.UPDATE:
            # A copy is an update whose source has a range.
            user.name = "stream.async.copy"
            user.set_operands([*user.operands[:4], source, size, offset, end, length])
        else:
            size_at, offset_at, end_at = _range_operands(user, index)
            user.set_operand(index, source)
            user.set_operand(size_at, size)
            for position in (offset_at, end_at):
                shifted = _add(Builder.before(user), offset, user.operands[position])
                user.set_operand(position, shifted)
    cut.erase()


def _range_operands(op: Operation, index: int) -> tuple[int, int, int]:
    """The indices of the size, offset and end that go with the resource operand `index`."""
    if op.name not in stream.DISPATCHES:
        return index + 1, index + 2, index + 3
    workload, arguments, resources, *_ = op.attr("operandSegmentSizes")
    position = [binding.operand for binding in stream.bindings(op)].index(index)
    size_at = workload + arguments + position
    return size_at, size_at + resources, size_at + 2 * resources


def _add(builder: Builder, left: Value, right: Value) -> Value:
    first, second = constant_integer(left), constant_integer(right)
    if first == 0 or second == 0:
        return right if first == 0 else left
    if first is not None and second is not None:
        return builder.integer(first + second)
    return builder.create("arith.addi", [left, right], [INDEX]).result
