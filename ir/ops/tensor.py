"""`tensor` and `bufferization`."""

from functools import partial

from lastuse.ir.core import Operation
from lastuse.ir.dialects import tensor, traps
from lastuse.ir.ops.record import OPAQUE, TERMINATOR, UNKNOWN, Effect, Record, dialect

_lowered = partial(Record, on_memrefs=True)
_view = partial(_lowered, views=(0,))


def _whole_target(paste: Operation) -> list[int]:
    return [1] if tensor.is_whole(paste, paste.operands[1].type) else []


RECORDS = {
    **dialect(
        "tensor",
        {
            "yield": TERMINATOR,
            "empty": _lowered(
                traps=traps.dynamic, scratch=True, fills=True, sized_from=0, cheap=True
            ),
            "splat": _lowered(
                traps=traps.dynamic, fills=True, sized_from=1, folds=True, cheap=True
            ),
            "from_elements": _lowered(folds=True),
            "generate": _lowered(Effect.REGIONS, traps=traps.dynamic, sized_from=0, cheap=True),
            "pad": _lowered(Effect.REGIONS, traps=traps.padding, cheap=True),
            "concat": _lowered(traps=traps.dynamic, inserts=True),
            "dim": Record(traps=traps.dimension, measures=(0,), on_memrefs="memref.dim"),
            "rank": Record(measures=(0,), on_memrefs="memref.rank"),
            "extract": Record(
                traps=traps.indexed(0), on_memrefs="memref.load", folds=True, cheap=True
            ),
            "insert": Record(traps=traps.indexed(1), writes=(1,), on_memrefs="memref.store"),
            "extract_slice": _view(traps=traps.sliced(0), folds=True, cheap=True),
            "insert_slice": _lowered(
                traps=traps.sliced(1), writes=(1,), replaces=_whole_target, inserts=True
            ),
            "parallel_insert_slice": _lowered(Effect.OBSERVABLE, writes=(1,), inserts=True),
            "cast": _view(traps=traps.cast, keeps_indices=True, shaped_like=0, cheap=True),
            "collapse_shape": _view(contiguous=tensor.merges_axes, folds=True),
            "expand_shape": _view(traps=traps.dynamic, folds=True),
            "reshape": _view(traps=True, dense=(0,), folds=True),
            "bitcast": Record(traps=traps.cast, views=(0,)),
            "gather": _lowered(traps=True),
            "scatter": _lowered(traps=True, writes=(1,)),
        },
    ),
    **dialect(
        "bufferization",
        {
            "alloc_tensor": _lowered(
                Effect.ALLOCATES,
                traps=traps.dynamic,
                passes=True,
                scratch=True,
                shaped_like=0,
                sized_from=0,
            ),
            "clone": Record(Effect.ALLOCATES, traps=True),
            "materialize_in_destination": _lowered(
                OPAQUE.effects, traps=True, keeps=True, writes=(1,)
            ),
            "to_tensor": Record(UNKNOWN.effects, keeps=True, shaped_like=0),
            "to_buffer dealloc_tensor": UNKNOWN,
        },
    ),
}
