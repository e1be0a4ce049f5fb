"""The parts of buffers that ops touch. Equal parts get the same area."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import count

from lastuse.frontend.facts.steps.graph import ALL, Graph
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream, tensor
from lastuse.ir.dialects.access import access_of, slice_columns
from lastuse.ir.linear import Linear, Sums

#: Where an axis starts and ends, or None if that is not known.
_Axis = tuple[Linear, Linear] | None
_ZERO, _ONE = Linear(), Linear(constant=1)


class Areas:
    def __init__(self, ops: Sequence[Operation]) -> None:
        self._ops = ops
        self._areas: dict[Hashable, str] = {}
        self._slices: dict[Operation, str] = {}
        self._axes: dict[str, Sequence[_Axis]] = {}
        self._forms: dict[str, Hashable] = {}
        #: The values on which the position of each area depends.
        self._unknowns: dict[str, set[Value]] = defaultdict(set)

    @cached_property
    def _sums(self) -> Sums:
        return Sums(self._ops)

    def of_operands(self, op: Operation) -> dict[int, str]:
        """By operand index, the parts that `op` touches. It may touch all of any other operand."""
        if op.name.startswith("stream."):
            return self._ranges(op)
        if op.name in (tensor.CUT, tensor.PASTE, tensor.PARALLEL_PASTE):
            if op not in self._slices:
                self._slices[op] = self._slice(op)
            return {int(op.name != tensor.CUT): self._slices[op]}
        access = access_of(op)
        if access is None or access.target.type.kind != "tensor":
            return {}
        lows = list(map(self._sums.of_formula, access.starts))
        axes = [
            (low, low.shifted((span or 0) + 1))
            for low, span in zip(lows, access.spans, strict=True)
        ]
        given = [value for start in access.starts for value in start.operands]
        return {int(access.is_write): self._area(tuple(axes), axes, given)}

    def _ranges(self, op: Operation) -> dict[int, str]:
        sums = self._sums
        if op.name in ("stream.async.load", "stream.async.store", stream.SUBVIEW):
            low = sums.of(op.operands[2])
            if op.name == stream.SUBVIEW:
                return {0: self._range(low, low.plus(sums.of(op.operands[3])), op.operands[2:4])}
            size = (op.result if op.name.endswith("load") else op.operands[3]).type.byte_size
            return {0: self._range(low, low.shifted(size), op.operands[2:3])} if size else {}
        found: dict[int, str] = {}
        is_dispatch = op.name in stream.DISPATCHES
        sizes = {each.operand: each.size for each in stream.bindings(op)} if is_dispatch else {}
        for index, ends in stream.ranges(op).items():
            low, high = map(sums.of, ends)
            is_whole = low == _ZERO and high == sums.of(sizes.get(index, op.operands[index + 1]))
            found[index] = ALL if is_whole else self._range(low, high, ends)
        return found

    def _range(self, low: Linear, high: Linear, given: Iterable[Value]) -> str:
        return self._area((low, high), [(low, high)], given)

    def _slice(self, op: Operation) -> str:
        is_cut = op.name == tensor.CUT
        whole, piece = (op.operands[0], op.result) if is_cut else op.operands[1::-1]
        if tensor.is_whole(op, whole.type) and whole.type.shape == piece.type.shape:
            return ALL
        starts, sizes, steps = map(self._sums.of_all, slice_columns(op))
        axes = [
            (start, start.end_of(size, step.constant))
            if not step.terms and step.constant > 0
            else None
            for start, size, step in zip(starts, sizes, steps, strict=True)
        ]
        key = starts, sizes, steps, piece.type.shape
        area = self._area(key, axes, op.operands[2 - is_cut :])
        # Boxes that differ only along axes of size one cannot overlap in part.
        fixed = (size != _ONE and at for at, size in zip(starts, sizes, strict=True))
        self._forms[area] = *key[1:], *fixed
        return area

    def _area(self, key: Hashable, axes: Sequence[_Axis], given: Iterable[Value]) -> str:
        area = self._areas.setdefault(key, f"box {len(self._areas)}")
        self._axes[area] = axes
        for value in given:
            # A term that is not linear hides its unknowns, and moves when `value` is computed.
            for unknown, _ in self._sums.of(value).terms:
                self._unknowns[area].add(unknown if isinstance(unknown, Value) else value)
        return area

    def state(self, graph: Graph, homes: dict[Value, int]) -> None:
        """`homes` gives the stretch that computes each value."""
        ends = [end for axes in self._axes.values() for axis in axes for end in axis or ()]
        ranks = {number: rank for rank, number in enumerate(sorted({e.constant for e in ends}))}
        bases: dict[Hashable, int] = defaultdict(count().__next__)
        graph.rows["step_form"] += [(area, bases[form]) for area, form in self._forms.items()]
        for area, axes in self._axes.items():
            for number, axis in enumerate(axes):
                if axis is None:
                    graph.state("axis", area, number, bases[object()], 0, bases[object()], 0)
                else:
                    (start, low), (stop, high) = axis
                    graph.state(
                        "axis", area, number, bases[start], ranks[low], bases[stop], ranks[high]
                    )
        for area, unknowns in self._unknowns.items():
            for stretch in {homes[value] for value in unknowns if value in homes}:
                graph.state("moves", stretch, area)
