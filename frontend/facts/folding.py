"""What can be computed from constants, and which results equal a value that is already there."""

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import flow
from lastuse.ir.dialects.effects import is_pure
from lastuse.ir.dialects.folding import fold_inputs, is_small, is_understood, literal
from lastuse.ir.dialects.identities import DIMS, SELECTORS, Identity, identities, spell_constant
from lastuse.ir.ops import record_of

_MAY_GIVE_CONSTANTS = frozenset({*DIMS, *SELECTORS, "tensor.cast"})


def _may_be_constant(value: Value) -> bool:
    """Spares the rules the many values that are plainly not constants."""
    if value.producer is not None:
        return record_of(value.producer).folds or value.producer.name in _MAY_GIVE_CONSTANTS
    return value.index > 0 and value.block.parent_op.name == "scf.for"


def _is_evaluable(op: Operation, *, on_device: bool) -> bool:
    if op.name in DIMS:
        return True
    if not record_of(op).folds or not is_pure(op) or not is_understood(op):
        return False
    # Tensor constants do not belong in a dispatch that is already formed.
    if on_device and op.result.type.kind == "tensor":
        return False
    return all(is_small(value.type) for value in op.results)


@provides("literal_value", "fold_arity", "fold_input", "fold_output", "selects_region")
def _evaluable(request: Request) -> None:
    rows = request.rows
    on_device: set[Operation | None] = set()
    for op in request.program.ops:
        if op.regions and (op.name == flow.WORKGROUPS or op.parent_op in on_device):
            on_device.add(op)
        if not op.operands:
            rows["literal_value"] += [(value.id,) for value in op.results if literal(value)]
            continue
        inputs = fold_inputs(op)
        if not all(map(_may_be_constant, inputs)):
            continue
        # Attributes of a region op, such as an affinity, would be lost with it.
        selects = op.name in SELECTORS and not op.attributes
        if selects or _is_evaluable(op, on_device=op.parent_op in on_device):
            rows["fold_arity"].append((op.id, len(inputs)))
            rows["fold_input"] += [(op.id, at, value.id) for at, value in enumerate(inputs)]
            rows["fold_output"] += [(op.id, value.id) for value in op.results]
            if selects:
                rows["selects_region"].append((op.id,))


@provides("identity", "identity_if", "copying_op", "slicing_op", "slice_destination")
def _identities(request: Request) -> None:
    rows = request.rows
    for op in request.program.ops:
        if op.name in ("tensor.insert_slice", "tensor.parallel_insert_slice"):
            rows["slice_destination"].append((op.operands[1].id,))
        found = list(filter(_may_hold, identities(op))) if op.results else []
        if found and not (op.regions or is_understood(op)):
            continue
        for value, source, guard, spelling in found:
            if guard is None:
                rows["identity"].append((op.id, value.id, source.id))
            else:
                rows["identity_if"].append((op.id, value.id, source.id, guard.id, spelling))
        if found and op.result.type.kind == "tensor":
            if op.name == "tensor.extract_slice":
                rows["slicing_op"].append((op.id,))
            elif op.name.startswith(("arith.", "tensor.insert")) and op.name != "arith.select":
                rows["copying_op"].append((op.id,))


def _may_hold(identity: Identity) -> bool:
    if identity.guard is None:
        return True
    text = literal(identity.guard)
    if text is None:
        return _may_be_constant(identity.guard)
    return spell_constant(text, identity.guard.type) == identity.spelling


PROVIDERS = [_evaluable, _identities]
