"""Respells the ops that would lose a copy or a tie on their way back into IREE.

IREE's folders take resources for values, which they no longer are once writes are in place.
"""

from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation
from lastuse.ir.dialects import stream


def respell(op: Operation) -> None:
    """Keep the meaning of `op`, and its number of copies."""
    if op.name in stream.DISPATCHES:
        _keep_ties_apart(op)
    elif op.name == stream.SLICE and stream.is_whole_slice(op):
        op.name = stream.CLONE
        op.set_operands([*op.operands[:2], op.operands[-1]])
    elif op.name == stream.UPDATE:
        _clone_whole_update(op)


def keep_reading_early(op: Operation) -> None:
    """IREE would read through a clone or a slice to its source, which may have changed by then."""
    is_reader = op.parent is not None and op.name in (stream.CLONE, stream.UPDATE)
    copy = op.operands[0 if op.name == stream.CLONE else 4].producer if is_reader else None
    if copy is None or copy.parent is not op.parent:
        return
    if op.name == copy.name == stream.CLONE:
        op.move_before(copy)
        op.set_operands([*copy.operands[:2], copy.operands[2]])
    elif op.name == stream.UPDATE and copy.name == stream.SLICE:
        spell_slice_as_copy(copy)


def spell_slice_as_copy(cut: Operation) -> None:
    at, (source, size, offset, end, length) = Builder.before(cut), cut.operands
    affinity = {"affinity": it} if (it := stream.own_affinity(cut)) else None
    storage = at.create(stream.ALLOCA, [length], [cut.result.type], affinity).result
    cut.name = "stream.async.copy"
    cut.set_operands([storage, length, at.integer(0), length, source, size, offset, end, length])


def _keep_ties_apart(op: Operation) -> None:
    """Custom syntax ties a result to the first operand of its name, so earlier ones get another."""
    for tied in stream.ties(op).values():
        value = op.operands[tied]
        if op.operands.index(value) == tied:
            continue
        for index, size, *_ in stream.bindings(op):
            if index < tied and op.operands[index] is value:
                cast = Builder.before(op).create(stream.CAST, [value, size, size], [value.type])
                op.set_operand(index, cast.result)


def _clone_whole_update(update: Operation) -> None:
    """IREE would replace an update of all of a clone by its source, with no copy left."""
    target, size, _, _, source, length = update.operands
    clone = target.producer
    if clone is None or clone.name != stream.CLONE or len(target.uses) > 1:
        return
    if source.type is target.type and stream.same_size(size, length):
        clone.move_before(update)
        clone.set_operands([source, length, size])
        update.result.replace_uses(target)
        update.erase()
