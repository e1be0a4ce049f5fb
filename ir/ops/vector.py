"""`vector`."""

from lastuse.ir.core import Operation
from lastuse.ir.dialects import traps
from lastuse.ir.dialects.access import vector_axes
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.ops.record import TERMINATOR, UNKNOWN, Effect, Record, dialect


def _covered_target(write: Operation) -> list[int]:
    vector, target = (operand.type for operand in write.operands[:2])
    if write.segments()[-1] or vector.inner is not target.inner or "[" in vector.text:
        return []
    lanes = dict(zip(vector_axes(write), vector.shape, strict=True))
    covers = all(
        constant_integer(start) == 0 and extent is not None and (lanes.get(axis) or 1) >= extent
        for axis, (start, extent) in enumerate(zip(write.segments()[2], target.shape, strict=True))
    )
    return [1] if covers else []


RECORDS = dialect(
    "vector",
    {
        "yield": TERMINATOR,
        "mask": UNKNOWN,
        "print": Record(Effect.OBSERVABLE),
        "broadcast": Record(folds=True),
        "extract": Record(traps=traps.has_operands_after(1)),
        "insert": Record(traps=traps.has_operands_after(2)),
        """bitcast constant_mask contract create_mask deinterleave extract_strided_slice fma
        from_elements insert_strided_slice interleave multi_reduction outerproduct reduction scan
        shape_cast shuffle splat step to_elements transpose""": Record(),
        "transfer_read": Record(traps=traps.transfer(0), on_memrefs=True),
        "transfer_write": Record(
            traps=traps.transfer(1),
            reads=(),
            writes=(1,),
            replaces=_covered_target,
            on_memrefs=True,
        ),
        # Its indices are distances in memory.
        "gather": Record(traps=True, on_memrefs=True, contiguous=True),
        "expandload load maskedload": Record(traps=True),
        "store": Record(traps=True, reads=(), writes=(1,)),
        "compressstore maskedstore scatter": Record(traps=True, reads=(), writes=(0,)),
    },
)
