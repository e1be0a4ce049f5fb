"""What SSA values are while a program runs.

Scalars are NumPy scalars. Tensors and vectors are arrays, and a stream resource is an array of
bytes. Constants are arrays that are not writeable.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from lastuse.ir.core import Operation
from lastuse.ir.types import Shape, Type

Array = np.ndarray[Any, Any]
DType = np.dtype[Any]

BYTE = np.dtype(np.uint8)
#: Every byte of uninitialised memory. As a float it is huge, so that no tolerance hides it.
POISON = 0x7B

_ML_DTYPES = {
    "bf16": "bfloat16",
    "f8E5M2": "float8_e5m2",
    "f8E4M3": "float8_e4m3",
    "f8E3M4": "float8_e3m4",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E4M3B11FNUZ": "float8_e4m3b11fnuz",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    "f4E2M1FN": "float4_e2m1fn",
}

#: The kinds of allocation that code tells apart. Each ends the sentence "the buffer is ...".
HEAP, ARGUMENT, DONATED, GLOBAL = "on the heap", "an argument", "a donated argument", "a global"


class Trap(Exception):
    """The program cannot go on. The block that runs the op adds its name and place."""


class ReadOnlyTrap(Trap):
    """A write to memory that is not writeable."""


@dataclass(eq=False, slots=True)
class Allocation:
    """The storage behind memrefs."""

    data: Array
    #: What it is, in words for a message. The program must free what is on the HEAP.
    kind: str
    op: Operation | None = None
    #: How it came to an end, in words for a message. Empty while it is live.
    ended: str = ""


@dataclass(eq=False, slots=True)
class MemRef:
    array: Array
    allocation: Allocation
    #: It is only a part of what was allocated.
    partial: bool = False
    #: The byte of the allocation that its offset counts from. Only `memref.view` moves it.
    origin: int = 0

    @property
    def base(self) -> Array:
        """The bytes from its aligned pointer on."""
        return self.allocation.data[self.origin :]

    def read(self) -> Array:
        if self.allocation.ended:
            raise Trap(f"use after free: the buffer {self.allocation.ended}")
        return self.array

    def write(self) -> Array:
        return writable(self.read())


@dataclass(eq=False, slots=True)
class BufferView:
    """A `!hal.buffer_view`, or the `!hal.buffer` behind one."""

    array: Array
    #: An import took it with `consume`, so the program may overwrite it.
    consumed: bool = False


class Handle:
    """A device, fence or timepoint. Ops run in order, so there is nothing to wait for."""


def contents(value: Any) -> Any:
    """The array behind a memref or a buffer view. Any other value is its own contents."""
    if type(value) is MemRef:
        return value.read()
    return value.array if type(value) is BufferView else value


@cache
def dtype_of(type: Type) -> DType:
    """The dtype of a type's elements. An integer of odd width is kept sign-extended."""
    element = type.element
    if type.inner is not None and type.kind != "binding" and type.inner.is_shaped:
        raise Trap(f"the elements of {type} are not scalars, which is not supported")
    if element.kind in ("integer", "index") and 0 < element.width <= 64:
        if element.width == 1:
            return np.dtype(np.bool_)
        size = next(size for size in (1, 2, 4, 8) if element.width <= 8 * size)
        return np.dtype(f"{'u' if element.text[0] == 'u' else 'i'}{size}")
    if element.text in ("f16", "f32", "f64"):
        return np.dtype(f"f{element.width // 8}")
    if element.text in ("complex<f32>", "complex<f64>"):
        return np.dtype(f"c{element.width // 8}")
    if element.text in _ML_DTYPES:
        import ml_dtypes

        found: DType = np.dtype(getattr(ml_dtypes, _ML_DTYPES[element.text]))
        return found
    raise Trap(f"values of type {element} are not supported")


@cache
def poison(dtype: DType) -> Any:
    """What an uninitialised element reads as."""
    if dtype == np.bool_:
        return np.True_
    return np.full(dtype.itemsize, POISON, BYTE).view(dtype)[0]


def splat(value: Any, shape: Sequence[int]) -> Array:
    """A read-only array of one value, which takes no memory."""
    cell = np.array(value)
    cell.flags.writeable = False
    return np.ndarray(shape, cell.dtype, cell, 0, (0,) * len(shape))


def frozen(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def writable(array: Array) -> Array:
    if not array.flags.writeable:
        raise ReadOnlyTrap("write to a constant")
    return array


def as_bytes(array: Array) -> Array:
    """The bytes of `array`: a view if it is contiguous."""
    return np.ascontiguousarray(array).reshape(-1).view(BYTE)


def resolve_shape(shape: Shape, dynamic: Iterable[Any]) -> tuple[int, ...]:
    """Put the values of `dynamic`, in order, in place of the dynamic extents."""
    resolved: Any = shape
    if None in shape:
        remaining = iter(dynamic)
        resolved = [int(next(remaining)) if extent is None else extent for extent in shape]
    if resolved and min(resolved) < 0:
        raise Trap(f"negative extent in the shape {list(resolved)}")
    return tuple(resolved)


def fits(shape: Sequence[int], type: Type) -> bool:
    """Whether an array of this shape can have this type."""
    return not type.ranked or (
        len(shape) == len(type.shape)
        and all(wanted in (None, extent) for extent, wanted in zip(shape, type.shape, strict=True))
    )


def check_shape(array: Array, type: Type) -> Array:
    if not fits(array.shape, type):
        raise Trap(f"a value of shape {list(array.shape)} is not a {type}")
    return array
