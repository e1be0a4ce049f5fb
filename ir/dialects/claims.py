"""Which uses of a tensor, resource or binding only read it. Every other use claims its storage."""

from collections.abc import Container

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import flow, stream
from lastuse.ir.dialects.effects import is_modelled

STORED_KINDS = ("tensor", "resource", "binding")

#: The result is all or part of operand 0.
VIEWS = frozenset(
    {
        "flow.tensor.bitcast",
        "flow.tensor.reshape",
        "flow.tensor.tie_shape",
        "flow.tensor.transfer",
        "tensor.bitcast",
        "tensor.cast",
        "tensor.collapse_shape",
        "tensor.expand_shape",
        "tensor.extract_slice",
        "tensor.reshape",
        flow.TIE_SHAPE,
        stream.CAST,
        stream.SUBVIEW,
    }
)
#: The result is new storage with undefined contents, or a copy that the program asks for.
SCRATCH = frozenset(
    {
        "bufferization.alloc_tensor",
        "flow.tensor.empty",
        "stream.async.alloca",
        "stream.tensor.empty",
        "tensor.empty",
    }
)
#: The result is a copy of all or part of operand 0.
COPIES = frozenset(
    {"flow.tensor.clone", "flow.tensor.slice", stream.CLONE, stream.SLICE, stream.TRANSFER}
)
#: The result holds the contents of other operands than its destination.
INSERTIONS = frozenset(
    {
        "flow.tensor.update",
        "tensor.concat",
        "tensor.insert_slice",
        "tensor.parallel_insert_slice",
        stream.UPDATE,
    }
)

_READERS = COPIES | frozenset(
    {
        "flow.tensor.load",
        "stream.async.load",
        "stream.resource.size",
        "tensor.concat",
        "tensor.dim",
        "tensor.extract",
        "tensor.gather",
        "tensor.pad",
        "tensor.rank",
        "vector.gather",
        "vector.transfer_read",
        flow.LOAD,
    }
)
#: The index of the one operand that each overwrites.
_DESTINATION = {
    "flow.tensor.update": 0,
    "linalg.pack": 1,
    "linalg.softmax": 1,
    "linalg.unpack": 1,
    "tensor.insert_slice": 1,
    "tensor.parallel_insert_slice": 1,
    flow.STORE: 1,
}
_STREAM_WRITERS = frozenset(
    {
        "stream.async.copy",
        "stream.async.dispatch",
        "stream.async.fill",
        "stream.async.store",
        stream.UPDATE,
        *stream.REGIONS,
    }
)


def is_structured(op: Operation) -> bool:
    return op.name.startswith("linalg.") and bool(op.regions)


def claimed_operands(op: Operation) -> Container[int]:
    """The indices of the operands that `op` may overwrite, keep or hand on."""
    name, count = op.name, len(op.operands)
    if name in _READERS or name in VIEWS:
        return ()
    if name in _DESTINATION:
        return (_DESTINATION[name],)
    if is_structured(op):
        return range(count - len(op.results), count)
    if name in (flow.WORKGROUPS, flow.DISPATCH):
        return set(flow.ties(op).values())
    if name in _STREAM_WRITERS:
        return set(stream.ties(op).values())
    is_elementwise = name.startswith(("arith.", "math.")) and name != "arith.select"
    return () if is_elementwise and is_modelled(op) else range(count)


def inserted_operands(op: Operation) -> list[Value]:
    """What an op of `INSERTIONS` puts into its result."""
    claimed = claimed_operands(op)
    others = (value for at, value in enumerate(op.operands) if at not in claimed)
    return [value for value in others if value.type.kind in STORED_KINDS]


def resource_ties(op: Operation) -> dict[int, int]:
    """For each resource that `op` gives in the storage of an operand, that operand's index."""
    return stream.ties(op) if op.name in _STREAM_WRITERS else {}
