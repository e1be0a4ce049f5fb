"""Makes the ops that copy a stream resource."""

from itertools import islice

from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.types import INDEX, Type

_USES_CONSULTED = 32


def clone_operand(op: Operation, index: int) -> None:
    """Give `op` a copy of its operand `index`, made just before it and on the same device."""
    source = op.operands[index]
    builder = Builder.before(op)
    size = stream.operand_size(op, index) or _size(builder, source, op)
    if timepoints := stream.awaited_timepoints(op):
        groups = [[source], [size], timepoints]
        source = builder.create_segmented("stream.timepoint.await", groups, [source.type]).result
    affinity = stream.own_affinity(op) or _nearby_affinity(source)
    _replace_operand(op, index, _clone(builder, source, size, affinity))


def remake_operand(op: Operation, index: int, maker: Operation) -> None:
    """Give `op` the result of a second `maker`, run just before it, as its operand `index`."""
    twin = Builder.before(op).insert(clone(maker))
    twin.result.type = op.operands[index].type
    _replace_operand(op, index, twin.result)


def _replace_operand(op: Operation, index: int, copy: Value) -> None:
    for each in stream.joint_operands(op, index):
        op.set_operand(each, copy)


def clone_result(source: Value) -> None:
    """Give all that need the contents of an op's result a copy, made as soon as those are ready."""
    assert source.producer is not None
    uses = []
    for user, index in list(source.uses):
        if user.name == stream.AWAIT:
            clone_result(user.results[index])
        elif index != 0 or not stream.named_import(user):
            uses.append((user, index))
    if uses:
        builder = Builder.after(source.producer)
        size = _size(builder, source, source.producer)
        copy = _clone(builder, source, size, _nearby_affinity(source))
        for user, index in uses:
            user.set_operand(index, copy)


def cast(builder: Builder, source: Value, size: Value, type: Type, affinity: str | None) -> Value:
    """`source` with the lifetime of `type`."""
    if source.type is type:
        return source
    properties = {"affinity": affinity} if affinity else None
    return builder.create(stream.CAST, [source, size, size], [type], properties).result


def _clone(builder: Builder, source: Value, size: Value, affinity: str | None) -> Value:
    if stream.lifetime(source) == "staging":
        return builder.create(stream.TRANSFER, [source, size, size], [source.type]).result
    properties = {"affinity": affinity} if affinity else None
    return builder.create(stream.CLONE, [source, size, size], [source.type], properties).result


def _size(builder: Builder, resource: Value, near: Operation) -> Value:
    """The size of `resource`, as a value that is available at `builder`, in the block of `near`."""
    if size := stream.result_size(resource):
        return size
    # A user on another path may be there for just the size that it states.
    sure = {resource.block, near.block, *(outer.parent for outer in near.ancestors())}
    for user, index in islice(resource.uses, _USES_CONSULTED):
        size = stream.operand_size(user, index) if user.block in sure else None
        if size and (number := constant_integer(size)) is not None:
            return builder.integer(number)
    return builder.create("stream.resource.size", [resource], [INDEX]).result


def _nearby_affinity(resource: Value) -> str | None:
    """Where the producer of `resource` puts it, or else where one of its first users runs."""
    producer = resource.producer
    if producer and (
        placed := producer.attr_text("target_affinity") or stream.own_affinity(producer)
    ):
        return placed
    users = (user for user, _ in islice(resource.uses, 8))
    found = (user.attr_text("source_affinity") or stream.own_affinity(user) for user in users)
    return next(filter(None, found), None)
