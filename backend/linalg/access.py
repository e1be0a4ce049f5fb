"""Sees an operand in the space of the loops: an axis for each loop, of extent 1 if unused."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from lastuse.backend.slices import checked_index
from lastuse.backend.values import Array, Trap
from lastuse.backend.vectorize import open_grid
from lastuse.ir.affine import AffineMap, Binary, Dim, Expression, subexpressions

#: The factor of each loop in a linear expression. The key None has the constant term.
Terms = dict[int | None, int]
#: A part of some of the loops.
Window = Mapping[int, slice]


def _linear(expression: Expression) -> Terms | None:
    if isinstance(expression, int):
        return {None: expression}
    if isinstance(expression, Dim):
        return {expression.index: 1}
    if not isinstance(expression, Binary) or expression.operator not in "+*":
        return None
    left, right = _linear(expression.left), _linear(expression.right)
    if left is None or right is None:
        return None
    if expression.operator == "+":
        total = Counter(left)
        total.update(right)
        return dict(total)
    constant, other = (left, right) if left.keys() == {None} else (right, left)
    if constant.keys() != {None}:
        return None
    return {loop: factor * constant[None] for loop, factor in other.items()}


class Access:
    """How one operand is indexed."""

    def __init__(self, map: AffineMap) -> None:
        self.map = map
        parts = (part for result in map.results for part in subexpressions(result))
        self.loops = {part.index for part in parts if isinstance(part, Dim)}
        #: (axis, loop) for each axis that one loop indexes directly.
        self.direct = [(i, r.index) for i, r in enumerate(map.results) if isinstance(r, Dim)]
        #: Each element is reached by exactly one combination of `loops`.
        self.is_exhaustive = len(self.direct) == len(map.results) == len(self.loops)
        variable = [result for result in map.results if not isinstance(result, int)]
        #: No element is reached by two combinations of `loops`.
        self.is_injective = len(self.direct) == len(variable)
        self._terms = [terms for result in map.results if (terms := _linear(result)) is not None]
        self.is_linear = len(self._terms) == len(map.results)
        self._is_identity = map.results == tuple(Dim(loop) for loop in range(map.dims))
        self._order = [axis for axis, _ in sorted(self.direct, key=lambda pair: pair[1])]
        self._widen = (*(slice(None) if i in self.loops else None for i in range(map.dims)), ...)

    def view(self, array: Array, extents: Sequence[int]) -> Array:
        """A view if the map is linear, otherwise the gathered elements. No extent may be 0."""
        if self._is_identity:
            return array
        if self.is_exhaustive:
            widened: Array = array.transpose(self._order)[self._widen]
            return widened
        shape = [extent if loop in self.loops else 1 for loop, extent in enumerate(extents)]
        if not self.is_linear:
            gathered: Array = array[checked_index(array, self.map.apply(open_grid(shape)))]
            return np.broadcast_to(gathered, shape)
        strides, start = [0] * len(shape), []
        for terms, stride, size in zip(self._terms, array.strides, array.shape, strict=True):
            low = high = first = terms.get(None, 0)
            for loop, factor in terms.items():
                if loop is not None:
                    strides[loop] += factor * stride
                    reach = factor * (extents[loop] - 1)
                    low, high = low + min(reach, 0), high + max(reach, 0)
            if low < 0 or high >= size:
                index = low if low < 0 else high
                raise Trap(f"index {index} is out of bounds for shape {list(array.shape)}")
            start.append(slice(first, None))
        return as_strided(array[tuple(start)], shape, strides)


@lru_cache(1 << 12)
def access_of(map: AffineMap) -> Access:
    return Access(map)


def restrict(view: Any, window: Window) -> Any:
    """The part of an operand, in the space of the loops, that `window` covers."""
    whole = slice(None)
    index = [window.get(axis, whole) if n > 1 else whole for axis, n in enumerate(view.shape)]
    return view[tuple(index)] if index else view


def loop_extents(accesses: Sequence[Access], arrays: Sequence[Array]) -> list[int]:
    """The trip count of each loop, on which all operands must agree."""
    extents = [-1] * accesses[0].map.dims
    for position, (access, array) in enumerate(zip(accesses, arrays, strict=True)):
        for axis, loop in access.direct:
            extent = array.shape[axis]
            if extents[loop] != extent and extents[loop] >= 0:
                raise Trap(
                    f"operand {position} has extent {extent} in dimension {axis}, "
                    f"but an earlier operand has {extents[loop]} for that loop"
                )
            extents[loop] = extent
    if -1 in extents:
        raise Trap(f"no operand gives the extent of loop {extents.index(-1)}")
    return extents
