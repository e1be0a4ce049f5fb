"""IREE's `flow` dialect, and the ops by which a dispatch reaches the tensors that are bound to it."""

from collections.abc import Iterable

from lastuse.ir.attributes import DYNAMIC
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.types import Type, parse_type

#: Isolated: it has an argument for each capture, then one for each result that is not tied.
WORKGROUPS = "flow.dispatch.workgroups"
#: Its body uses outer values directly, and returns the results.
REGION = "flow.dispatch.region"
DISPATCH = "flow.dispatch"
RETURN = "flow.return"
TIE_SHAPE = "flow.dispatch.tie_shape"
LOAD = "iree_tensor_ext.dispatch.tensor.load"
STORE = "iree_tensor_ext.dispatch.tensor.store"

_COUNT_FROM_SLICE = "iree_tensor_ext.dispatch.workgroup_count_from_slice"


def ties(op: Operation) -> dict[int, int]:
    """For each result that a dispatch makes by overwriting an operand, that operand's index."""
    workload = op.attr("operandSegmentSizes")[0]
    listed = op.attr("tied_operands", ())
    return {result: workload + operand for result, operand in enumerate(listed) if operand >= 0}


def access(binding: Value) -> str:
    """One of readonly, writeonly and readwrite."""
    return binding.type.parameters[0]


def with_access(type: Type, wanted: str) -> Type:
    """The type of a binding with another access."""
    return parse_type(type.text.replace(f"<{type.parameters[0]}:", f"<{wanted}:", 1))


def covers_binding(op: Operation) -> bool:
    """Whether a load or store touches each element of its binding, and nothing beyond."""
    (binding,), dims, _, sizes, _ = op.segments()[op.name == STORE :]
    return (
        all(offset == 0 for offset in _mixed(op.attr("static_offsets"), op.segments()[-3]))
        and all(stride == 1 for stride in _mixed(op.attr("static_strides"), op.segments()[-1]))
        and _mixed(op.attr("static_sizes"), sizes) == _mixed(binding.type.shape, dims)
    )


def always_runs(op: Operation) -> bool:
    """Whether a `flow.dispatch.workgroups` is sure to have a workgroup. Errs towards no."""
    workload = op.segments()[0]
    blocks = op.regions[1].blocks
    counts = workload
    if blocks:
        given = dict(zip(blocks[0].arguments, workload, strict=False))
        counts = [given.get(count, count) for count in blocks[0].terminator.operands]
    return len(blocks) <= 1 and all(map(_is_positive, counts))


def _is_positive(count: Value) -> bool:
    """A count that code generation chooses stands for one run of the body."""
    if count.producer is not None and count.producer.name == _COUNT_FROM_SLICE:
        return True
    return (constant_integer(count) or 0) > 0


def _mixed(static: Iterable[int | None], dynamic: list[Value]) -> list[int | Value | None]:
    """Each entry as a number if it is known, else as its operand."""
    remaining = iter(dynamic)
    entries = [next(remaining, None) if each in (None, DYNAMIC) else each for each in static]
    known = [constant_integer(each) if isinstance(each, Value) else each for each in entries]
    return [
        entry if number is None else number for entry, number in zip(entries, known, strict=True)
    ]
