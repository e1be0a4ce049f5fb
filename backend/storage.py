"""How IREE lays out a tensor in bytes. As a value, a tensor is always a plain array."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lastuse.backend.integers import is_native, reader, wrapper
from lastuse.backend.slices import byte_range, typed
from lastuse.backend.values import BYTE, Array, Trap, as_bytes, dtype_of
from lastuse.ir.types import Type, shaped_type


class Storage(NamedTuple):
    """A layout that no view of an array can express."""

    #: The number of bytes for a shape.
    size: Callable[[Sequence[int]], int]
    encode: Callable[[Array], Array]
    decode: Callable[[Array, Sequence[int]], Array]


@cache
def storage_of(type: Type) -> Storage | None:
    """For a tensor, vector or binding. None if its elements simply follow each other."""
    if type.kind == "binding" and type.inner:
        return storage_of(type.inner)
    element, encoding = type.element, "".join(type.parameters)
    if encoding.startswith(("#iree_encoding.layout", "#iree_encoding.padding")):
        return _resolved(encoding, element)
    return _of_elements(element, type.kind == "vector" or "packed_storage" in encoding)


def byte_size(type: Type, shape: Sequence[int]) -> int:
    storage = storage_of(type)
    return storage.size(shape) if storage else math.prod(shape) * dtype_of(type).itemsize


def to_bytes(array: Array, type: Type) -> Array:
    """A view where one is possible."""
    storage = storage_of(type)
    return storage.encode(array) if storage else as_bytes(array)


def from_bytes(data: Array, offset: Any, shape: Sequence[int], type: Type) -> Array:
    """A view where one is possible."""
    storage = storage_of(type)
    if storage is None:
        return typed(data, offset, shape, dtype_of(type))
    return storage.decode(byte_range(data, offset, offset + storage.size(shape)), shape)


def reinterpreted(array: Array, source: Type, shape: Sequence[int], result: Type) -> Array:
    data = to_bytes(array, source)
    if len(data) != byte_size(result, shape):
        raise Trap(f"{len(data)} bytes cannot be seen as a {result} of shape {list(shape)}")
    return from_bytes(data, 0, shape, result)


def _of_elements(element: Type, packs_booleans: bool) -> Storage | None:
    if element.width in (2, 4) or (element.width == 1 and packs_booleans):
        return _packed(element)
    if element.kind != "integer" or element.width == 1 or is_native(element):
        return None
    # The spare bits of an integer of odd width are zeros.
    dtype, read, wrap = dtype_of(element), reader(element, False), wrapper(element)
    return Storage(
        lambda shape: math.prod(shape) * dtype.itemsize,
        lambda array: as_bytes(read(array)),
        lambda data, shape: np.asarray(wrap(data.view(dtype).reshape(shape))),
    )


def _packed(element: Type) -> Storage:
    """Several elements to a byte, the first in its lowest bits."""
    shifts, mask = np.arange(0, 8, element.width, dtype=BYTE), (1 << element.width) - 1

    def encode(array: Array) -> Array:
        fields = np.pad(as_bytes(array) & mask, (0, -array.size % len(shifts)))
        packed: Array = np.bitwise_or.reduce(fields.reshape(-1, len(shifts)) << shifts, 1)
        return packed

    def decode(data: Array, shape: Sequence[int]) -> Array:
        fields = (data[:, None] >> shifts & mask).reshape(-1)[: math.prod(shape)]
        is_float = element.kind == "float"
        flat: Array = fields.view(dtype_of(element)) if is_float else wrapper(element)(fields)
        return flat.reshape(shape)

    return Storage(lambda shape: -(-math.prod(shape) // len(shifts)), encode, decode)


def beside_their_tiles(
    packed: Array, tiled: Sequence[int], outer: Sequence[int]
) -> tuple[Array, list[int]]:
    """A view with each tile's axis right after its outer axis, and the shape once they merge."""
    rank = packed.ndim - len(tiled)
    order, shape = [], []
    for dimension in range(rank):
        order.append(outer.index(dimension) if outer else dimension)
        shape.append(packed.shape[order[-1]])
        if dimension in tiled:
            order.append(rank + tiled.index(dimension))
            shape[-1] *= packed.shape[order[-1]]
    return packed.transpose(order), shape


def _resolved(encoding: str, element: Type) -> Storage | None:
    """A layout that IREE has chosen for a device: padded, or in tiles as by `linalg.pack`."""

    def numbers(name: str) -> list[int]:
        stated = set(re.findall(rf"{name}\W+?\[(.*?)\]", encoding))
        if len(stated) > 1 or "swizzle" in encoding or re.search(r"[-?]|true", "".join(stated)):
            raise Trap(f"the layout {encoding[:200]} is not supported")
        return [int(number) for number in re.findall(r"\d+", "".join(stated))]

    names = "innerDimsPos", "innerTileSizes", "outerDimsPerm", "padding", "scalableTiles"
    tiled, tiles, outer, padding, _ = map(numbers, names)
    plain = shaped_type("tensor", [None], element)
    if not (tiled or any(padding) or outer != sorted(outer)):
        return storage_of(plain)

    def stored_shape(shape: Sequence[int]) -> list[int]:
        counts = [n + more for n, more in zip(shape, padding or [0] * len(shape), strict=True)]
        for axis, tile in zip(tiled, tiles, strict=True):
            counts[axis] = -(-counts[axis] // tile)
        return [counts[axis] for axis in outer or range(len(shape))] + tiles

    def encode(array: Array) -> Array:
        stored = np.empty(stored_shape(array.shape), array.dtype)
        view, merged = beside_their_tiles(stored, tiled, outer)
        padded = np.zeros(merged, array.dtype)
        padded[tuple(map(slice, array.shape))] = array
        view[...] = padded.reshape(view.shape)
        return to_bytes(stored, plain)

    def decode(data: Array, shape: Sequence[int]) -> Array:
        stored = from_bytes(data, 0, stored_shape(shape), plain)
        view, merged = beside_their_tiles(stored, tiled, outer)
        return view.reshape(merged)[tuple(map(slice, shape))].copy()

    return Storage(lambda shape: byte_size(plain, stored_shape(shape)), encode, decode)
