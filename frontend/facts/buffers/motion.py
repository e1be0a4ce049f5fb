"""What bears on whether an op could run earlier. `rules/structure/motion.dl` decides."""

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation
from lastuse.ir.dialects import control, stream
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.ops import record_of

_HARMLESS = Effect.CONSTANT | Effect.TRAPS | Effect.REGIONS
_ON_STORAGE = Effect.ALLOCATES | Effect.READS | Effect.WRITES | Effect.TRAPS


def _only_computes(op: Operation, effects: Effect) -> bool:
    if not effects & ~_HARMLESS:
        return op.name not in control.CHOICES and op.name not in control.LOOPS
    # Tensors and resources are values, so making and writing them is no effect.
    kinds = {value.type.kind for value in (*op.operands, *op.results)}
    is_on_values = op.name == stream.SUBVIEW or not effects & ~_ON_STORAGE
    is_scheduled = op.parent is not None and op.block.parent_op.name in stream.REGIONS
    return is_on_values and kinds.isdisjoint(("memref", "binding")) and not is_scheduled


def _may_check(op: Operation, effects: Effect) -> bool:
    only_hands_on = op.name == stream.SUBVIEW or record_of(op).host_role in ("import", "read")
    return bool(effects & (Effect.OBSERVABLE | Effect.UNMODELLED)) and not only_hands_on


@provides("only_computes", "order_constraint", "depends_on")
def motion(request: Request) -> None:
    rows = request.rows
    for op in request.program.ops:
        effects = effects_of(op)
        if effects & Effect.TRAPS:
            rows["order_constraint"].append((op.id, "traps"))
        if effects & ~(_HARMLESS | Effect.TERMINATOR):
            rows["order_constraint"].append((op.id, "acts"))
            if _may_check(op, effects):
                rows["order_constraint"].append((op.id, "checks"))
        if _only_computes(op, effects):
            rows["only_computes"].append((op.id,))
            sources = {value.producer for inner in op.walk() for value in inner.operands}
            rows["depends_on"] += [
                (op.id, it.id) for it in sources if it and it.parent is op.parent
            ]
