"""Control flow: `func`, `cf`, `scf` and `affine`. `dialects/control.py` says where values go."""

from functools import partial

from lastuse.ir.dialects import traps
from lastuse.ir.ops.linalg import destinations
from lastuse.ir.ops.record import DECLARATION, TERMINATOR, UNKNOWN, Effect, Record, dialect

_nest = partial(Record, Effect.REGIONS, passes=True)

RECORDS = {
    "builtin.module": DECLARATION,
    **dialect(
        "func",
        {
            "func": DECLARATION,
            "return": TERMINATOR,
            "call": Record(Effect.CALLS, passes=True),
            "call_indirect": UNKNOWN,
        },
    ),
    **dialect(
        "cf",
        {
            "br cond_br switch": TERMINATOR,
            "assert": Record(Effect.OBSERVABLE, traps=True, host_role="check"),
        },
    ),
    **dialect(
        "scf",
        {
            "yield condition reduce.return": TERMINATOR,
            "reduce forall.in_parallel": Record(Effect.TERMINATOR | Effect.REGIONS, passes=True),
            "if index_switch": _nest(),
            # A region of several blocks may loop for ever.
            "execute_region": _nest(traps=lambda op: len(op.regions[0].blocks) > 1),
            "for": _nest(traps=lambda op: traps.not_positive(op.operands[2:3])),
            "parallel": _nest(traps=lambda op: traps.not_positive(op.segments()[2])),
            "while": _nest(traps=True),
            "forall": _nest(traps=True, writes=destinations, on_memrefs=True),
        },
    ),
    **dialect(
        "affine",
        {
            "yield": TERMINATOR,
            "if": _nest(traps=traps.condition),
            "for": _nest(traps=traps.maps("lowerBoundMap", "upperBoundMap")),
            "parallel": _nest(traps=traps.maps("lowerBoundsMap", "upperBoundsMap")),
            "apply min max": Record(traps=traps.maps("map"), folds=True, cheap=True),
            "linearize_index": Record(),
            "delinearize_index": Record(traps=traps.has_operands_after(1)),
            "load": Record(traps=traps.affine_indexed(0)),
            "store": Record(traps=traps.affine_indexed(1), reads=(), writes=(1,)),
            "vector_load": Record(traps=True),
            "vector_store": Record(traps=True, reads=(), writes=(1,)),
        },
    ),
}
