"""Spells out the ops that build a tensor in several steps, in ops that take one step each."""

from collections.abc import Callable, Sequence

from lastuse.ir.builder import Builder
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects import linalg, tensor
from lastuse.ir.dialects.access import slice_columns
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.dialects.loops import UNSIGNED_LESS, mixed
from lastuse.ir.module import Module
from lastuse.ir.ops import record_of
from lastuse.ir.types import BOOL, INDEX, shaped_type
from lastuse.rewrite import pieces
from lastuse.rewrite.bufferize import rearranging
from lastuse.rewrite.masks import MASK, unwrap_mask

# Only so many pieces can be made where they end up.
_MOST_PARTS = 16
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
    return is_plain and (bool(values) or op.name == MASK)


def _generate(op: Operation) -> None:
    at = Builder.before(op)
    pieces.replace(
        op,
        pieces.generated(
            at, op.body, at.create(tensor.EMPTY, op.operands, [op.result.type]).result
        ),
    )


def _splat(op: Operation) -> None:
    at = Builder.before(op)
    target = at.create(tensor.EMPTY, op.operands[1:], [op.result.type]).result
    pieces.replace(op, linalg.create_fill(at, op.operands[0], target).result)


def _elementwise(op: Operation) -> None:
    at, results = Builder.before(op), op.results
    inputs = list(dict.fromkeys(value for value in op.operands if value.type.kind == "tensor"))
    sizes = pieces.sizes(at, inputs[0])
    generic = pieces.generic(
        at, inputs, [pieces.empty(at, result.type, sizes) for result in results]
    )
    elements = dict(zip(inputs, generic.body.arguments, strict=False))
    inside = Builder.at_end(generic.body)
    operands = [elements.get(value, value) for value in op.operands]
    scalar = inside.create(op.name, operands, [pieces.element(result.type) for result in results])
    scalar.properties, scalar.attributes = op.properties, op.attributes
    inside.create("linalg.yield", scalar.results)
    pieces.replace(op, *generic.results)


def _assemble(op: Operation, whole: Value) -> None:
    """Replace `op` by `whole`. A part that is itself put together is pasted piece by piece."""
    pieces.replace(op, whole)
    for outer in _pastes(whole):
        part, (origin, _, _) = outer.operands[0], slice_columns(outer)
        inner = _pastes(part) if part.block is outer.block and len(part.uses) == 1 else []
        if not inner:
            continue
        at, target = Builder.before(outer), outer.operands[1]
        for paste in inner:
            offsets, sizes, _ = slice_columns(paste)
            starts = [pieces.add(at, *pair) for pair in zip(origin, offsets, strict=True)]
            target = pieces.paste(at, paste.operands[0], target, starts, sizes)
        pieces.replace(outer, target)
        for paste in reversed(inner):
            paste.erase()


def _pastes(whole: Value) -> list[Operation]:
    """The few plain pastes that make `whole` of an empty tensor and for no other use, or none."""
    found: list[Operation] = []
    while (op := whole.producer) and op.name == tensor.PASTE and len(found) < _MOST_PARTS:
        is_plain = set(op.attr("static_strides")) <= {1} and len(op.operands[0].type.shape) == len(
            whole.type.shape
        )
        if not is_plain or (found and (len(whole.uses) > 1 or op.parent is not found[0].parent)):
            return []
        found.append(op)
        whole = op.operands[1]
    return found[::-1] if op and op.name == tensor.EMPTY else []


def _concat(op: Operation) -> None:
    at, axis = Builder.before(op), op.attr("dim")
    sizes = [pieces.sizes(at, part) for part in op.operands]
    starts: list[pieces.Index] = [0]
    for size in sizes:
        starts.append(pieces.add(at, starts[-1], size[axis]))
    whole = pieces.empty(at, op.result.type, [*sizes[0][:axis], starts[-1], *sizes[0][axis + 1 :]])
    for part, size, start in zip(op.operands, sizes, starts, strict=False):
        whole = pieces.paste(
            at, part, whole, [start if a == axis else 0 for a in range(len(size))], size
        )
    _assemble(op, whole)


def _pad(op: Operation) -> None:
    at, type, body = Builder.before(op), op.result.type, op.body
    (source,), *dynamic = op.segments()
    lows, highs = map(mixed, (op.attr("static_low"), op.attr("static_high")), dynamic)
    inner = pieces.sizes(at, source)
    outer = [
        pieces.add(at, pieces.add(at, *pair), high)
        for *pair, high in zip(lows, inner, highs, strict=True)
    ]
    whole = pieces.empty(at, type, outer)
    steps = [each for each in body if each is not body.terminator]
    if any(effects_of(each) & ~_SPECULATABLE for step in steps for each in step.walk()):
        padded = pieces.generated(at, body, pieces.paste(at, source, whole, lows, inner))
        assert padded.producer is not None
        _spare_box(padded.producer.body, lows, inner)
        pieces.replace(op, padded)
        return
    is_uniform = not any(index.uses for index in body.arguments)
    if not is_uniform or any(step.operands or step.regions for step in steps):
        pieces.replace(op, pieces.paste(at, source, pieces.generated(at, body, whole), lows, inner))
        return
    for step in steps:
        step.move_before(op)
    padding = body.terminator.operands[0]
    if tuple(outer) != type.shape:
        whole = linalg.create_fill(at, padding, whole).result
        pieces.replace(op, pieces.paste(at, source, whole, lows, inner))
        return
    # The borders come last and alone, so that the source can be computed straight into its place.
    whole = pieces.paste(at, source, whole, lows, inner)
    for axis, (low, size, high) in enumerate(zip(lows, inner, highs, strict=True)):
        for start, width in ((0, low), (pieces.add(at, low, size), high)):
            offsets = [*lows[:axis], start, *[0] * (len(lows) - axis - 1)]
            sizes = [*inner[:axis], width, *outer[axis + 1 :]]
            if 0 not in sizes:
                shape = [n if isinstance(n, int) else None for n in sizes]
                border = pieces.filled(
                    at, padding, shaped_type("tensor", shape, pieces.element(type)), sizes
                )
                whole = pieces.paste(at, border, whole, offsets, sizes)
    _assemble(op, whole)


def _spare_box(body: Block, starts: Sequence[pieces.Index], sizes: Sequence[pieces.Index]) -> None:
    """Keep the elements of a box as they are. The ops of `body` might trap for their indices."""
    *steps, end = body
    at, kept = Builder.at_start(body), body.arguments[0]
    is_inside = at.integer(1, BOOL)
    for axis, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        index = pieces.loop_index(at, axis)
        offset = at.create("arith.subi", [index, pieces.value(at, start)], [INDEX]).result
        less = {"predicate": f"{UNSIGNED_LESS} : i64"}
        is_within = at.create("arith.cmpi", [offset, pieces.value(at, size)], [BOOL], less).result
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
    sizes = pieces.sizes(at, target)
    pieces.replace(op, pieces.paste(at, source, target, [0] * len(sizes), sizes))


def _cut_whole(shared: Value) -> None:
    """An iteration that pastes all of a shared output has all of it as its own slice."""
    pastes = [op for op, index in shared.uses if op.name == tensor.PARALLEL_PASTE and index == 1]
    stale = tensor.stale_reads(shared)
    if stale and len(pastes) == 1 and tensor.is_whole(pastes[0], shared.type):
        own = pieces.whole_slice(Builder.at_start(shared.block), shared)
        for user, index in stale:
            user.set_operand(index, own)


def _forall(op: Operation) -> None:
    """An iteration that looks beyond its own slices sees the output as it was at the start."""
    for shared, initial in zip(tensor.shared_outputs(op), op.segments()[-1], strict=True):
        _cut_whole(shared)
        for user, index in tensor.stale_reads(shared):
            user.set_operand(index, initial)


_EXPANDERS: dict[str, Callable[[Operation], None]] = {
    "scf.forall": _forall,
    "tensor.concat": _concat,
    "tensor.generate": _generate,
    "tensor.pad": _pad,
    "tensor.splat": _splat,
    "tensor.gather": rearranging.gather,
    "tensor.scatter": rearranging.scatter,
    "linalg.pack": rearranging.pack,
    "linalg.unpack": rearranging.pack,
    MASK: unwrap_mask,
    tensor.MATERIALIZE: _materialize,
}
