"""Turns a choice between a tensor and its update into an update of the chosen elements."""

from collections import defaultdict
from collections.abc import Sequence

from lastuse.analysis.solver import Solver
from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import elementwise, tensor
from lastuse.ir.dialects.access import slice_columns
from lastuse.ir.module import Module
from lastuse.ir.types import BOOL, INDEX, Type, shaped_type
from lastuse.rewrite import pieces

#: The indices of one element.
Place = Sequence[Value | int]


def run(module: Module, solver: Solver) -> bool:
    """Returns whether anything has changed."""
    guarded: dict[tuple[Operation, int], list[Operation]] = defaultdict(list)
    for choice, update, when in solver.solve(module, ["guarded_update"]).rows("guarded_update"):
        guarded[choice, when].append(update)
    for (choice, when), updates in guarded.items():
        for update in sorted(updates, key=lambda op: op.id):
            update.move_before(choice)
            (_guard_paste if update.name == tensor.PASTE else _mask_scatter)(update, choice, when)
        choice.result.replace_uses(_typed_as(update.result, choice))
        choice.erase()
    return bool(guarded)


def _typed_as(value: Value, op: Operation) -> Value:
    if value.type is op.result.type:
        return value
    return Builder.before(op).create("tensor.cast", [value], [op.result.type]).result


def _guard_paste(paste: Operation, choice: Operation, when: int) -> None:
    at, (part, whole, *_) = Builder.before(paste), paste.operands
    bounds = {
        name: paste.attr_text(name) or ""
        for name in ("static_offsets", "static_sizes", "static_strides")
    }
    old = at.create_segmented(tensor.CUT, [[whole], *paste.segments()[2:]], [part.type], bounds)
    loop = _loop(at, [part, old.result], part, len(part.type.shape), part.type.element)
    inside = Builder.at_end(loop.body)
    offsets, sizes, strides = slice_columns(paste)
    place: list[Value | int] = list(offsets)
    static = [size if isinstance(size, int) else None for size in sizes]
    for own, axis in enumerate(tensor.kept_axes(static, part.type.shape)):
        step = _arithmetic(inside, "muli", pieces.loop_index(inside, own), strides[axis])
        place[axis] = _arithmetic(inside, "addi", step, offsets[axis])
    operands = [_holds(inside, choice, when, place), *loop.body.arguments[:2]]
    inside.create(
        "linalg.yield", inside.create("arith.select", operands, [part.type.element]).results
    )
    paste.set_operand(0, loop.result)


def _mask_scatter(scatter: Operation, choice: Operation, when: int) -> None:
    updates, indices, whole = scatter.operands
    axes = scatter.attr("dimension_map")
    rank = len(updates.type.shape) - len(whole.type.shape) + len(axes)
    loop = _loop(Builder.before(scatter), [], updates, rank, BOOL)
    at, inside = Builder.before(loop), Builder.at_end(loop.body)
    entry = [pieces.loop_index(inside, axis) for axis in range(rank)]
    place: list[Value | int] = [0] * len(whole.type.shape)
    for column, axis in enumerate(axes):
        cell: Place = [*entry, column]
        given = _extract(inside, indices, cell[: len(indices.type.shape)])
        index = inside.create("arith.index_cast", [given], [INDEX]).result
        # An update out of bounds is dropped, and its condition must not be read there.
        last = _arithmetic(at, "subi", pieces.size(at, whole, axis), 1)
        place[axis] = _arithmetic(inside, "minui", index, last)
    inside.create("linalg.yield", [_holds(inside, choice, when, place)])
    scatter.set_operands([updates, indices, loop.result, whole])


def _holds(at: Builder, choice: Operation, when: int, place: Place) -> Value:
    """Whether the condition of `choice` is `when` at `place`."""
    found = elementwise.selection(choice)
    assert found is not None
    condition = _Element(at, choice, place, elementwise.MAX_DEPTH).value_of(found[0])
    return (
        condition
        if when
        else at.create("arith.xori", [condition, at.integer(1, BOOL)], [BOOL]).result
    )


class _Element:
    """Computes what the body of an elementwise `op` would at one `place`."""

    def __init__(self, at: Builder, op: Operation, place: Place, depth: int) -> None:
        self.at, self.op, self.place, self.depth = at, op, place, depth
        self.known: dict[Value, Value] = {}

    def value_of(self, scalar: Value) -> Value:
        if scalar.block is self.op.body and scalar not in self.known:
            if (producer := scalar.producer) is None:
                self.known[scalar] = self._input(scalar.index)
            elif producer.name == "linalg.index":
                self.known[scalar] = pieces.value(self.at, self.place[producer.attr("dim")])
            else:
                for operand in producer.operands:
                    self.value_of(operand)
                self.at.insert(clone(producer, self.known))
        return self.known.get(scalar, scalar)

    def _input(self, index: int) -> Value:
        source, place = self.op.operands[index], elementwise.input_place(self.op, index, self.place)
        if self.depth and (producer := source.producer) and elementwise.is_elementwise(producer):
            element = _Element(self.at, producer, place, self.depth - 1)
            return element.value_of(producer.body.terminator.operands[0])
        return _extract(self.at, source, place)


def _loop(at: Builder, inputs: list[Value], like: Value, rank: int, element: Type) -> Operation:
    """An elementwise op, with an empty body, over the first `rank` axes of `like`."""
    type = shaped_type("tensor", like.type.shape[:rank], element)
    sizes = [pieces.size(at, like, axis) for axis in range(rank)]
    return pieces.generic(at, inputs, [pieces.empty(at, type, sizes)])


def _extract(at: Builder, source: Value, place: Place) -> Value:
    operands = [source, *(pieces.value(at, index) for index in place)]
    return at.create("tensor.extract", operands, [source.type.element]).result


def _arithmetic(at: Builder, name: str, *operands: Value | int) -> Value:
    return at.create(f"arith.{name}", [pieces.value(at, it) for it in operands], [INDEX]).result
