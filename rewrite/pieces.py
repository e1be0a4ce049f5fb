"""Creates the ops on tensors in which the passes spell others."""

from collections.abc import Sequence

from lastuse.ir.affine import AffineMap, Dim
from lastuse.ir.attributes import DYNAMIC, array_text
from lastuse.ir.builder import Builder
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import linalg, tensor
from lastuse.ir.types import INDEX, Type

Index = Value | int


def replace(op: Operation, *values: Value) -> None:
    for result, new in zip(op.results, values, strict=True):
        new.name = new.name or result.name
        result.replace_uses(new)
    op.erase()


def value(at: Builder, index: Index) -> Value:
    return at.integer(index) if isinstance(index, int) else index


def add(at: Builder, left: Index, right: Index) -> Index:
    if isinstance(left, int) and isinstance(right, int):
        return left + right
    if left == 0 or right == 0:
        return right if left == 0 else left
    return at.create("arith.addi", [value(at, left), value(at, right)], [INDEX]).result


def sizes(at: Builder, value: Value) -> list[Index]:
    return [size(at, value, axis) for axis in range(len(value.type.shape))]


def size(at: Builder, value: Value, axis: int) -> Index:
    if (stated := value.type.shape[axis]) is not None:
        return stated
    return at.create("tensor.dim", [value, at.integer(axis)], [INDEX]).result


def empty(at: Builder, type: Type, sizes: Sequence[Index]) -> Value:
    pairs = zip(sizes, type.shape, strict=True)
    dynamic = [value(at, size) for size, stated in pairs if stated is None]
    return at.create(tensor.EMPTY, dynamic, [type]).result


def paste(
    at: Builder, piece: Value, target: Value, offsets: Sequence[Index], sizes: Sequence[Index]
) -> Value:
    # MLIR rejects a box that starts at the end of an axis, although it can only be empty.
    ends = zip(offsets, target.type.shape, strict=True)
    if 0 in sizes or any(start == extent for start, extent in ends):
        return target
    columns = {"offsets": offsets, "sizes": sizes, "strides": [1] * len(sizes)}
    static = {
        f"static_{name}": array_text(n if isinstance(n, int) else DYNAMIC for n in column)
        for name, column in columns.items()
    }
    dynamic = [[n for n in column if not isinstance(n, int)] for column in columns.values()]
    groups = [[piece], [target], *dynamic]
    return at.create_segmented(tensor.PASTE, groups, [target.type], static).result


def whole_slice(at: Builder, source: Value) -> Value:
    """All of a tensor of static shape."""
    shape = [extent or 0 for extent in source.type.shape]
    columns = {"offsets": [0] * len(shape), "sizes": shape, "strides": [1] * len(shape)}
    static = {f"static_{name}": array_text(column) for name, column in columns.items()}
    return at.create_segmented(tensor.CUT, [[source], [], [], []], [source.type], static).result


def filled(at: Builder, scalar: Value, type: Type, sizes: Sequence[Index]) -> Value:
    return linalg.create_fill(at, scalar, empty(at, type, sizes)).result


def generic(
    at: Builder, inputs: list[Value], outputs: list[Value], maps: Sequence[AffineMap] = ()
) -> Operation:
    """A `linalg.generic` with an empty body. The operands after those of `maps` are in step."""
    rank = len(outputs[0].type.shape)
    identity = AffineMap(rank, 0, tuple(map(Dim, range(rank))))
    operands = inputs + outputs
    listed = [*maps, *[identity] * (len(operands) - len(maps))]
    properties = {
        "indexing_maps": f"[{', '.join(map(str, listed))}]",
        "iterator_types": f"[{', '.join(['#linalg.iterator_type<parallel>'] * rank)}]",
    }
    types = [output.type for output in outputs]
    op = at.create_segmented(linalg.GENERIC, [inputs, outputs], types, properties)
    op.add_region().add_block(element(operand.type) for operand in operands)
    return op


def element(type: Type) -> Type:
    assert type.inner is not None
    return type.inner


def loop_index(at: Builder, axis: int) -> Value:
    return at.create("linalg.index", (), [INDEX], {"dim": f"{axis} : i64"}).result


def generated(at: Builder, body: Block, target: Value) -> Value:
    """`target` with each element set to what `body` yields for its indices."""
    op = generic(at, [], [target])
    inside = Builder.at_end(op.body)
    for index in body.arguments:
        index.replace_uses(loop_index(inside, index.index))
    for inner in body:
        inner.detach()
        inside.insert(inner)
    op.body.terminator.name = "linalg.yield"
    return op.result
