"""Allocates storage, and counts allocations, live bytes and copies."""

from __future__ import annotations

import math
import weakref
from collections.abc import Sequence

import numpy as np

from lastuse.backend.values import HEAP, Allocation, Array, DType, Trap, poison
from lastuse.ir.core import Operation


class Heap:
    """Tensors and resources live until their last reference goes; memrefs until they are freed."""

    def __init__(self, limit: int) -> None:
        self.copies = self.copied_bytes = self.allocations = self.peak_bytes = 0
        #: The allocations that the program has yet to free, oldest first.
        self.unfreed: dict[Allocation, None] = {}
        #: The device that holds each resource for which one is known, by the id of its storage.
        self._devices: dict[int, str] = {}
        self._watches: dict[int, weakref.ref[Array]] = {}
        self._live_bytes = 0
        self._limit = limit

    def require(self, size: int) -> None:
        """Refuse to go on unless `size` more bytes are within the limit."""
        if self._live_bytes + size > self._limit:
            raise Trap(
                f"{self._live_bytes + size:,} bytes would be live, which passes the memory "
                f"limit of {self._limit:,} (raise it with --max-memory)"
            )

    def empty(self, shape: Sequence[int], dtype: DType) -> Array:
        """A new array, of which the caller must write every element."""
        self.require(math.prod(shape) * dtype.itemsize)
        return self.adopt(np.empty(shape, dtype))

    def poisoned(self, shape: Sequence[int], dtype: DType) -> Array:
        array = self.empty(shape, dtype)
        array.fill(poison(dtype))
        return array

    def duplicate(self, source: Array, *, is_copy: bool = True) -> Array:
        """A new array with the contents of `source`."""
        array = self.empty(source.shape, source.dtype)
        array[...] = source
        self.moved(array.nbytes, is_copy=is_copy)
        return array

    def moved(self, size: int, *, is_copy: bool = False) -> None:
        self.copies += is_copy
        self.copied_bytes += size

    def adopt(self, array: Array) -> Array:
        """Count a new array as live until it and all its views are gone."""
        storage, size = _storage(array), array.nbytes
        key = id(storage)

        def release(_: object) -> None:
            self._live_bytes -= size
            del self._watches[key]
            self._devices.pop(key, None)

        self._acquire(size)
        self._watches[key] = weakref.ref(storage, release)
        return array

    def allocate(self, size: int, kind: str, op: Operation) -> Allocation:
        """Storage for memrefs, not yet initialised, which lasts until `free`."""
        self._acquire(size)
        allocation = Allocation(np.empty(size, np.uint8), kind, op)
        if kind == HEAP:
            self.unfreed[allocation] = None
        return allocation

    def free(self, allocation: Allocation, how: str) -> None:
        allocation.ended = how
        self._live_bytes -= allocation.data.nbytes
        self.unfreed.pop(allocation, None)

    def place(self, resource: Array, device: str | None) -> Array:
        """Record which device holds `resource`."""
        if device:
            self._devices[id(_storage(resource))] = device
        return resource

    def device_of(self, resource: Array) -> str | None:
        return self._devices.get(id(_storage(resource)))

    def _acquire(self, size: int) -> None:
        self.require(size)
        self.allocations += 1
        self._live_bytes += size
        if self._live_bytes > self.peak_bytes:
            self.peak_bytes = self._live_bytes


class ScratchHeap(Heap):
    """For the inside of dispatches, whose counts nobody reads."""

    def adopt(self, array: Array) -> Array:
        self.require(array.nbytes)
        return array


def _storage(array: Array) -> Array:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array
