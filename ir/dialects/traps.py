"""Whether an op may trap with the operands and types that it has. Each test errs towards yes."""

from collections.abc import Callable, Sequence

from lastuse.ir.affine import AffineMap, Binary, Expression, subexpressions
from lastuse.ir.attributes import DYNAMIC, Elements
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.types import Type


def divides_unsafely(expression: Expression) -> bool:
    """Whether it divides by anything other than a positive constant."""
    return any(
        isinstance(part, Binary)
        and part.operator not in ("+", "*")
        and not (isinstance(part.right, int) and part.right > 0)
        for part in subexpressions(expression)
    )


def shapes_may_differ(op: Operation) -> bool:
    """The verifier checks that the shapes of operands agree only where they are static."""
    types = [value.type for value in op.operands if value.type.is_shaped]
    return len(types) > 1 and not all(type.is_static for type in types)


def _divisor(op: Operation) -> int | None:
    producer = op.operands[1].producer
    if producer is not None and producer.name == "arith.constant":
        value = producer.attr("value")
        if isinstance(value, Elements) and value.is_splat and value.literal.isdigit():
            return int(value.literal)
    return constant_integer(op.operands[1])


def unsigned_division(op: Operation) -> bool:
    return _divisor(op) in (None, 0)


def signed_division(op: Operation) -> bool:
    """The least integer divided by -1 overflows."""
    divisor, width = _divisor(op), op.result.type.element.width
    return divisor is None or (divisor + 1) % (1 << width) in (0, 1)


def maps(*names: str) -> Callable[[Operation], bool]:
    return lambda op: any(
        divides_unsafely(result) for name in names for result in op.attr(name).results
    )


def _outside(type: Type, indices: Sequence[int | None]) -> bool:
    return not type.ranked or not all(
        index is not None and extent is not None and 0 <= index < extent
        for index, extent in zip(indices, type.shape, strict=True)
    )


def indexed(position: int) -> Callable[[Operation], bool]:
    return lambda op: _outside(
        op.operands[position].type, [constant_integer(v) for v in op.operands[position + 1 :]]
    )


def affine_indexed(position: int) -> Callable[[Operation], bool]:
    def test(op: Operation) -> bool:
        map: AffineMap = op.attr("map")
        operands = [constant_integer(value) for value in op.operands[position + 1 :]]
        if None in operands or any(divides_unsafely(result) for result in map.results):
            return True
        return _outside(op.operands[position].type, map.apply(operands))

    return test


def sliced(position: int) -> Callable[[Operation], bool]:
    def test(op: Operation) -> bool:
        columns = [op.attr(f"static_{name}") for name in ("offsets", "sizes", "strides")]
        if any(DYNAMIC in column for column in columns):
            return True
        last = [start + (size - 1) * step for start, size, step in zip(*columns, strict=True)]
        whole = op.operands[position].type
        return _outside(whole, columns[0]) or _outside(whole, last)

    return test


def transfer(position: int) -> Callable[[Operation], bool]:
    def test(op: Operation) -> bool:
        type = op.operands[position].type
        vector = op.operands[0].type if position else op.result.type
        first = [constant_integer(value) for value in op.segments()[position + 1]]
        if _outside(type, first) or not op.attr("permutation_map").is_permutation:
            return True
        last = [index or 0 for index in first]
        for result, extent in zip(op.attr("permutation_map").results, vector.shape, strict=False):
            last[result.index] += (extent or 0) - 1
        return "[" in vector.text or type.inner is not type.element or _outside(type, last)

    return test


def dimension(op: Operation) -> bool:
    index = constant_integer(op.operands[1])
    return index is None or not 0 <= index < len(op.operands[0].type.shape)


def cast(op: Operation) -> bool:
    """A cast asserts what the result's type says and the source's does not."""
    source, result = op.operands[0].type, op.result.type
    if not result.ranked:
        return False
    if not source.ranked or (source.parameters and source.parameters != result.parameters):
        return True
    states_stride = any(char.isdigit() for text in result.parameters for char in text)
    if states_stride and source.parameters != result.parameters and not source.is_static:
        return True
    pairs = zip(source.shape, result.shape, strict=True)
    return any(new not in (None, old) for old, new in pairs)


def dynamic(op: Operation) -> bool:
    values = (*op.operands, *op.results)
    return not all(value.type.is_static for value in values)


def collapse(op: Operation) -> bool:
    """The verifier checks that axes are contiguous only where their strides are static."""
    return dynamic(op) or any("?" in text for text in op.operands[0].type.parameters)


def not_positive(values: Sequence[Value]) -> bool:
    return any((constant_integer(value) or 0) <= 0 for value in values)


def has_operands_after(count: int) -> Callable[[Operation], bool]:
    return lambda op: len(op.operands) > count


def condition(op: Operation) -> bool:
    return any(divides_unsafely(test) for test, _ in op.attr("condition").constraints)


def padding(op: Operation) -> bool:
    return len(op.operands) > 1 or dynamic(op)
