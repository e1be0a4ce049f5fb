"""Lets the users of a `stream.async.slice` use that range of its source."""

from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.types import INDEX
from lastuse.rewrite.dispatches import Part, part_at, set_part


def fold_slice(cut: Operation) -> None:
    source, size, offset, _, length = cut.operands
    for user, index in list(cut.result.uses):
        if user.name == "stream.resource.size":
            user.result.replace_uses(length)
            user.erase()
        else:
            use_range(user, index, source, size, offset)
    cut.erase()


def split_copy(copy: Operation) -> None:
    """Make a slice and an update of a `stream.async.copy`, so that each can go its own way."""
    source, length = copy.operands[4], copy.operands[8]
    affinity = {"affinity": it} if (it := stream.own_affinity(copy)) else None
    cut = Builder.before(copy).create(stream.SLICE, copy.operands[4:], [source.type], affinity)
    copy.name = stream.UPDATE
    copy.set_operands([*copy.operands[:4], cut.result, length])


def use_range(user: Operation, index: int, source: Value, size: Value, offset: Value) -> None:
    """Operand `index` lies in `source`, from `offset` on. A tied result is all of `source`."""
    at = Builder.before(user)
    if user.name == stream.UPDATE and index == 4:
        # A copy is an update whose source has a range.
        user.name, length = "stream.async.copy", user.operands[5]
        user.set_operands(
            [*user.operands[:4], source, size, offset, add(at, offset, length), length]
        )
    elif user.name in stream.DISPATCHES:
        _, _, start, end, length = part_at(user, index)
        set_part(
            user, index, Part(source, size, add(at, offset, start), add(at, offset, end), length)
        )
    else:
        user.set_operand(index, source)
        user.set_operand(index + 1, size)
        for position in (index + 2, index + 3):
            user.set_operand(position, add(at, offset, user.operands[position]))


def add(builder: Builder, left: Value, right: Value) -> Value:
    first, second = constant_integer(left), constant_integer(right)
    if first == 0 or second == 0:
        return right if first == 0 else left
    if first is not None and second is not None:
        return builder.integer(first + second)
    return builder.create("arith.addi", [left, right], [INDEX]).result
