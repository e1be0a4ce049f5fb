"""Memref types, and the layouts that MLIR's verifier infers for views."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from lastuse.ir.types import Shape, Type, parse_type, shaped_type

ALLOC, DEALLOC = "memref.alloc", "memref.dealloc"

_STRIDED = re.compile(r"strided<\[(.*)\](?:,\s*offset:\s*(\S+))?>")
_LAYOUTS = ("strided<", "affine_map<")


class Layout(NamedTuple):
    """In elements. None for what is only known at run time."""

    offset: int | None
    strides: Shape

    def __str__(self) -> str:
        offset, *strides = ("?" if n is None else str(n) for n in (self.offset, *self.strides))
        return f"strided<[{', '.join(strides)}]{f', offset: {offset}' * (offset != '0')}>"


#: MLIR takes a strided layout for the identity if its affine map is one.
_IDENTITIES = (None, Layout(0, ()), Layout(0, (1,)))


@cache
def stated_layout(type: Type) -> Layout | None:
    """What a memref type promises, or None for the identity layout."""
    for parameter in type.parameters:
        if found := _STRIDED.fullmatch(parameter):
            entries = [found[2] or "0", *re.findall(r"-?\d+|\?", found[1])]
            offset, *strides = (None if entry == "?" else int(entry) for entry in entries)
            return Layout(offset, tuple(strides))
        if parameter.startswith("affine_map"):
            return any_layout(type)
    return None


def any_layout(type: Type) -> Layout:
    return Layout(None, (None,) * len(type.shape))


def memory_space(type: Type) -> tuple[str, ...]:
    return tuple(each for each in type.parameters if not each.startswith(_LAYOUTS))


@cache
def memref_type(like: Type, layout: Layout | None = None, space: tuple[str, ...] = ()) -> Type:
    """The memref with the shape and the elements of `like`."""
    assert like.inner is not None
    if not like.ranked:
        return parse_type(f"memref<{', '.join((f'*x{like.inner}', *space))}>")
    return shaped_type("memref", like.shape, like.inner, *([str(layout)] if layout else []), *space)


@cache
def layout_of(type: Type) -> Layout:
    strides: list[int | None] = [1]
    for extent in reversed(type.shape[1:]):
        # MLIR gives up on the strides outside an empty axis.
        strides.insert(0, _times(strides[0], extent) or None)
    return stated_layout(type) or Layout(0, tuple(strides[: len(type.shape)]))


def slice_layout(source: Type, offsets: Shape, steps: Shape, kept: Sequence[int]) -> Layout:
    offset, strides = layout_of(source)
    for start, stride in zip(offsets, strides, strict=True):
        shift = _times(start, stride)
        offset = None if offset is None or shift is None else offset + shift
    return Layout(offset, tuple(_times(steps[axis], strides[axis]) for axis in kept))


def collapsed_layout(source: Type, groups: Sequence[Sequence[int]]) -> Layout | None:
    if stated_layout(source) in _IDENTITIES:
        return None
    offset, strides = layout_of(source)
    found = []
    for group in map(list, groups):
        while len(group) > 1 and source.shape[group[-1]] == 1:
            group.pop()
        is_known = len(group) == 1 or source.shape[group[-1]] is not None
        found.append(strides[group[-1]] if is_known else None)
    return Layout(offset, tuple(found))


def expanded_layout(source: Type, groups: Sequence[Sequence[int]], shape: Shape) -> Layout | None:
    if stated_layout(source) in _IDENTITIES:
        return None
    offset, strides = layout_of(source)
    found: list[int | None] = [1] * len(shape)
    for group, stride in zip(groups, strides, strict=True):
        for axis in reversed(group):
            found[axis], stride = stride, _times(stride, shape[axis])
    return Layout(offset, tuple(found))


def _times(left: int | None, right: int | None) -> int | None:
    if left == 0 or right == 0:
        return 0
    return None if left is None or right is None else left * right
