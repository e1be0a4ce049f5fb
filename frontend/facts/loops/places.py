"""Which part of its buffer or tensor each access in a loop touches.

Indices become sums, and their constants become ranks. `rules/loops/cells.dl` says which overlap.
"""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from lastuse.frontend.facts.loops.nest import Nests, has_zero
from lastuse.frontend.facts.provider import Facts, Request
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.access import Access, access_of, slice_columns
from lastuse.ir.linear import Formula, Linear, Sums, Terms
from lastuse.ir.ops import record_of
from lastuse.ir.types import Type

RELATIONS = (
    "access_address",
    "access_at_fixed_address",
    "access_box",
    "access_location",
    "box_interval",
    "index_interval",
)

# The rules multiply within 32 bits.
_LARGEST_WEIGHT = 1 << 30


class _Window(NamedTuple):
    """A view of `base`, whose dimension `k` runs along `axes[k]` in steps of `strides[k]`."""

    base: Value
    offsets: list[Linear]
    axes: list[int]
    strides: list[int]


class _Interval(NamedTuple):
    """The indices from `terms + low` to `terms + high`."""

    terms: Terms
    low: float
    high: float


class _Sighting(NamedTuple):
    """An access, seen through one projection."""

    op: Operation
    projection: int
    intervals: list[_Interval]


class _Numbers(dict[Hashable, int]):
    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


def state(request: Request, nests: Nests) -> None:
    rows, numbers = request.rows, _Numbers()
    windows = _windows(request.program.ops, nests.sums)
    families: dict[tuple[int, int], list[_Sighting]] = defaultdict(list)
    for op in nests.ops:
        access = access_of(op)
        if access is None:
            continue
        window = windows.get(access.target) or _whole(access.target)
        is_tensor = access.target.type.kind == "tensor"
        # The rules say which tensors are versions of one another.
        base = (op.block, access.target.type) if is_tensor else window.base
        frame = numbers[base, nests.outermost[op.block]]
        box = _box(access, window, nests.sums)
        for sighting in _sightings(op, box, window.base.type, nests):
            unknowns = tuple(interval.terms for interval in sighting.intervals)
            families[frame, numbers[frame, sighting.projection, unknowns]].append(sighting)
        # The read that starts a carried vector is padded with a zero.
        has_padding = "transfer" not in op.name or has_zero(access.target.type.element)
        if access.form is not None and has_padding:
            through = access.target if access.form and not is_tensor else None
            place = numbers[frame, tuple(box), access.form, through, nests.scope[op.block]]
            rows["access_location"].append((op.id, place))
        address = list(filter(nests.holds, op.operands[access.is_write + is_tensor :]))
        rows["access_address"] += [(op.id, value.id) for value in dict.fromkeys(address)]
        if not address or not (any(side.terms for side in box) or nests.holds(window.base)):
            rows["access_at_fixed_address"].append((op.id,))
    for (frame, family), sightings in families.items():
        boxes: dict[int, list[_Interval]] = {}
        for op, projection, intervals in sightings:
            boxes[number := numbers[family, tuple(intervals)]] = intervals
            rows["access_box"].append((op.id, frame, projection, family, number))
        if len(boxes) > 1:
            _state_intervals(rows, boxes)


def _whole(value: Value) -> _Window:
    rank = len(value.type.shape)
    return _Window(value, [Linear()] * rank, list(range(rank)), [1] * rank)


def _renames_memref(op: Operation) -> bool:
    record = record_of(op)
    return record.keeps_indices and not record.keeps and op.result.type.kind == "memref"


def _windows(ops: list[Operation], sums: Sums) -> dict[Value, _Window]:
    windows: dict[Value, _Window] = {}
    for op in ops:
        if op.name == "memref.subview" or (_renames_memref(op)):
            source = op.operands[0]
            if not (op.results and source.type.ranked and op.result.type.ranked):
                continue
            window: _Window | None = windows.get(source) or _whole(source)
            if window and op.name == "memref.subview":
                window = _narrowed(window, op, sums)
            if window:
                windows[op.result] = window
    return windows


def _narrowed(window: _Window, subview: Operation, sums: Sums) -> _Window | None:
    offsets, axes, strides = list(window.offsets), [], []
    remaining = list(subview.result.type.shape)
    for axis, scale, offset, size, stride in zip(
        window.axes, window.strides, *slice_columns(subview), strict=True
    ):
        if not isinstance(stride, int) or stride <= 0:
            return None
        offsets[axis] = offsets[axis].plus(sums.of_formula(Formula.of(offset)), scale)
        if size != 1 or remaining[:1] == [1]:
            axes.append(axis)
            strides.append(scale * stride)
            del remaining[:1]
    is_clear = len(axes) == len(subview.result.type.shape)
    is_small = all(offset.is_small for offset in offsets)
    return _Window(window.base, offsets, axes, strides) if is_clear and is_small else None


def _box(access: Access, window: _Window, sums: Sums) -> list[_Interval]:
    starts = list(window.offsets)
    spans: list[float] = [0] * len(starts)
    for axis, stride, start, span in zip(
        window.axes, window.strides, access.starts, access.spans, strict=True
    ):
        starts[axis] = starts[axis].plus(sums.of_formula(start), stride)
        spans[axis] = math.inf if span is None else span * stride
    return [
        _Interval(s.terms, s.constant, s.constant + n) for s, n in zip(starts, spans, strict=True)
    ]


def _sightings(
    op: Operation, box: list[_Interval], base: Type, nests: Nests
) -> Iterator[_Sighting]:
    """Projection 0 has all indices as they are, and k has index k - 1 over a whole loop run."""
    if not _has_distinct_addresses(base):
        yield _Sighting(op, 0, [])
        return
    yield _Sighting(op, 0, box)
    for projection, interval in enumerate(box, 1):
        yield _Sighting(op, projection, [_swept(interval, nests.innermost[op.block], nests)])


def _has_distinct_addresses(type: Type) -> bool:
    """Whether different indices are sure to mean different elements."""
    layout = next((text for text in type.parameters if re.match("strided|affine_map", text)), None)
    if layout is None or type.kind == "tensor":
        return True
    listed = re.match(r"strided<\[([\d, ]*)\]", layout)
    if listed is None:
        return False
    reach: float = 1
    strides = map(int, re.findall(r"\d+", listed[1]))
    for stride, extent in sorted(zip(strides, type.shape, strict=True), key=lambda pair: pair[0]):
        if extent != 1:
            if stride < reach:
                return False
            reach = math.inf if extent is None else stride * extent
    return True


def _swept(interval: _Interval, loop: Operation, nests: Nests) -> _Interval:
    """What `interval` covers while an induction variable of `loop` goes through its range."""
    factors = dict(interval.terms)
    variables = (key for key in factors if isinstance(key, Value) and key.owner is loop.body)
    variable = min(variables, key=lambda value: value.index, default=None)
    if variable is None:
        return interval
    least, most = nests.trips.induction_range(variable)
    if not least:
        return interval
    # Two ends with different unknowns cannot both be kept, and "at least 0" says nothing.
    is_upper_better = bool(most[0].terms) and not least[0].terms and least[0].constant <= 0
    first, last = (Linear(interval.terms).substituted(variable, end[0]) for end in (least, most))
    kept = last if is_upper_better else first
    low, high = (first, last) if factors[variable] > 0 else (last, first)
    return _Interval(
        kept.terms,
        interval.low + low.constant if low.terms == kept.terms else -math.inf,
        interval.high + high.constant if high.terms == kept.terms else math.inf,
    )


def _state_intervals(rows: Facts, boxes: dict[int, list[_Interval]]) -> None:
    axis, weight = 0, 1
    for column in zip(*boxes.values(), strict=True):
        pairs = sorted({interval[1:] for interval in column})
        if len(pairs) == 1 or weight * len(pairs) > _LARGEST_WEIGHT:
            continue
        rank = {end: at for at, end in enumerate(sorted({end for pair in pairs for end in pair}))}
        first = len(rows["index_interval"])
        positions = {pair: at for at, pair in enumerate(pairs, first)}
        rows["index_interval"] += [
            (at, first, rank[low], rank[high]) for (low, high), at in positions.items()
        ]
        rows["box_interval"] += [
            (box, axis, positions[interval[1:]], weight)
            for box, interval in zip(boxes, column, strict=True)
        ]
        axis, weight = axis + 1, weight * len(pairs)
