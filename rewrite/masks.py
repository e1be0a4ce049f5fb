"""Takes a transfer out of its `vector.mask`: it has an operand for the mask."""

from lastuse.ir.builder import set_segments
from lastuse.ir.core import Operation

MASK = "vector.mask"


def unwrap_mask(mask: Operation) -> None:
    """A mask of another op, or with values for the lanes that are off, stays."""
    inner, end = mask.body.first, mask.body.terminator
    if inner is None or len(mask.operands) > 1:
        return
    if inner is not end:
        if not inner.name.startswith("vector.transfer_") or inner.segments()[-1]:
            return
        set_segments(inner, [*inner.segments()[:-1], mask.operands])
        inner.move_before(mask)
    for result, value in zip(mask.results, end.operands, strict=True):
        value.name = value.name or result.name
        result.replace_uses(value)
    mask.erase()
