"""IREE's `stream` dialect, in its async phase."""

from dataclasses import replace
from functools import partial

from lastuse.ir.dialects import stream
from lastuse.ir.ops.record import DECLARATION, OPAQUE, TERMINATOR, UNKNOWN, Effect, Record, dialect

_new = partial(Record, Effect.ALLOCATES, traps=True)
#: An allocation and a constant count as work, because IREE lowers them only inside a region.
_work = partial(_new, device_work=True)
_region = partial(Record, Effect.ALLOCATES | Effect.REGIONS, traps=True, ties=stream.ties)

RECORDS = dialect(
    "stream",
    {
        "async.func executable": DECLARATION,
        "return yield executable.end": TERMINATOR,
        "resource.size": Record(measures=(0,)),
        "tensor.sizeof timepoint.immediate timepoint.join": Record(),
        "tensor.constant tensor.splat": _new(),
        "tensor.empty": _new(scratch=True),
        "tensor.load": Record(traps=True),
        "async.alloca": _work(scratch=True, fills=True),
        "async.splat": _work(fills=True, repeatable=True),
        "async.constant": _work(repeatable=True),
        "async.clone async.slice async.transfer": _work(copies=True, repeatable=True),
        "async.cast": _new(reads=(0,), views=(0,), keeps_indices=True),
        "async.dispatch": _work(ties=stream.ties, repeatable=True),
        "async.copy async.fill": _work(writes=(0,)),
        "async.update": _work(writes=(0,), inserts=True),
        "async.load": Record(traps=True, repeatable=True),
        "async.store": _new(writes=(0,)),
        "async.concurrent": _region(device_work=True),
        "async.execute": _region(),
        "async.call async.collective": replace(OPAQUE, device_work=True),
        "async.barrier": replace(UNKNOWN, views=(0,), keeps_indices=True),
        "async.parameter.gather async.parameter.load async.parameter.read tensor.trace": UNKNOWN,
        "resource.subview": Record(Effect.OBSERVABLE, traps=True, reads=(0,), views=(0,)),
        "tensor.import": replace(OPAQUE, host_role="import"),
        "resource.transients tensor.export timepoint.barrier": replace(OPAQUE, host_role="read"),
        "timepoint.await timepoint.import": replace(OPAQUE, host_role="check"),
        "timepoint.chain_external timepoint.export": replace(OPAQUE, host_role="signal"),
    },
)
