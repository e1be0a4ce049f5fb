"""IREE's `flow`, and the ops by which a dispatch reaches its tensors."""

from functools import partial

from lastuse.ir.dialects import flow
from lastuse.ir.ops.record import DECLARATION, OPAQUE, TERMINATOR, Effect, Record, dialect

_op = partial(Record, traps=True)

RECORDS = {
    **dialect(
        "flow",
        {
            "executable func": DECLARATION,
            "return executable_end": TERMINATOR,
            "dispatch": _op(ties=flow.ties),
            "dispatch.workgroups": _op(Effect.REGIONS, ties=flow.ties),
            "dispatch.region": _op(Effect.REGIONS),
            "dispatch.tie_shape": Record(Effect.UNMODELLED, views=(0,)),
            "dispatch.workgroup.count dispatch.workgroup.id dispatch.workgroup.size": Record(),
            "tensor.empty": _op(scratch=True),
            "tensor.load tensor.splat": _op(),
            "tensor.bitcast tensor.reshape tensor.tie_shape tensor.transfer": _op(views=(0,)),
            "tensor.clone tensor.slice": _op(copies=True),
            "tensor.store": _op(writes=(1,)),
            "tensor.update": _op(writes=(0,), inserts=True),
            "tensor.trace": OPAQUE,
        },
    ),
    **dialect(
        "iree_tensor_ext.dispatch",
        {
            "workgroup_count_from_slice workload.ordinal": Record(),
            "tensor.load": _op(),
            "tensor.store": _op(reads=(0,), writes=(1,)),
        },
    ),
}
