"""Runs the loop nest of a structured op in the fastest way that its body allows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from lastuse.backend.attributes import unknown_attribute
from lastuse.backend.elementwise import ufunc_of
from lastuse.backend.integers import is_native
from lastuse.backend.linalg.access import Window, access_of, restrict
from lastuse.backend.linalg.contraction import contract
from lastuse.backend.linalg.maps import indexing_maps, output_count
from lastuse.backend.linalg.scan import only_selects, plain_scan, skipping_scan
from lastuse.backend.linalg.tiling import tiles
from lastuse.backend.slices import checked_index
from lastuse.backend.translate import Code, Frame
from lastuse.backend.values import Array
from lastuse.backend.vectorize import is_vectorizable, open_grid, scratch_slots
from lastuse.ir.core import Block, Operation, Value

#: Skipping pays when a reduction is this many times longer than it has results.
_SKIPPING = 16

COMBINERS: dict[str, np.ufunc] = {
    "arith.addf": np.add,
    "arith.addi": np.add,
    "arith.andi": np.bitwise_and,
    "arith.maximumf": np.maximum,
    "arith.maxnumf": np.fmax,
    "arith.maxsi": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.minnumf": np.fmin,
    "arith.minsi": np.minimum,
    "arith.mulf": np.multiply,
    "arith.muli": np.multiply,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
}
_BITWISE = ("arith.andi", "arith.ori", "arith.xori")
_PRODUCTS = {"arith.addf": "arith.mulf", "arith.addi": "arith.muli"}


class Accumulation(NamedTuple):
    """An output that the body only combines with `term`, by an associative op."""

    op: Operation
    term: Value


def _accumulation(total: Value, yielded: Value) -> Accumulation | None:
    op = yielded.producer
    if op is None or op.name not in COMBINERS or total not in op.operands:
        return None
    wraps_itself = total.type.kind == "float" or is_native(total.type) or op.name in _BITWISE
    if len(total.uses) != 1 or len(yielded.uses) != 1 or not wraps_itself:
        return None
    return Accumulation(op, op.operands[op.operands[0] is total])


def _product(accumulation: Accumulation, body: Block) -> Operation | None:
    """The multiplication of a sum of products whose factors each come from one operand."""
    op = accumulation.term.producer
    if op is None or op.name != _PRODUCTS.get(accumulation.op.name) or op.parent is not body:
        return None
    for factor in op.operands:
        while factor.block is body and factor.producer and len(factor.producer.operands) == 1:
            factor = factor.producer.operands[0]
        if factor.owner is not body:
            return None
    return op if len(op.result.uses) == 1 else None


class Nest:
    """The loops and the body of one structured op."""

    def __init__(self, code: Code, op: Operation) -> None:
        block, outputs = op.body, output_count(op)
        self.accesses = [access_of(map) for map in indexing_maps(op)]
        self.inputs = len(op.operands) - outputs
        #: For each operand, whether the body reads it. Older `linalg.map`s are given no output.
        self.reads = [bool(value.uses) for value in block.arguments]
        self.reads += [False] * (len(op.operands) - len(self.reads))
        written = self.accesses[self.inputs :]
        kept = written[0].loops if written else set()
        self._kept = kept
        self.reduced = tuple(loop for loop in range(self.accesses[0].map.dims) if loop not in kept)
        self._on_arrays = is_vectorizable(block) and all(
            access.is_injective and access.loops == kept for access in written
        )
        self._arity = len(block.arguments)
        self._indices = code.spare_slot(op)
        self._uses_indices = any(inner.name == "linalg.index" for inner in block)
        self._body = code.block(block)
        #: The body makes temporaries.
        self._computes = block.first is not block.last
        self._combiners: list[np.ufunc] = []
        self._contracts = False
        # NumPy's own loops stand in only for ops that do just what their names say.
        replaceable = self._on_arrays and not any(
            inner.attr("roundingmode") or unknown_attribute(inner) for inner in block
        )
        if replaceable and self.reduced and self._arity == len(op.operands):
            self._split_accumulations(code, block)
        self._last: np.ufunc | None = None
        if replaceable and not self.reduced and outputs == 1:
            self._split_last_op(code, block)
        self._selects = len(self.reduced) == 1 and only_selects(block)
        self._scratch = [self._indices, *scratch_slots(code, block)]

    def _split_last_op(self, code: Code, block: Block) -> None:
        """Let the op whose result is yielded write the output itself, which saves a pass."""
        op = block.terminator.operands[0].producer
        if op is not None and op.parent is block and len(op.result.uses) == 1:
            self._last = ufunc_of(op)
            if self._last is not None:
                self._terms = code.block(block, [op], op.operands)
                self._computes = block.first is not op or op.next is not block.last

    def _split_accumulations(self, code: Code, block: Block) -> None:
        """If every output accumulates, translate the body again without the accumulating ops."""
        pairs = zip(block.arguments[self.inputs :], block.terminator.operands, strict=True)
        found = [_accumulation(total, yielded) for total, yielded in pairs]
        accumulations = [accumulation for accumulation in found if accumulation]
        if not accumulations or len(accumulations) < len(found):
            return
        self._combiners = [COMBINERS[accumulation.op.name] for accumulation in accumulations]
        skipped = [accumulation.op for accumulation in accumulations]
        terms = [accumulation.term for accumulation in accumulations]
        if len(accumulations) == 1 and (product := _product(accumulations[0], block)):
            self._contracts, skipped, terms = True, [*skipped, product], product.operands
        self._terms = code.block(block, skipped, terms)
        self._computes = any(op not in skipped and op is not block.last for op in block)

    def run(
        self,
        frame: Frame,
        operands: Sequence[Any],
        targets: Sequence[Array],
        extents: Sequence[int],
        *,
        in_order: bool,
    ) -> None:
        """Write the results to `targets`. The outputs among `operands` give their first values.

        With `in_order`, go element by element. No extent may be 0.
        """
        if in_order or not self._on_arrays:
            self._by_element(frame, operands, targets, extents)
        else:
            accesses = [*self.accesses, *self.accesses[self.inputs :]]
            views = [
                operand
                if not operand.ndim and position < len(operands)
                else access.view(operand, extents)
                for position, (access, operand) in enumerate(
                    zip(accesses, (*operands, *targets), strict=True)
                )
            ]
            self._by_array(
                frame, views + (open_grid(extents) if self._uses_indices else []), extents
            )
        for slot in self._scratch:
            frame[slot] = None

    def _by_array(self, frame: Frame, views: list[Any], extents: Sequence[int]) -> None:
        count = len(self.accesses)
        end = 2 * count - self.inputs
        pieces: Iterable[list[Any]] = [views]
        if not self.reduced or (self._combiners and not self._contracts):
            pieces = tiles(views, extents, self._kept, computes=self._computes, inputs=self.inputs)
        for tile in pieces:
            operands, targets, frame[self._indices] = tile[:count], tile[count:end], tile[end:]
            if self._last is not None:
                self._last(*self._terms(frame, operands[: self._arity]), out=targets[0])
            elif not self.reduced:
                _assign(targets, self._body(frame, operands[: self._arity]))
            elif self._combiners:
                self._accumulate(frame, operands, targets, extents)
            else:
                self._sweep(frame, operands, targets, extents)

    def _accumulate(
        self, frame: Frame, operands: list[Any], targets: list[Array], extents: Sequence[int]
    ) -> None:
        initial = operands[self.inputs :]
        shape = [extents[i] if i in self.reduced else n for i, n in enumerate(targets[0].shape)]
        terms = self._terms(frame, operands)
        if self._contracts:
            left, right = (np.array(term, copy=None, ndmin=len(shape)) for term in terms)
            if targets[0].flags.f_contiguous and not targets[0].flags.c_contiguous:
                # The product then lies as its target does.
                left, right = right, left
            totals = [contract(left, right, self.reduced, shape)]
        else:
            totals = [
                combine.reduce(
                    np.broadcast_to(term, shape), self.reduced, _wide(term), keepdims=True
                )
                for combine, term in zip(self._combiners, terms, strict=True)
            ]
        for position, combine in enumerate(self._combiners):
            first, target = initial[position], targets[position]
            if combine in (np.maximum, np.minimum) and target.dtype.kind not in "iu":
                total = combine(first, totals[position])
                target[...] = self._order_zeros(total, first, terms[position], combine)
            else:
                combine(first, totals[position], out=target, casting="unsafe")

    def _order_zeros(self, total: Array, first: Array, term: Any, combine: np.ufunc) -> Array:
        """Give each zero of a maximum or a minimum its sign, to which NumPy is blind."""
        if total.all():
            return total
        negative, term = combine is np.minimum, np.array(term, copy=None, ndmin=total.ndim)
        seen = ((term == 0) & (np.signbit(term) == negative)).any(self.reduced, keepdims=True)
        seen = seen | ((first == 0) & (np.signbit(first) == negative))
        return np.where((total == 0) & seen, total.dtype.type(-0.0 if negative else 0.0), total)

    def _sweep(
        self, frame: Frame, operands: list[Any], targets: list[Array], extents: Sequence[int]
    ) -> None:
        """Loop over the reduced dimensions only."""

        def update(window: Window, totals: list[Any]) -> list[Any]:
            current = [restrict(view, window) for view in moving]
            frame[self._indices] = current[self.inputs :]
            return self._body(frame, current[: self.inputs] + totals)

        moving, totals = operands[: self.inputs] + frame[self._indices], operands[self.inputs :]
        skips = self._selects and extents[self.reduced[0]] > _SKIPPING * targets[0].size
        scan = skipping_scan if skips else plain_scan
        _assign(targets, scan(update, totals, self.reduced, extents))

    def _by_element(
        self,
        frame: Frame,
        operands: Sequence[Any],
        targets: Sequence[Array],
        extents: Sequence[int],
    ) -> None:
        for target, initial in zip(targets, operands[self.inputs :], strict=True):
            target[...] = initial
        arrays = [*operands[: self.inputs], *targets]
        for point in np.ndindex(*extents):
            frame[self._indices] = list(map(np.int64, point))
            places = [
                (array, checked_index(array, access.map.apply(point)))
                for access, array in zip(self.accesses, arrays, strict=True)
            ]
            values = self._body(frame, [array[index] for array, index in places[: self._arity]])
            for (array, index), value in zip(places[self.inputs :], values, strict=True):
                array[index] = value


def _wide(term: Any) -> Any:
    """The dtype to reduce in: narrow floats would lose most of a long sum."""
    return np.float32 if term.dtype.kind not in "iub" and term.itemsize < 4 else term.dtype


def _assign(targets: Sequence[Array], values: Sequence[Any]) -> None:
    if len(targets) > 1:
        # A yielded operand is a view, which the write of another output may change.
        values = [
            value.copy() if any(np.may_share_memory(value, t) for t in targets) else value
            for value in values
        ]
    for target, value in zip(targets, values, strict=True):
        target[...] = value
