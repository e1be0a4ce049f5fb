"""IREE's `stream` dialect, in its async phase."""

from dataclasses import replace
from functools import partial

from lastuse.ir.core import Operation
from lastuse.ir.ops.record import (
    DECLARATION,
    OPAQUE,
    TERMINATOR,
    UNKNOWN,
    Effect,
    Record,
    dialect,
    everything,
)


def first_argument(op: Operation) -> int:
    """The index of the first operand that a dispatch, call or region hands on."""
    return int(op.attr("operandSegmentSizes")[0]) if op.name == "stream.async.dispatch" else 0


def _listed_ties(op: Operation) -> dict[int, int]:
    listed, first = op.attr("tied_operands", ()), first_argument(op)
    return {result: first + operand for result, operand in enumerate(listed) if operand >= 0}


_new = partial(Record, Effect.ALLOCATES, traps=True)
#: An allocation and a constant count as work, because IREE lowers them only inside a region.
_maker = partial(_new, device_work=True, size_at=-1)
_writer = partial(_new, device_work=True, size_at=1, writes=(0,), ranges=((0, 2),), blind=True)
_region = partial(Record, Effect.ALLOCATES | Effect.REGIONS, traps=True, ties=_listed_ties)
_renaming = partial(replace, views=(0,), keeps_indices=True)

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
        "tensor.trace": replace(UNKNOWN, reads=everything),
        "async.alloca": _maker(scratch=True, fills=True),
        "async.splat": _maker(fills=True, repeatable=True),
        "async.constant": _maker(repeatable=True),
        "async.clone async.transfer": _maker(copies=True, repeatable=True),
        "async.slice": _maker(copies=True, repeatable=True, ranges=((0, 2),)),
        "async.load": Record(traps=True, repeatable=True),
        "async.store": _new(writes=(0,), size_at=1),
        "async.fill": _writer(),
        "async.update": _writer(inserts=True, reads_ranges=True),
        "async.copy": _writer(ranges=((0, 2), (4, 6)), reads_ranges=True),
        "async.collective": replace(
            OPAQUE, device_work=True, size_at=1, writes=(0,), ranges=((0, 2), (5, 7))
        ),
        "async.dispatch": _new(
            device_work=True, ties=_listed_ties, repeatable=True, reads_ranges=True
        ),
        "async.call": replace(OPAQUE, device_work=True, ties=_listed_ties),
        "async.concurrent": _region(device_work=True),
        "async.execute": _region(),
        "async.parameter.load": UNKNOWN,
        "async.parameter.gather async.parameter.read": replace(UNKNOWN, writes=everything),
        "async.cast": _renaming(_new(reads=(0,), size_at=-1)),
        "async.barrier": _renaming(UNKNOWN, size_at=1),
        "resource.subview": Record(
            Effect.OBSERVABLE, traps=True, reads=(0,), views=(0,), size_at=-1
        ),
        "resource.transients": _renaming(OPAQUE, host_role="read"),
        "tensor.import": replace(OPAQUE, host_role="import", size_at=-1),
        "tensor.export": replace(OPAQUE, host_role="read"),
        "timepoint.barrier": _renaming(OPAQUE, host_role="read", size_at=1),
        "timepoint.await": _renaming(OPAQUE, host_role="check", views=everything),
        "timepoint.import": replace(OPAQUE, host_role="check"),
        "timepoint.chain_external timepoint.export": replace(OPAQUE, host_role="signal"),
    },
)
