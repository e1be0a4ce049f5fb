"""The `stream` ops that an execution region can hold: where each runs, and its buffers' sizes."""

from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.ops import record_of
from lastuse.ir.ops.stream import RECORDS

BARRIER = "stream.async.barrier"
#: Ops that give operand 0 another name, and move no data.
METADATA = frozenset(name for name, it in RECORDS.items() if it.views and not it.host_role)
_LISTED = stream.DISPATCHES | stream.REGIONS


def is_work(op: Operation) -> bool:
    """Whether a device can run `op`. A region has no way to give a scalar to the host."""
    return record_of(op).device_work and all(value.type.kind == "resource" for value in op.results)


def operand_sizes(op: Operation) -> dict[Value, Value]:
    """The size of each resource that device work is given."""
    operands = op.operands
    if op.name in _LISTED:
        return {operands[binding.operand]: binding.size for binding in stream.bindings(op)}
    return {v: operands[at + 1] for at, v in enumerate(operands) if v.type.kind == "resource"}


def result_size(value: Value) -> Value:
    """The size of a result of device work."""
    size = stream.result_size(value)
    assert size is not None
    return size


class Affinities:
    """Says where device work runs, as attribute text. Remembers what each block inherits."""

    def __init__(self) -> None:
        self._inherited: dict[Block, str | None] = {}

    def of(self, op: Operation) -> str | None:
        if stated := _transfer_affinity(op) or stream.own_affinity(op):
            return stated
        if op.block not in self._inherited:
            self._inherited[op.block] = stream.inherited_affinity(op.block.parent_op)
        return self._inherited[op.block]


def _transfer_affinity(op: Operation) -> str | None:
    """Unless a transfer says otherwise, its target runs an upload and its source any other."""
    if op.name != stream.TRANSFER:
        return None
    ends = [op.attr_text("source_affinity"), op.attr_text("target_affinity")]
    source, result = stream.lifetime(op.operands[0]), stream.lifetime(op.result)
    if source == "external" or source == "staging" != result:
        ends.reverse()
    return op.attr_text("execution_affinity") or ends[0] or ends[1]
