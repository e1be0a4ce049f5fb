"""Reductions whose body must see the elements in order, such as an argmax."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.linalg.access import Window, restrict
from lastuse.ir.core import Block

#: Runs the body on a window and the totals so far, and gives the new totals.
Update = Callable[[Window, list[Any]], list[Any]]

_SELECTING = frozenset(
    {
        *("arith.andi", "arith.ori", "arith.xori", "arith.cmpf", "arith.cmpi", "arith.select"),
        *("arith.maximumf", "arith.maxnumf", "arith.maxsi", "arith.maxui", "math.absf"),
        *("arith.minimumf", "arith.minnumf", "arith.minsi", "arith.minui", "arith.constant"),
        *("arith.index_cast", "arith.index_castui", "linalg.index", "linalg.yield"),
        "iree_linalg_ext.yield",
    }
)


def only_selects(body: Block) -> bool:
    """Whether the body cannot trap, and can be expected to keep its totals most of the time."""
    narrow = all(value.type.width <= 64 for value in body.terminator.operands)
    return narrow and all(op.name in _SELECTING for op in body)


def plain_scan(
    update: Update, totals: list[Any], reduced: Sequence[int], extents: Sequence[int]
) -> list[Any]:
    for point in np.ndindex(*[extents[loop] for loop in reduced]):
        totals = update(
            {loop: slice(i, i + 1) for loop, i in zip(reduced, point, strict=True)}, totals
        )
    return totals


def skipping_scan(
    update: Update, totals: list[Any], reduced: Sequence[int], extents: Sequence[int]
) -> list[Any]:
    """As `plain_scan`, for one reduced loop, but tries many elements on the same totals at once.

    All trials up to the first that changes a total are what an ordered run would have done.
    """
    (loop,), start, width = reduced, 0, 64
    others = tuple(axis for axis in range(len(extents)) if axis != loop)
    while start < extents[loop]:
        trials = update({loop: slice(start, start + width)}, totals)
        changed = np.zeros((1,) * len(extents), np.bool_)
        for trial, total in zip(trials, totals, strict=True):
            bits = f"u{total.itemsize}"
            changed = changed | (trial.view(bits) != total.view(bits))
        places = np.flatnonzero(changed.any(others))
        passed = int(places[0]) + 1 if places.size else width
        if places.size:
            totals = [restrict(trial, {loop: slice(passed - 1, passed)}) for trial in trials]
        start, width = start + passed, min(max(64, 8 * passed), 1 << 16)
    return totals
