"""Spells packing, gathering and scattering in ops that every version of MLIR can run on memrefs."""

from lastuse.ir.affine import AffineMap, Binary, Dim, Expression
from lastuse.ir.attributes import DYNAMIC
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.types import INDEX
from lastuse.rewrite import pieces


def pack(op: Operation) -> None:
    """With padding, or with tiles that only a run knows, the op itself goes on to take memrefs."""
    source, target = op.operands[:2]
    tiles = dict(zip(op.attr("inner_dims_pos"), op.attr("static_inner_tiles"), strict=True))
    if len(op.operands) > 2 or DYNAMIC in tiles.values():
        return
    rank = len(source.type.shape if op.name == "linalg.pack" else target.type.shape)
    outer = list(op.attr("outer_dims_perm", ()) or range(rank))
    read: list[Expression]
    if op.name == "linalg.pack":
        read = [Dim(outer.index(axis)) for axis in range(rank)]
        for inner, (axis, size) in enumerate(tiles.items(), rank):
            read[axis] = Binary("+", Binary("*", read[axis], size), Dim(inner))
    else:
        read = [Binary("floordiv", Dim(a), tiles[a]) if a in tiles else Dim(a) for a in outer]
        read += [Binary("mod", Dim(axis), size) for axis, size in tiles.items()]
    map = AffineMap(len(target.type.shape), 0, tuple(read))
    copy = pieces.generic(Builder.before(op), [source], [target], [map])
    Builder.at_end(copy.body).create("linalg.yield", copy.body.arguments[:1])
    pieces.replace(op, copy.result)


def gather(op: Operation) -> None:
    at, (source, indices), type = Builder.before(op), op.operands, op.result.type
    axes = op.attr("gather_dims")
    batch, window = pieces.sizes(at, indices)[:-1], pieces.sizes(at, source)
    is_reduced = len(type.shape) < len(batch) + len(window)
    kept = [1 if a in axes else n for a, n in enumerate(window) if a not in axes or not is_reduced]
    loop = pieces.generic(at, [], [pieces.empty(at, type, batch + kept)])
    inside = Builder.at_end(loop.body)
    point = [pieces.loop_index(inside, axis) for axis in range(len(type.shape))]
    position = _position(inside, indices, axes, point, len(window))
    inside.create("linalg.yield", [_extract(inside, source, position)])
    pieces.replace(op, loop.result)


def scatter(op: Operation) -> None:
    at, (source, target, indices) = Builder.before(op), op.operands
    bounds = [pieces.value(at, size) for size in pieces.sizes(at, source)]
    zero, one, result = at.integer(0), at.integer(1), None
    point, ends = [], []
    for bound in bounds:
        loop = at.create("scf.for", [zero, bound, one, target], [target.type])
        index, target = loop.add_region().add_block([INDEX, target.type]).arguments
        point.append(index)
        ends.append((at, loop.result))
        at = Builder.at_end(loop.body)
    position = _position(at, indices, op.attr("scatter_dims"), point, len(target.type.shape))
    operands = [_extract(at, source, point), target, *position]
    result = at.create("tensor.insert", operands, [target.type]).result
    for outer, given in reversed(ends):
        at.create("scf.yield", [result])
        at, result = outer, given
    pieces.replace(op, result)


def _extract(at: Builder, source: Value, position: list[Value]) -> Value:
    return at.create("tensor.extract", [source, *position], [pieces.element(source.type)]).result


def _position(
    at: Builder, indices: Value, axes: tuple[int, ...], point: list[Value], rank: int
) -> list[Value]:
    """Where in the indexed tensor, of this `rank`, the element at `point` of the other belongs."""
    count = len(indices.type.shape) - 1
    batch, window = point[:count], point[count:]
    rest = iter(
        window if len(window) < rank else (v for a, v in enumerate(window) if a not in axes)
    )
    position = []
    for axis in range(rank):
        index = (
            _extract(at, indices, [*batch, at.integer(axes.index(axis))])
            if axis in axes
            else next(rest)
        )
        position.append(
            index if index.type is INDEX else at.create("arith.index_cast", [index], [INDEX]).result
        )
    return position
