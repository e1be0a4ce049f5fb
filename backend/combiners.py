"""The kinds of reduction that `affine.parallel`, `memref.atomic_rmw` and `vector` ops name."""

from typing import Any

import numpy as np

from lastuse.backend.elementwise import ELEMENTWISE, Kernel
from lastuse.backend.integers import wrapper
from lastuse.backend.values import dtype_of
from lastuse.ir.core import Operation
from lastuse.ir.types import Type

#: The `arith` op for each value of MLIR's AtomicRMWKind.
ATOMIC_KINDS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui"),
    *("minimumf", "minnumf", "minsi", "minui", "mulf", "muli", "ori", "xori"),
)
_FLOAT_IDENTITIES = {
    "addf": 0.0,
    "mulf": 1.0,
    "maximumf": -np.inf,
    "minimumf": np.inf,
    "maxnumf": np.nan,
    "minnumf": np.nan,
}


def vector_kind(name: str, element: Type) -> str:
    """The `arith` op for a `#vector.kind`."""
    if name in ("add", "mul", "and", "or", "xor"):
        return name + ("f" if element.kind == "float" else "i")
    return name


def combiner(kind: str, element: Type) -> Kernel:
    if kind == "assign":
        return lambda old, new: new
    return ELEMENTWISE[f"arith.{kind}"](Operation(f"arith.{kind}", (), [element]))


def identity(kind: str, element: Type) -> Any:
    """The value that a reduction starts from."""
    if kind in _FLOAT_IDENTITIES:
        return dtype_of(element).type(_FLOAT_IDENTITIES[kind])
    sign = 1 << (element.width - 1)
    bits = {
        "muli": 1,
        "andi": 2 * sign - 1,
        "minui": 2 * sign - 1,
        "maxsi": sign,
        "minsi": sign - 1,
    }
    return wrapper(element)(np.uint64(bits.get(kind, 0)))
