"""The ops of IREE's `stream` dialect in its async phase, where resources are values."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.ops import record_of
from lastuse.ir.ops.stream import RECORDS
from lastuse.ir.ops.stream import first_argument as first_argument

CLONE = "stream.async.clone"
TRANSFER = "stream.async.transfer"
SLICE = "stream.async.slice"
CAST = "stream.async.cast"
UPDATE = "stream.async.update"
SUBVIEW = "stream.resource.subview"
ALLOCA = "stream.async.alloca"
SPLAT = "stream.async.splat"
DEALLOCA = "stream.resource.dealloca"
DISPATCH = "stream.async.dispatch"
IMPORT = "stream.tensor.import"
EXPORT = "stream.tensor.export"
AWAIT = "stream.timepoint.await"
TRANSIENTS = "stream.resource.transients"
#: Our mark on a dispatch. For each result, the operand that it may overwrite, or else -1.
OPTIONAL_TIES = "lastuse.optional_ties"
#: Ops whose region sees its resource operands as arguments, and yields the results.
REGIONS = frozenset({"stream.async.execute", "stream.async.concurrent"})
#: Ops with a list of ranged resource operands and `tied_operands`.
DISPATCHES = frozenset({"stream.async.dispatch", "stream.async.call"})
#: Ops that can read a range of a resource of any lifetime on their device.
RANGE_READERS = frozenset(name for name, record in RECORDS.items() if record.reads_ranges)
#: Ops that overwrite a range of operand 0 and give it back as result 0.
WRITES = frozenset(name for name, record in RECORDS.items() if record.writes == (0,))
#: Ops that overwrite their one resource with parameters, once an optional timepoint is reached.
PARAMETER_READS = frozenset({"stream.async.parameter.gather", "stream.async.parameter.read"})


class Binding(NamedTuple):
    """A resource that a dispatch, call or region is given, and the bytes that it may touch."""

    operand: int
    size: Value
    #: None for a region, which is given the whole resource.
    offset: Value | None = None
    end: Value | None = None


def lifetime(resource: Value) -> str:
    """One of `*` (not yet known), external, staging, transient, variable and constant."""
    return resource.type.parameters[0]


def bindings(op: Operation) -> Iterator[Binding]:
    """The resource operands of a dispatch, call or region."""
    return map(Binding, *_binding_columns(op))


def _binding_columns(op: Operation) -> list[list[Any]]:
    groups = op.segments()
    first = len(groups.pop(0)) if op.name == DISPATCH else 0
    indices = [at for at, value in enumerate(groups[0], first) if value.type.kind == "resource"]
    return [indices, *groups[1 : 2 if op.name in REGIONS else 4]]


def result_sizes(op: Operation) -> list[Value]:
    """The size of each resource result of a dispatch, call or region."""
    return op.segments()[2 if op.name in REGIONS else -1]


def ties(op: Operation) -> dict[int, int]:
    """For each result that an async op makes by overwriting an operand, that operand's index."""
    return record_of(op).tied(op) if op.name in RECORDS else {}


def optional_ties(op: Operation) -> dict[int, int]:
    """As `ties`, for the results that take an operand's storage only if that costs no copy."""
    if OPTIONAL_TIES not in op.attributes:
        return {}
    listed = op.attr(OPTIONAL_TIES, ())
    return {result: operand for result, operand in enumerate(listed) if operand >= 0}


def joint_operands(op: Operation, index: int) -> list[int]:
    """The tied operands that are other ranges of the very buffer that `index` is, and `index`.

    IREE's emplacement makes such ops. They write one buffer, and each result is all of it.
    """
    tied = ties(op).values()
    if len(tied) < 2 or op.name not in DISPATCHES:
        return [index]
    parts = {each.operand: each for each in bindings(op) if not is_whole(each)}
    buffer = _uncast(op.operands[index])
    joint = [each for each in tied if each in parts and _uncast(op.operands[each]) is buffer]
    starts = {parts[each].offset for each in joint}
    return sorted(joint) if index in joint and len(starts) == len(joint) else [index]


def _uncast(value: Value) -> Value:
    while value.producer and value.producer.name == CAST:
        value = value.producer.operands[0]
    return value


def is_whole(binding: Binding) -> bool:
    if binding.offset is None or binding.end is None:
        return True
    return constant_integer(binding.offset) == 0 and same_size(binding.end, binding.size)


def named_import(op: Operation) -> Operation | None:
    """If `op` delivers a result into storage that the caller named, the import of that storage.

    `hal.tensor.alias` becomes such an update: of a `consume` import itself, with no cast between.
    """
    is_whole = op.name == UPDATE and may_replace_all(op) and op.block.parent_op.name not in REGIONS
    return consuming_import(op.operands[0]) if is_whole else None


def consuming_import(value: Value) -> Operation | None:
    """The `consume` import that has given `value`, if only waits and captures lie between."""
    maker = unawaited(value).producer
    return maker if maker is not None and maker.name == IMPORT and maker.attr("consume") else None


def unawaited(value: Value) -> Value:
    """The resource from before the waits for `value`, and from outside its regions of work."""
    while True:
        maker = value.producer or value.block.parent_op
        is_captured = maker.name in REGIONS and value.producer is None
        if not is_captured and maker.name != AWAIT:
            return value
        value = maker.operands[value.index]


def may_replace_all(update: Operation) -> bool:
    """Two sizes that are computed in different ways may still be equal."""
    size, offset, length = (constant_integer(update.operands[at]) for at in (1, 2, 5))
    return offset == 0 and (size is None or length is None or size == length)


def replaces_all(update: Operation) -> bool:
    return same_size(update.operands[1], update.operands[5])


def awaited_timepoints(op: Operation) -> list[Value]:
    """The timepoints before which the resource operands of `op` may not be ready."""
    if op.name != "stream.async.execute" and op.name not in PARAMETER_READS:
        return []
    return [value for value in op.operands if value.type.text == "!stream.timepoint"]


def own_affinity(op: Operation) -> str | None:
    """The text of the affinity that `op` itself states."""
    return op.attr_text("affinity") or op.attr_text("stream.affinity")


def inherited_affinity(op: Operation) -> str | None:
    """Where `op` runs: its own affinity, or that of the nearest op around it that has one."""
    for scope in (op, *op.ancestors()):
        if found := own_affinity(scope) or scope.attr_text("stream.affinity.default"):
            return found
    return None


class Range(NamedTuple):
    """The bytes of an operand that an op touches."""

    offset: Value
    end: Value


def ranges(op: Operation) -> dict[int, Range]:
    """By operand index, the ranges that `op` states. It may touch all of any other operand."""
    if op.name in DISPATCHES:
        indices, _, offsets, ends = _binding_columns(op)
        return dict(zip(indices, map(Range, offsets, ends), strict=False))
    return {index: Range(*op.operands[start : start + 2]) for index, start in record_of(op).ranges}


def operand_size(op: Operation, index: int) -> Value | None:
    """The size that `op` states for its resource operand `index`."""
    if op.name in DISPATCHES or op.name in REGIONS:
        return next(binding.size for binding in bindings(op) if binding.operand == index)
    if record_of(op).size_at is not None or op.name in {*PARAMETER_READS, "stream.async.load"}:
        return op.operands[index + 1] if op.name != "stream.tensor.import" else None
    return op.operands[-1] if op.name == "stream.tensor.export" else None


def result_size(resource: Value) -> Value | None:
    """The size that the op which defines `resource` states for it."""
    op = resource.producer
    if op is None:
        return None
    if op.name in DISPATCHES or op.name in REGIONS:
        resources = [result for result in op.results if result.type.kind == "resource"]
        return result_sizes(op)[resources.index(resource)]
    if op.name == "stream.timepoint.await":
        return op.operands[len(op.results) + resource.index]
    index = record_of(op).size_at
    return None if index is None else op.operands[index]


def same_size(first: Value, second: Value) -> bool:
    """Whether two index values are one value, or equal constants."""
    if first is second:
        return True
    number = constant_integer(first)
    return number is not None and number == constant_integer(second)


def is_whole_slice(op: Operation) -> bool:
    _, size, offset, end, length = op.operands
    return same_size(length, size) or (constant_integer(offset) == 0 and same_size(end, size))
