"""Creates the ops that give another name to a buffer, or to a part of it."""

from lastuse.ir.attributes import DYNAMIC, array_text
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import tensor
from lastuse.ir.dialects.memref import (
    Layout,
    any_layout,
    collapsed_layout,
    expanded_layout,
    layout_of,
    memory_space,
    memref_type,
    slice_layout,
    stated_layout,
)
from lastuse.ir.types import Type, shaped_type

_COLUMNS = ("static_offsets", "static_sizes", "static_strides")


def cast(at: Builder, buffer: Value, type: Type) -> Value:
    if memory_space(buffer.type) != memory_space(type):
        moved = memref_type(buffer.type, stated_layout(buffer.type), memory_space(type))
        buffer = at.create("memref.memory_space_cast", [buffer], [moved]).result
    return buffer if buffer.type is type else at.create("memref.cast", [buffer], [type]).result


def view_type(source: Type, like: Type, layout: Layout | None) -> Type:
    return memref_type(like, layout, memory_space(source))


def recast(at: Builder, buffer: Value, like: Type) -> Value:
    """What a `tensor.cast` to `like` makes of `buffer`."""
    layout = stated_layout(buffer.type) if buffer.type.ranked else any_layout(like)
    return cast(at, buffer, view_type(buffer.type, like, layout))


def reshape_on_memrefs(op: Operation) -> None:
    """Turn a reshape of `tensor`, whose operands are memrefs already, into that of `memref`."""
    source, like, groups = op.operands[0].type, op.result.type, op.attr("reassociation")
    layout = None
    if op.name == "tensor.collapse_shape":
        layout = collapsed_layout(source, groups)
    elif op.name == "tensor.expand_shape":
        layout = expanded_layout(source, groups, like.shape)
    op.name = op.name.replace("tensor", "memref")
    op.result.type = view_type(source, like, layout)


def shaped_like(at: Builder, buffer: Value, like: Type) -> Value:
    """`buffer`, with the extents that `like` states and no others."""
    if buffer.type.shape == like.shape:
        return buffer
    layout = stated_layout(buffer.type)
    pairs = list(zip(buffer.type.shape, like.shape, strict=True))
    # Code that never runs may have cast one static extent to another, by way of a dynamic one.
    if any(None not in (old, new) and old != new for old, new in pairs):
        loose = shaped_type("memref", [None] * len(pairs), like.inner or like)
        buffer = cast(at, buffer, view_type(buffer.type, loose, layout))
    return cast(at, buffer, view_type(buffer.type, like, layout))


def subview(at: Builder, buffer: Value, boxer: Operation, piece: Type) -> Value:
    """The part of `buffer` that the cut or paste `boxer` names, with the shape of `piece`."""
    offsets, sizes, steps = (
        tuple(None if number == DYNAMIC else number for number in boxer.attr(name))
        for name in _COLUMNS
    )
    layout = slice_layout(buffer.type, offsets, steps, tensor.kept_axes(sizes, piece.shape))
    properties = {name: boxer.attr_text(name) or "" for name in _COLUMNS}
    groups = [[buffer], *boxer.segments()[-3:]]
    type = view_type(buffer.type, piece, layout)
    return at.create_segmented("memref.subview", groups, [type], properties).result


def reinterpreted(at: Builder, buffer: Value, type: Type) -> Value:
    """The dense `buffer` as `type`, which has as many elements."""
    if buffer.type is type or not type.is_static:
        return cast(at, buffer, type)
    columns = [0], type.shape, layout_of(type).strides
    properties = {
        name: array_text(number or 0 for number in column)
        for name, column in zip(_COLUMNS, columns, strict=True)
    }
    groups = [[buffer], [], [], []]
    return at.create_segmented("memref.reinterpret_cast", groups, [type], properties).result
