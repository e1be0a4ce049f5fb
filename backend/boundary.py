"""Turns the caller's arrays into the entry function's arguments, and its results into arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from lastuse.backend.integers import is_native, wrapper
from lastuse.backend.layout import new_memref
from lastuse.backend.values import (
    ARGUMENT,
    BYTE,
    DONATED,
    Allocation,
    Array,
    BufferView,
    MemRef,
    Trap,
    as_bytes,
    dtype_of,
    fits,
    frozen,
)
from lastuse.ir.dialects.memref import stated_layout
from lastuse.ir.types import Type


def conform(given: Any, type: Type | None) -> Array:
    """`given` as an array of `type`. Raises Trap, with the end of a sentence, if it is not one."""
    array = np.asarray(given)
    if array.dtype.kind in "OSUMm":
        raise Trap(f"holds {array.dtype}, which is not a number")
    if type is None:
        return array
    dtype = dtype_of(type)
    if not fits(array.shape, type):
        raise Trap(f"has shape {list(array.shape)}, but must be a {type}")
    array = (
        array.astype(array.dtype.newbyteorder("="), copy=False)
        if not array.dtype.isnative
        else array
    )
    kinds = array.dtype.kind + dtype.kind
    # Integers have no sign in MLIR, and an .npz file keeps bf16 and f8 values as plain bytes.
    is_raw = array.dtype.type is np.void and dtype.isbuiltin != 1
    if array.itemsize == dtype.itemsize and (kinds in ("iu", "ui") or is_raw):
        array = array.view(dtype)
    elif array.dtype != dtype:
        is_loose = not isinstance(given, np.ndarray) or not type.is_shaped
        if not is_loose or not _is_representable(array, type.element):
            raise Trap(f"has dtype {array.dtype}, but must be {dtype} for a {type}")
        array = array.astype(dtype)
    if dtype.kind in "iu" and not is_native(type):
        return np.asarray(wrapper(type.element)(array))
    return array


def _is_representable(array: Array, element: Type) -> bool:
    if element.kind in ("float", "complex"):
        return array.dtype.kind in "iuf" or array.dtype.kind == dtype_of(element).kind
    if array.dtype.kind not in "iub":
        return not array.size
    return bool(((array >= -(1 << element.width - 1)) & (array < 1 << element.width)).all())


def to_argument(array: Array, type: Type, *, writeable: bool, owned: bool) -> Any:
    """The value of `type` that holds `array`: a copy if it is to be writeable."""
    kind = DONATED if owned else ARGUMENT
    if type.kind == "memref" and stated_layout(type):
        memref = new_memref(type, array.shape, lambda n: Allocation(np.empty(n, BYTE), kind))
        memref.array[...] = array
        return memref
    own = np.array(array, order="C") if writeable else frozen(np.asarray(array, order="C"))
    if type.kind == "memref":
        return MemRef(own, Allocation(as_bytes(own), kind))
    if type.kind == "resource":
        return as_bytes(own)
    if type.kind == "other":
        return BufferView(own)
    return own if type.is_shaped else own[()]


def same_bits(first: Array, second: Array) -> bool:
    left, right = as_bytes(first), as_bytes(second)
    if len(left) % 8 == 0:
        left, right = left.view(np.uint64), right.view(np.uint64)
    return np.array_equal(left, right)
