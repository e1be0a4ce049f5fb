"""What dead-code removal needs beyond effects: operands that are only handed on, and idle traps."""

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation
from lastuse.ir.dialects import flow, stream
from lastuse.ir.dialects.claims import SCRATCH
from lastuse.ir.dialects.slots import CARRYING, carriers, slot_arguments

#: They can fail only for want of memory, or because the program misstates the size of a value.
_SIZED = SCRATCH | {
    "flow.tensor.bitcast",
    "flow.tensor.clone",
    "flow.tensor.reshape",
    "flow.tensor.splat",
    "flow.tensor.tie_shape",
    "flow.tensor.transfer",
    "memref.alloc",
    "memref.alloca",
    "stream.async.constant",
    "stream.async.splat",
    "tensor.splat",
    stream.CAST,
    stream.CLONE,
    stream.TRANSFER,
}


def _is_harmless(op: Operation) -> bool:
    if op.name in (flow.WORKGROUPS, flow.REGION, *stream.REGIONS):
        # A region of several blocks may loop for ever.
        return all(len(region.blocks) <= 1 for region in op.regions)
    return op.name in _SIZED or (op.name in (flow.LOAD, flow.STORE) and flow.covers_binding(op))


@provides("harmless_trap")
def _harmless_traps(request: Request) -> None:
    request.rows["harmless_trap"] += [(op.id,) for op in request.program.ops if _is_harmless(op)]


@provides("fills_slot", "slot_argument")
def _slots(request: Request) -> None:
    rows = request.rows
    for op in request.program.ops:
        if op.name in CARRYING:
            for carrier, start, slots in carriers(op):
                rows["fills_slot"] += [(carrier.id, start + v.index, v.id) for v in slots]
            pairs = zip(slot_arguments(op), op.results, strict=False)
            rows["slot_argument"] += [(argument.id, slot.id) for argument, slot in pairs]


PROVIDERS = [_harmless_traps, _slots]
