"""`memref`."""

from functools import partial

from lastuse.ir.dialects import traps
from lastuse.ir.ops.record import DECLARATION, TERMINATOR, UNKNOWN, Effect, Record, dialect

_view = partial(Record, views=(0,))

RECORDS = dialect(
    "memref",
    {
        "global": DECLARATION,
        "get_global": Record(),
        "alloc alloca": Record(Effect.ALLOCATES, traps=traps.dynamic, sized_from=0),
        "dealloc": Record(frees=(0,)),
        "alloca_scope generic_atomic_rmw": UNKNOWN,
        "alloca_scope.return": TERMINATOR,
        "dim": Record(traps=traps.dimension, measures=(0,)),
        "rank": Record(measures=(0,)),
        "load": Record(traps=traps.indexed(0)),
        "store": Record(traps=traps.indexed(1), reads=(), writes=(1,)),
        "copy": Record(traps=True, writes=(1,), replaces=(1,)),
        "atomic_rmw": Record(traps=True, writes=(1,), synchronises=True),
        "cast": _view(traps=traps.cast, keeps_indices=True, shaped_like=0),
        "assume_alignment": _view(traps=True, keeps_indices=True),
        "memory_space_cast": _view(keeps_indices=True),
        "subview": _view(traps=traps.sliced(0)),
        "collapse_shape": _view(traps=traps.collapse),
        "expand_shape": _view(traps=traps.dynamic),
        "transpose extract_strided_metadata": _view(),
        "reinterpret_cast reshape view": _view(traps=True),
    },
)
