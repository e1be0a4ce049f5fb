"""Spells out the ops that build a tensor in several steps, in ops that take one step each."""

from collections.abc import Callable, Sequence

from lastuse.ir.affine import AffineMap, Dim
from lastuse.ir.attributes import DYNAMIC, array_text
from lastuse.ir.builder import Builder, set_segments
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import linalg, tensor
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.dialects.loops import UNSIGNED_LESS, mixed
from lastuse.ir.module import Module
from lastuse.ir.ops import record_of
from lastuse.ir.types import BOOL, INDEX, Type, shaped_type

_Index = Value | int
_SPECULATABLE = Effect.CONSTANT | Effect.REGIONS | Effect.TERMINATOR


def expand(module: Module) -> None:
    for op in list(module.root.walk(EXECUTABLES)):
        expander = _EXPANDERS.get(op.name)
        if expander is None and record_of(op).elementwise:
            expander = _elementwise
        if expander and op.results and op.parent and _is_on_tensors(op):
            expander(op)


def _is_on_tensors(op: Operation) -> bool:
    values = [value for value in (*op.operands, *op.results) if value.type.kind == "tensor"]
    is_plain = all(tensor.has_memref(value.type) and value.type.ranked for value in values)
    return is_plain and (bool(values) or op.name == "vector.mask")


def _replace(op: Operation, *values: Value) -> None:
    for result, value in zip(op.results, values, strict=True):
        value.name = value.name or result.name
        result.replace_uses(value)
    op.erase()


def _value(at: Builder, index: _Index) -> Value:
    return at.integer(index) if isinstance(index, int) else index


def _sum(at: Builder, left: _Index, right: _Index) -> _Index:
    if isinstance(left, int) and isinstance(right, int):
        return left + right
    if left == 0 or right == 0:
        return right if left == 0 else left
    return at.create("arith.addi", [_value(at, left), _value(at, right)], [INDEX]).result


def _sizes(at: Builder, value: Value) -> list[_Index]:
    return [
        at.create("tensor.dim", [value, at.integer(axis)], [INDEX]).result if size is None else size
        for axis, size in enumerate(value.type.shape)
    ]


def _empty(at: Builder, type: Type, sizes: Sequence[_Index]) -> Value:
    pairs = zip(sizes, type.shape, strict=True)
    dynamic = [_value(at, size) for size, stated in pairs if stated is None]
    return at.create(tensor.EMPTY, dynamic, [type]).result


def _paste(
    at: Builder, piece: Value, target: Value, offsets: Sequence[_Index], sizes: Sequence[_Index]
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


def _filled(at: Builder, scalar: Value, type: Type, sizes: Sequence[_Index]) -> Value:
    return linalg.create_fill(at, scalar, _empty(at, type, sizes)).result


def _generic(at: Builder, inputs: list[Value], outputs: list[Value]) -> Operation:
    """A `linalg.generic` over the elements of its operands, with an empty body."""
    rank = len(outputs[0].type.shape)
    identity = AffineMap(rank, 0, tuple(map(Dim, range(rank))))
    operands = inputs + outputs
    properties = {
        "indexing_maps": f"[{', '.join([str(identity)] * len(operands))}]",
        "iterator_types": f"[{', '.join(['#linalg.iterator_type<parallel>'] * rank)}]",
    }
    types = [output.type for output in outputs]
    op = at.create_segmented(linalg.GENERIC, [inputs, outputs], types, properties)
    op.add_region().add_block(_element(operand.type) for operand in operands)
    return op


def _element(type: Type) -> Type:
    assert type.inner is not None
    return type.inner


def _generated(at: Builder, body: Block, target: Value) -> Value:
    """`target` with each element set to what `body` yields for its indices."""
    op = _generic(at, [], [target])
    inside = Builder.at_end(op.body)
    for index in body.arguments:
        axis = {"dim": f"{index.index} : i64"}
        index.replace_uses(inside.create("linalg.index", (), [INDEX], axis).result)
    for inner in body:
        inner.detach()
        inside.insert(inner)
    op.body.terminator.name = "linalg.yield"
    return op.result


def _generate(op: Operation) -> None:
    at = Builder.before(op)
    _replace(
        op, _generated(at, op.body, at.create(tensor.EMPTY, op.operands, [op.result.type]).result)
    )


def _splat(op: Operation) -> None:
    at = Builder.before(op)
    target = at.create(tensor.EMPTY, op.operands[1:], [op.result.type]).result
    _replace(op, linalg.create_fill(at, op.operands[0], target).result)


def _elementwise(op: Operation) -> None:
    at, results = Builder.before(op), op.results
    inputs = list(dict.fromkeys(value for value in op.operands if value.type.kind == "tensor"))
    sizes = _sizes(at, inputs[0])
    generic = _generic(at, inputs, [_empty(at, result.type, sizes) for result in results])
    elements = dict(zip(inputs, generic.body.arguments, strict=False))
    inside = Builder.at_end(generic.body)
    operands = [elements.get(value, value) for value in op.operands]
    scalar = inside.create(op.name, operands, [_element(result.type) for result in results])
    scalar.properties, scalar.attributes = op.properties, op.attributes
    inside.create("linalg.yield", scalar.results)
    _replace(op, *generic.results)


def _concat(op: Operation) -> None:
    at, axis = Builder.before(op), op.attr("dim")
    sizes = [_sizes(at, part) for part in op.operands]
    starts: list[_Index] = [0]
    for size in sizes:
        starts.append(_sum(at, starts[-1], size[axis]))
    whole = _empty(at, op.result.type, [*sizes[0][:axis], starts[-1], *sizes[0][axis + 1 :]])
    for part, size, start in zip(op.operands, sizes, starts, strict=False):
        whole = _paste(at, part, whole, [start if a == axis else 0 for a in range(len(size))], size)
    _replace(op, whole)


def _pad(op: Operation) -> None:
    at, type, body = Builder.before(op), op.result.type, op.body
    (source,), *dynamic = op.segments()
    lows, highs = map(mixed, (op.attr("static_low"), op.attr("static_high")), dynamic)
    inner = _sizes(at, source)
    outer = [
        _sum(at, _sum(at, *pair), high) for *pair, high in zip(lows, inner, highs, strict=True)
    ]
    whole = _empty(at, type, outer)
    steps = [each for each in body if each is not body.terminator]
    if any(effects_of(each) & ~_SPECULATABLE for step in steps for each in step.walk()):
        padded = _generated(at, body, _paste(at, source, whole, lows, inner))
        assert padded.producer is not None
        _spare_box(padded.producer.body, lows, inner)
        _replace(op, padded)
        return
    is_uniform = not any(index.uses for index in body.arguments)
    if not is_uniform or any(step.operands or step.regions for step in steps):
        _replace(op, _paste(at, source, _generated(at, body, whole), lows, inner))
        return
    for step in steps:
        step.move_before(op)
    padding = body.terminator.operands[0]
    if tuple(outer) != type.shape:
        whole = linalg.create_fill(at, padding, whole).result
        _replace(op, _paste(at, source, whole, lows, inner))
        return
    # The borders come last and alone, so that the source can be computed straight into its place.
    whole = _paste(at, source, whole, lows, inner)
    for axis, (low, size, high) in enumerate(zip(lows, inner, highs, strict=True)):
        for start, width in ((0, low), (_sum(at, low, size), high)):
            offsets = [*lows[:axis], start, *[0] * (len(lows) - axis - 1)]
            sizes = [*inner[:axis], width, *outer[axis + 1 :]]
            if 0 not in sizes:
                shape = [n if isinstance(n, int) else None for n in sizes]
                border = _filled(at, padding, shaped_type("tensor", shape, _element(type)), sizes)
                whole = _paste(at, border, whole, offsets, sizes)
    _replace(op, whole)


def _spare_box(body: Block, starts: Sequence[_Index], sizes: Sequence[_Index]) -> None:
    """Keep the elements of a box as they are. The ops of `body` might trap for their indices."""
    *steps, end = body
    at, kept = Builder.at_start(body), body.arguments[0]
    is_inside = at.integer(1, BOOL)
    for axis, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        index = at.create("linalg.index", (), [INDEX], {"dim": f"{axis} : i64"}).result
        offset = at.create("arith.subi", [index, _value(at, start)], [INDEX]).result
        less = {"predicate": f"{UNSIGNED_LESS} : i64"}
        is_within = at.create("arith.cmpi", [offset, _value(at, size)], [BOOL], less).result
        is_inside = at.create("arith.andi", [is_inside, is_within], [BOOL]).result
    choice = Builder.before(end).create("scf.if", [is_inside], [kept.type])
    Builder.at_end(choice.add_region().add_block()).create("scf.yield", [kept])
    outside = Builder.at_end(choice.add_region().add_block()).create("scf.yield", end.operands)
    for step in steps:
        if step.name != "linalg.index":
            step.move_before(outside)
    end.set_operands(choice.results)


def _materialize(op: Operation) -> None:
    at, (source, target) = Builder.before(op), op.operands
    if source.type is not target.type:
        source = at.create("tensor.cast", [source], [target.type]).result
    sizes = _sizes(at, target)
    _replace(op, _paste(at, source, target, [0] * len(sizes), sizes))


def _mask(op: Operation) -> None:
    """A transfer has an operand for its mask, and then needs no region."""
    inner = op.body.first
    if inner is op.body.terminator and len(op.operands) == 1:
        _replace(op, *op.body.terminator.operands)
        return
    is_transfer = inner is not None and inner.name.startswith("vector.transfer_")
    if inner is None or not is_transfer or len(op.operands) > 1 or inner.segments()[-1]:
        return
    if any(tensor.has_memref(value.type) for value in inner.operands):
        set_segments(inner, [*inner.segments()[:-1], op.operands])
        inner.move_before(op)
        _replace(op, *inner.results)


def _forall(op: Operation) -> None:
    """An iteration that looks beyond its own slices sees the output as it was at the start."""
    for shared, initial in zip(tensor.shared_outputs(op), op.segments()[-1], strict=True):
        for user, index in tensor.stale_reads(shared):
            user.set_operand(index, initial)


_EXPANDERS: dict[str, Callable[[Operation], None]] = {
    "scf.forall": _forall,
    "tensor.concat": _concat,
    "tensor.generate": _generate,
    "tensor.pad": _pad,
    "tensor.splat": _splat,
    "vector.mask": _mask,
    tensor.MATERIALIZE: _materialize,
}
