"""IREE's `hal` and `util`."""

from dataclasses import replace

from lastuse.ir.ops.record import (
    DECLARATION,
    OPAQUE,
    TERMINATOR,
    Effect,
    Record,
    dialect,
    everything,
)

_CHECK = replace(OPAQUE, host_role="check")

RECORDS = {
    **dialect(
        "hal",
        {
            "executable": DECLARATION,
            "return": TERMINATOR,
            "element_type encoding_type": Record(),
            "buffer.length buffer_view.rank": Record(inspects=True),
            "buffer_view.element_type buffer_view.encoding_type": Record(inspects=True),
            "buffer_view.dim": Record(traps=True, inspects=True),
            "buffer.assert buffer_view.assert": replace(_CHECK, inspects=True),
            "devices.get fence.await fence.create fence.join": _CHECK,
            "fence.signal": replace(OPAQUE, host_role="signal"),
            "tensor.barrier tensor.export tensor.import": OPAQUE,
        },
    ),
    **dialect(
        "util",
        {
            "func global initializer": DECLARATION,
            "return": TERMINATOR,
            "call": Record(Effect.CALLS, passes=True),
            "global.load": Record(Effect.READS_GLOBAL),
            "global.store": Record(Effect.WRITES_GLOBAL, passes=True),
            "null cmp.eq cmp.ne sizeof": Record(passes=True),
            "range.max range.min": Record(),
            "align assume.int": Record(traps=True),
            "optimization_barrier": replace(
                OPAQUE, views=everything, keeps_indices=True, host_role="read"
            ),
            "unfoldable_constant": _CHECK,
        },
    ),
}
