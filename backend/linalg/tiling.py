"""Cuts an iteration space into tiles, so that the temporaries of a body stay in the cache."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from lastuse.backend.linalg.access import restrict
from lastuse.backend.values import Array

_TILE_ELEMENTS = 1 << 15
#: The least that is worth one inner loop of NumPy. Also the width of a tile that is transposed.
_ROW_ELEMENTS = 128
#: The width of a tile in which one operand is transposed first, and the rest then go row by row.
_LONG_ROW_ELEMENTS = 2048


def _memory_order(view: Array) -> tuple[int, ...]:
    """The axes along which `view` varies, from the one with the smallest stride."""
    varying = [axis for axis, n in enumerate(view.shape) if n > 1 and view.strides[axis]]
    return tuple(sorted(varying, key=lambda axis: abs(view.strides[axis])))


def tiles(
    views: list[Any], extents: Sequence[int], axes: Collection[int], *, computes: bool, inputs: int
) -> Iterator[list[Any]]:
    """Split `views` along `axes`. The first `inputs` of them are only read.

    Unless the body `computes` temporaries, tiles help only when layouts differ.
    """
    if math.prod(extents) <= 2 * _TILE_ELEMENTS:
        yield views
        return
    orders = [_memory_order(view) for view in views]
    rank = max(map(len, orders))
    usual = Counter(order for order in reversed(orders) if len(order) == rank).most_common(1)[0][0]
    crossed = [i for i, order in enumerate(orders) if len(order) == rank and order[:1] != usual[:1]]
    if not (computes or crossed):
        yield views
        return
    ranking = [*usual[:1], *(orders[i][0] for i in crossed), *usual, *reversed(range(len(extents)))]
    budget = _TILE_ELEMENTS // math.prod(n for axis, n in enumerate(extents) if axis not in axes)
    cuts, row = [], _LONG_ROW_ELEMENTS if crossed and computes else _ROW_ELEMENTS
    for position, axis in enumerate(dict.fromkeys(ranking)):
        if axis in axes:
            size = max(budget, 1) if position else max(0 if crossed else budget, row)
            budget //= min(size, extents[axis])
            starts = range(0, extents[axis], size)
            cuts.append([(axis, slice(start, start + size)) for start in starts])
    for window in map(dict, itertools.product(*reversed(cuts))):
        tile = [restrict(view, window) for view in views]
        for index in crossed if computes else ():
            if index < inputs:
                tile[index] = _laid_out(tile[index], usual)
        yield tile


def _laid_out(view: Array, order: Sequence[int]) -> Array:
    """A copy of `view` whose memory order is `order`."""
    axes = [*(axis for axis in range(view.ndim) if axis not in order), *reversed(order)]
    return np.ascontiguousarray(view.transpose(axes)).transpose(np.argsort(axes))
