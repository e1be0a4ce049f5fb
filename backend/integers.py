"""MLIR's signless integers of any width, on NumPy scalars and arrays alike."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from lastuse.backend.values import dtype_of
from lastuse.ir.types import Type

Conversion = Callable[[Any], Any]


def unchanged(value: Any) -> Any:
    return value


def is_native(type: Type) -> bool:
    """Whether NumPy's own arithmetic wraps at the width of this integer type."""
    return type.element.width in (8, 16, 32, 64)


@cache
def reader(element: Type, signed: bool) -> Conversion:
    """Gives the number that the bits of an `element` mean."""
    if element.width == 1:
        return (lambda x: -x.astype(np.int8)) if signed else (lambda x: x.astype(np.uint8))
    if signed:
        return unchanged
    unsigned = np.dtype(f"u{dtype_of(element).itemsize}")
    mask = unsigned.type((1 << element.width) - 1)
    if is_native(element):
        return lambda x: x.astype(unsigned)
    return lambda x: x.astype(unsigned) & mask


@cache
def wrapper(element: Type) -> Conversion:
    """Gives the `element` that has the low bits of any integer."""
    dtype = dtype_of(element)
    if element.width == 1:
        return lambda x: (x & 1).astype(dtype)
    spare = dtype.type(8 * dtype.itemsize - element.width)
    if not spare:
        return lambda x: x.astype(dtype)
    return lambda x: (x.astype(dtype) << spare) >> spare
