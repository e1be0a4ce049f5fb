"""IREE's `flow` dialect, and the ops by which a dispatch reaches its tensors."""

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.dialects.bounds import resolved, slice_bounds
from lastuse.ir.types import Type, parse_type

#: Isolated: it has an argument for each capture, then one for each result that is not tied.
WORKGROUPS = "flow.dispatch.workgroups"
#: Its body uses outer values directly, and returns the results.
REGION = "flow.dispatch.region"
DISPATCH = "flow.dispatch"
RETURN = "flow.return"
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
    (binding,), dims = op.segments()[op.name == STORE :][:2]
    if len(dims) != binding.type.shape.count(None):
        return False
    dynamic = iter(dims)
    shape = resolved(next(dynamic) if extent is None else extent for extent in binding.type.shape)
    offsets, sizes, strides = slice_bounds(op)
    return set(offsets) <= {0} and set(strides) <= {1} and sizes == shape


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
