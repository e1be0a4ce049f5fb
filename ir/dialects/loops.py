"""The ranges of counted loops, and whether a loop is sure to run."""

import re
from collections.abc import Hashable, Iterator
from itertools import islice, product
from typing import NamedTuple

from lastuse.ir.attributes import DYNAMIC
from lastuse.ir.core import Block, Operation, Value
from lastuse.ir.dialects.control import LOOPS
from lastuse.ir.linear import Formula, Linear, Sums

SIGNED_LESS, SIGNED_GREATER, UNSIGNED_LESS = 2, 4, 6

# How far a proof looks: at the blocks around a loop, and through the bounds of its bounds.
_BLOCKS_CONSULTED = 8
_SUBSTITUTIONS = 3


class Range(NamedTuple):
    """An induction variable starts at the greatest of `lower`, and stays below all of `upper`."""

    lower: list[Formula]
    upper: list[Formula]


def ranges(loop: Operation) -> list[Range]:
    """The range of each induction variable. A `while` has none."""
    if loop.name == "affine.for":
        lower, upper, _ = loop.segments()
        starts = Formula.each(loop.attr("lowerBoundMap"), lower)
        return [Range(starts, Formula.each(loop.attr("upperBoundMap"), upper))]
    if loop.name == "affine.parallel":
        lower_map = loop.attr("lowerBoundsMap")
        split = lower_map.dims + lower_map.symbols
        firsts = _grouped(loop, "lower", loop.operands[:split])
        return list(map(Range, firsts, _grouped(loop, "upper", loop.operands[split:])))
    pairs: Iterator[tuple[Value | int, Value | int]] = iter(())
    if loop.name == "scf.for":
        pairs = zip(loop.operands[:1], loop.operands[1:2], strict=True)
    elif loop.name == "scf.parallel":
        pairs = zip(*loop.segments()[:2], strict=True)
    elif loop.name == "scf.forall":
        starts_at = mixed(loop.attr("staticLowerBound"), loop.segments()[0])
        pairs = zip(
            starts_at, mixed(loop.attr("staticUpperBound"), loop.segments()[1]), strict=True
        )
    return [Range([Formula.of(start)], [Formula.of(end)]) for start, end in pairs]


def mixed(static: tuple[int, ...], dynamic: list[Value]) -> list[Value | int]:
    """A list such as `static_offsets`, with its operands in their places."""
    values = iter(dynamic)
    return [next(values) if number == DYNAMIC else number for number in static]


def is_unsigned(loop: Operation) -> bool:
    return loop.attr_text("unsignedCmp") is not None


def _grouped(loop: Operation, side: str, operands: list[Value]) -> list[list[Formula]]:
    groups = loop.attr(f"{side}BoundsGroups")
    sizes = [int(size) for size in re.findall(r"\d+", groups.literal)]
    formulas = iter(Formula.each(loop.attr(f"{side}BoundsMap"), operands))
    if groups.is_splat:
        sizes *= len(loop.body.arguments)
    return [list(islice(formulas, size)) for size in sizes]


class TripCounts:
    """Proves what it can from constants, bounds, and the loops and conditions around a loop."""

    def __init__(self, sums: Sums) -> None:
        self.sums = sums
        self._spare: dict[Operation, list[Linear]] = {}

    def always_runs(self, loop: Operation) -> bool:
        """Whether the counted `loop` runs at least once each time that it is reached."""
        if is_unsigned(loop):
            start, end = map(self.sums.of, loop.operands[:2])
            return not start.terms and not end.terms and 0 <= start.constant < end.constant
        given = [Linear()]
        for inner in (loop, *islice(loop.ancestors(), _BLOCKS_CONSULTED)):
            if inner.parent is not None:
                given += self._holds_in(inner.parent)
        return all(self._follows(room, given, _SUBSTITUTIONS) for room in self._room(loop))

    def never_runs(self, loop: Operation) -> bool:
        rooms = () if is_unsigned(loop) else self._room(loop)
        return any(not room.terms and room.constant < 0 for room in rooms)

    def runs_at_most(self, loop: Operation, times: int) -> bool:
        """Whether constants show that the sequential `loop` has no more iterations."""
        if loop.name == "scf.while" or is_unsigned(loop):
            return False
        if loop.name == "affine.for":
            step = loop.attr("step")
        else:
            given = self.sums.of(loop.operands[2])
            step = 1 if given.terms else given.constant
        return any(not room.terms and room.constant < times * step for room in self._room(loop))

    def induction_range(self, variable: Value) -> tuple[list[Linear], list[Linear]]:
        """Sums that `variable` is at least, and sums that it is at most. Empty if it is none."""
        block = variable.owner
        if isinstance(block, Block) and block.parent_op.name in LOOPS:
            found = [] if is_unsigned(block.parent_op) else ranges(block.parent_op)
            if variable.index < len(found):
                lower, upper = (map(self.sums.of_formula, side) for side in found[variable.index])
                return list(lower), [end.shifted(-1) for end in upper]
        return [], []

    def _room(self, loop: Operation) -> list[Linear]:
        """Sums that are all at least zero exactly when the loop runs."""
        if loop not in self._spare:
            sum_of = self.sums.of_formula
            self._spare[loop] = [
                sum_of(end).plus(sum_of(start), -1).shifted(-1)
                for each in ranges(loop)
                for start, end in product(*each)
            ]
        return self._spare[loop]

    def _holds_in(self, block: Block) -> list[Linear]:
        """Sums that are at least zero because control has entered `block`."""
        owner = block.parent_op
        if owner.name in LOOPS:
            return [] if is_unsigned(owner) else self._room(owner)
        if block.region is not owner.regions[0]:
            return []
        if owner.name == "affine.if":
            tests = owner.attr("condition")
            formulas = (Formula(test, owner.operands, tests.dims) for test, _ in tests.constraints)
            return list(map(self.sums.of_formula, formulas))
        test = owner.operands[0].producer if owner.name == "scf.if" else None
        if test is None or test.name != "arith.cmpi":
            return []
        left, right = map(self.sums.of, test.operands)
        differences = {SIGNED_LESS: right.plus(left, -1), SIGNED_GREATER: left.plus(right, -1)}
        predicate = test.attr("predicate")
        return [differences[predicate].shifted(-1)] if predicate in differences else []

    def _follows(self, goal: Linear, given: list[Linear], budget: int) -> bool:
        """Whether `goal` is at least zero if all of `given` are."""
        if any(goal.terms == known.terms and goal.constant >= known.constant for known in given):
            return True
        return budget > 0 and any(
            self._follows(goal.substituted(unknown, bound), given, budget - 1)
            for unknown, factor in goal.terms
            for bound in self._bounds(unknown, factor > 0)
        )

    def _bounds(self, unknown: Hashable, from_below: bool) -> list[Linear]:
        if not isinstance(unknown, Value):
            return []
        op = unknown.producer
        if op is None:
            return self.induction_range(unknown)[not from_below]
        if op.name == ("affine.max" if from_below else "affine.min"):
            return list(map(self.sums.of_formula, Formula.each(op.attr("map"), op.operands)))
        if op.name == ("arith.maxsi" if from_below else "arith.minsi"):
            return list(map(self.sums.of, op.operands))
        return []
