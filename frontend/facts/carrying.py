"""What dead-code removal needs beyond effects: operands that are only handed on, and idle traps."""

from lastuse.frontend.facts.claims import STORED_KINDS
from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation
from lastuse.ir.dialects.closures import CLOSURES
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.dialects.slots import CARRYING, carriers, slot_arguments


def _is_harmless(op: Operation) -> bool:
    """A dead op on tensors or resources would cost copies, and MLIR leaves its trap undefined."""
    if op.name in CLOSURES:
        # A region of several blocks may loop for ever.
        return all(len(region.blocks) <= 1 for region in op.regions)
    if op.name in CARRYING or op.name == "scf.execute_region":
        return False
    only_allocates = effects_of(op) == Effect.ALLOCATES | Effect.TRAPS
    return only_allocates or _has_stored_values(op) or _computes_elements(op.parent_op)


def _has_stored_values(op: Operation) -> bool:
    return any(value.type.kind in STORED_KINDS for value in (*op.operands, *op.results))


def _computes_elements(op: Operation | None) -> bool:
    return op is not None and op.name.startswith(("linalg.", "tensor.")) and bool(op.results)


@provides("harmless_trap")
def _harmless_traps(request: Request) -> None:
    trapping = (op for op in request.program.ops if effects_of(op) & Effect.TRAPS)
    request.rows["harmless_trap"] += [(op.id,) for op in trapping if _is_harmless(op)]


@provides("fills_slot", "slot_argument")
def _slots(request: Request) -> None:
    rows = request.rows
    for op in request.program.ops:
        if op.name in CARRYING:
            for carrier, start, slots in carriers(op):
                rows["fills_slot"] += [(carrier.id, start + v.index, v.id) for v in slots]
            pairs = zip(slot_arguments(op), op.results, strict=False)
            rows["slot_argument"] += [(argument.id, slot.id) for argument, slot in pairs]


@provides("terminator_part")
def _parallel_insertions(request: Request) -> None:
    for op in request.program.ops:
        if op.name == "scf.forall.in_parallel":
            parts = (inner for inner in op.body if inner.name == "tensor.parallel_insert_slice")
            request.rows["terminator_part"] += [(part.id, op.id) for part in parts]


PROVIDERS = [_harmless_traps, _slots, _parallel_insertions]
