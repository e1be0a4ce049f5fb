"""The boxes of tensors that slices, elements and transfers touch."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import count

from lastuse.frontend.facts.buffers.sink import born
from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import tensor
from lastuse.ir.dialects.access import READ_OF, READS, access_of, slice_columns
from lastuse.ir.dialects.func import FUNCTIONS
from lastuse.ir.linear import Linear, Sums

#: The operand in which each has its box.
_SLICES = {tensor.CUT: 0, tensor.PASTE: 1, tensor.PARALLEL_PASTE: 1}
_BOXED = {**_SLICES, **dict.fromkeys(READS, 0), **dict.fromkeys(READ_OF, 1)}

_Axis = tuple[int, Linear, Linear]


def _numbering() -> dict[Hashable, int]:
    return defaultdict(count().__next__)


@provides("boxed", "box", "box_axis", "box_input")
def boxes(request: Request) -> None:
    rows, ops = request.rows, request.program.ops
    if not any(op.name in _BOXED for op in ops):
        return
    sums, numbers, function = Sums(ops), _numbering(), 0
    ends: list[tuple[int, int, Linear, Linear]] = []
    for op in ops:
        if op.name in FUNCTIONS:
            function = op.id
        index = _BOXED.get(op.name)
        if index is None or not tensor.has_memref(op.operands[index].type):
            continue
        rows["boxed"].append((op.id, index, op.operands[index].id))
        if op.name not in _SLICES:
            ends += [(op.id, *axis) for axis in _access_axes(op, sums)]
            continue
        starts, sizes, steps = map(sums.of_all, slice_columns(op))
        if index:
            rows["box_input"] += [(op.id, v.producer.id) for v in op.operands[2:] if v.producer]
        piece = op.operands[0] if index else op.result
        common = function, sizes, steps, piece.type.shape
        fixed = tuple(
            size != (frozenset(), 1) and at for at, size in zip(starts, sizes, strict=True)
        )
        known = max(map(born, op.operands[index + 1 :]), default=0)
        rows["box"].append((op.id, numbers[common, starts], numbers[common, fixed], known))
        ends += [(op.id, *axis) for axis in _slice_axes(op.operands[index], starts, sizes, steps)]
    if "box_axis" in request.wanted:
        constants = sorted({end.constant for row in ends for end in row[2:]})
        rank, bases = {number: place for place, number in enumerate(constants)}, _numbering()
        rows["box_axis"] += [
            (op, axis, bases[low.terms], rank[low.constant], bases[high.terms], rank[high.constant])
            for op, axis, low, high in ends
        ]


def _slice_axes(whole: Value, *columns: tuple[Linear, ...]) -> Iterator[_Axis]:
    for axis, (start, size, step) in enumerate(zip(*columns, strict=True)):
        is_full = not size.terms and size.constant == whole.type.shape[axis]
        if not is_full and not step.terms and step.constant > 0:
            yield axis, start, start.end_of(size, step.constant)


def _access_axes(op: Operation, sums: Sums) -> Iterator[_Axis]:
    if access := access_of(op):
        for axis, (start, span) in enumerate(zip(access.starts, access.spans, strict=True)):
            low = sums.of_formula(start)
            yield axis, low, low.shifted((span or 0) + 1)
