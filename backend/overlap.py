"""Finds overlapping buffers, which NumPy would silently copy and a real device would not."""

import numpy as np

from lastuse.backend.values import Array, Trap, writable


def address(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def overlaps(first: Array, second: Array) -> bool:
    return bool(np.may_share_memory(first, second) and np.shares_memory(first, second))


def coincide(first: Array, second: Array) -> bool:
    """Whether the two are the same memory, element for element."""
    steps = zip(first.shape, first.strides, second.strides, strict=False)
    return (
        first.shape == second.shape
        and first.itemsize == second.itemsize
        and address(first) == address(second)
        and all(extent == 1 or one == other for extent, one, other in steps)
    )


def copy_into(target: Array, source: Array) -> None:
    """Copy between arrays of one shape that are either disjoint or the same."""
    if target.shape != source.shape:
        raise Trap(f"copy from shape {list(source.shape)} to shape {list(target.shape)}")
    if not overlaps(target, source):
        writable(target)[...] = source
    elif not coincide(target, source):
        raise Trap("the source overlaps the target that it is copied to")
