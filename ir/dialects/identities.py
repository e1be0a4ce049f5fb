"""Ops whose result is a value that the program already has, always or for some constant operand."""

from collections.abc import Iterator
from typing import NamedTuple

from lastuse.ir.attributes import Elements, parse_attribute, parse_number
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.dialects.bounds import slice_bounds
from lastuse.ir.dialects.extents import extent
from lastuse.ir.ops import record_of
from lastuse.ir.types import Type

DIMS = frozenset({"tensor.dim", "memref.dim"})
#: Ops whose first operands say which region runs, and how many of them there are.
SELECTORS = {"scf.if": 1, "scf.index_switch": 1, "scf.for": 3}

_CASTS = frozenset({"tensor.cast", "memref.cast"})
_RESHAPES = frozenset({"flow.tensor.reshape", "tensor.collapse_shape", "tensor.expand_shape"})
_SLICINGS = frozenset({"tensor.extract_slice", "tensor.insert_slice"})


class Identity(NamedTuple):
    """`value` equals `source`, provided that `guard`, if any, is the constant `spelling`."""

    value: Value
    source: Value
    guard: Value | None = None
    spelling: str = ""


def spell(number: int | float, type: Type) -> str:
    """A text that two numbers of a type share only if they have the same bits, or are NaNs."""
    element = type.element
    return repr(number) if element.kind == "float" else str(int(number) % (1 << element.width))


def spell_constant(text: str, type: Type) -> str | None:
    """`spell` for the attribute of a scalar or a splat; None for any other."""
    try:
        constant = parse_attribute(text)
        if isinstance(constant, Elements) and constant.is_splat:
            constant = parse_number(constant.literal, type.element)
    except ValueError:
        return None
    return spell(constant, type) if isinstance(constant, int | float) else None


def identities(op: Operation) -> Iterator[Identity]:
    """Where one holds, `op` cannot trap in computing that value."""
    name, record = op.name, record_of(op)
    if record.unit is not None or record.right_unit is not None:
        yield from _arithmetic(op)
    elif name == "arith.select":
        yield from _select(op)
    elif name in _CASTS:
        yield from _cast(op)
    elif name in DIMS:
        for axis in range(len(op.operands[0].type.shape)):
            if isinstance(size := extent(op.operands[0], axis), Value):
                yield Identity(op.result, size, op.operands[1], str(axis))
    elif name == "scf.for":
        yield from _unchanged_by_loop(op)
    elif _keeps_whole(op):
        yield Identity(op.result, op.operands[0])


def _arithmetic(op: Operation) -> Iterator[Identity]:
    left, right = op.operands
    type, record = op.result.type, record_of(op)
    # In a signed division of one bit, 1 is -1, which may overflow.
    if record.right_unit is not None and type.element.width > 1:
        yield Identity(op.result, left, right, spell(record.right_unit, type))
    for other, guard in ((left, right), (right, left)):
        if record.unit is not None:
            yield Identity(op.result, other, guard, spell(record.unit, type))
        if record.absorbing is not None:
            yield Identity(op.result, guard, guard, spell(record.absorbing, type))


def _select(op: Operation) -> Iterator[Identity]:
    condition, if_true, if_false = op.operands
    if condition.type.kind == "tensor":
        return
    if if_true is if_false:
        yield Identity(op.result, if_true)
    else:
        yield Identity(op.result, if_true, condition, "1")
        yield Identity(op.result, if_false, condition, "0")


def _cast(op: Operation) -> Iterator[Identity]:
    source = op.operands[0]
    if source.type is not op.result.type and source.producer and source.producer.name == op.name:
        source = source.producer.operands[0]
    if source.type is op.result.type:
        yield Identity(op.result, source)


def _unchanged_by_loop(loop: Operation) -> Iterator[Identity]:
    yielded = loop.body.terminator.operands
    columns = (loop.operands[3:], loop.body.arguments[1:], yielded, loop.results)
    for initial, argument, following, result in zip(*columns, strict=True):
        if following is argument or following is initial:
            yield Identity(argument, initial)
            yield Identity(result, initial)


def _keeps_whole(op: Operation) -> bool:
    """Whether the op slices, inserts or reshapes all of its first operand to the same type."""
    if op.name not in _RESHAPES and op.name not in _SLICINGS:
        return False
    source, type = op.operands[0], op.result.type
    if source.type is not type or not (type.is_static or op.name == "tensor.extract_slice"):
        return False
    if op.name in _RESHAPES:
        return True
    offsets, sizes, strides = slice_bounds(op)
    return (
        set(offsets) <= {0}
        and set(strides) <= {1}
        and all(_is_extent(size, source, axis) for axis, size in enumerate(sizes))
    )


def _is_extent(size: int | Value, shaped: Value, axis: int) -> bool:
    op = size.producer if isinstance(size, Value) else None
    if op is not None and op.name in DIMS and op.operands[0] is shaped:
        return constant_integer(op.operands[1]) == axis
    return size == extent(shaped, axis)


class Outcome(NamedTuple):
    """What an op of `SELECTORS` comes to: the block that it runs once, if any, and its results."""

    block: Block | None
    values: list[Value]


def outcome(op: Operation, selectors: list[int]) -> Outcome | None:
    """What `op` does with these first operands; None for a loop that runs."""
    if op.name == "scf.for":
        modulus = 1 << op.operands[0].type.width
        bias = 0 if op.attr("unsignedCmp") else modulus // 2
        lower, upper, step = ((number + bias) % modulus - bias for number in selectors)
        return Outcome(None, op.operands[3:]) if lower >= upper and step > 0 else None
    if op.name == "scf.if":
        region = op.regions[0 if selectors[0] else 1]
    else:
        cases = op.attr("cases")
        region = op.regions[cases.index(selectors[0]) + 1 if selectors[0] in cases else 0]
    if not region.blocks:
        return Outcome(None, [])
    return Outcome(region.blocks[0], list(region.blocks[0].terminator.operands))
