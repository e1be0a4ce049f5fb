"""Offsets, sizes and strides, with each constant operand as its number."""

from collections.abc import Iterable

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.access import slice_columns
from lastuse.ir.dialects.arith import constant_integer


def slice_bounds(op: Operation) -> list[list[int | Value]]:
    """The offsets, sizes and strides of an op whose last three groups of operands give those."""
    return list(map(resolved, slice_columns(op)))


def resolved(entries: Iterable[int | Value]) -> list[int | Value]:
    pairs = ((it, constant_integer(it) if isinstance(it, Value) else it) for it in entries)
    return [entry if number is None else number for entry, number in pairs]
