"""The slots of a loop or choice: each value that it carries, and what fills and receives it."""

from collections.abc import Container, Iterator, Sequence

from lastuse.ir.attributes import array_text
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control

CARRYING = control.SEQUENTIAL_LOOPS | control.CHOICES


def carriers(op: Operation) -> Iterator[tuple[Operation, int, Sequence[Value]]]:
    """Each op whose operands, from an index on, fill slots of the loop or choice `op`.

    A result stands for its slot. So does an argument of the first region of an `scf.while`.
    """
    if op.name == "scf.while":
        before, after = (region.blocks[0] for region in op.regions)
        yield op, 0, before.arguments
        yield after.terminator, 0, before.arguments
        yield before.terminator, 1, op.results
        return
    if op.name in control.SEQUENTIAL_LOOPS:
        yield op, len(op.operands) - len(op.results), op.results
    for region in op.regions:
        for block in region.blocks:
            if block.terminator.name in ("scf.yield", "affine.yield"):
                yield block.terminator, 0, op.results


def slot_arguments(op: Operation) -> list[Value]:
    """The block arguments that come and go with the results of a loop or choice, in their order."""
    if op.name == "scf.while":
        return op.regions[1].blocks[0].arguments
    return op.body.arguments[1:] if op.name in control.SEQUENTIAL_LOOPS else []


def remove_slots(op: Operation, dead: Container[Value]) -> None:
    """Remove the slots of `op` that are in `dead`. Only what goes with them may use them."""
    for carrier, start, slots in list(carriers(op)):
        kept = [carrier.operands[start + slot.index] for slot in slots if slot not in dead]
        carrier.set_operands(carrier.operands[:start] + kept)
        if carrier.name == "affine.for":
            sizes = (*carrier.attr("operandSegmentSizes")[:-1], len(kept))
            carrier.set_attr("operandSegmentSizes", array_text(sizes, "i32"))
    if arguments := slot_arguments(op):
        pairs = zip(arguments, op.results, strict=True)
        arguments[0].block.remove_arguments({each.index for each, slot in pairs if slot in dead})
    if op.name == "scf.while":
        op.body.remove_arguments({slot.index for slot in op.body.arguments if slot in dead})
    op.remove_results({slot.index for slot in op.results if slot in dead})
