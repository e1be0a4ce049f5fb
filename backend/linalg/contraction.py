"""Sums of products, as one matrix product."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from lastuse.backend.values import Array


def contract(left: Array, right: Array, summed: Collection[int], extents: Sequence[int]) -> Array:
    """Sum `left * right` over the axes `summed`, which stay with extent 1.

    Both have an axis for each of `extents`, of that extent or of extent 1.
    """
    dtype = left.dtype
    if dtype.kind not in "iuc" and dtype.itemsize < 4:
        left, right = left.astype(np.float32), right.astype(np.float32)
    groups: list[list[int]] = [[], [], [], [], []]
    batch, rows, columns, inner, unit = groups
    for axis, extent in enumerate(extents):
        in_left, in_right = left.shape[axis] > 1, right.shape[axis] > 1
        if axis in summed and extent > 1:
            inner.append(axis)
            left = left if in_left else left.repeat(extent, axis)
            right = right if in_right else right.repeat(extent, axis)
        elif in_left:
            (batch if in_right else rows).append(axis)
        else:
            (columns if in_right else unit).append(axis)

    def size(axes: list[int]) -> int:
        return math.prod([extents[axis] for axis in axes])

    outer = [extents[axis] for axis in batch]
    first = left.transpose(batch + rows + inner + columns + unit)
    second = right.transpose(batch + inner + columns + rows + unit)
    first = _for_blas(first.reshape(*outer, size(rows), size(inner)))
    second = _for_blas(second.reshape(*outer, size(inner), size(columns)))
    if batch and not rows and not columns:
        product = np.einsum("...k,...k->...", first[..., 0, :], second[..., 0])
    else:
        product = np.matmul(first, second)
    kept = batch + rows + columns
    order = kept + inner + unit
    product = product.reshape([extents[axis] for axis in kept] + [1] * (len(order) - len(kept)))
    result: Array = product.transpose(sorted(range(len(order)), key=order.__getitem__))
    return result.astype(dtype, copy=False)


def _for_blas(matrices: Array) -> Array:
    """BLAS needs one axis of unit stride. Without it, NumPy falls back on a far slower loop."""
    strides = [s for s, n in zip(matrices.strides[-2:], matrices.shape[-2:], strict=True) if n > 1]
    if not strides or (min(strides) > 0 and (len(strides) == 1 or matrices.itemsize in strides)):
        return matrices
    return np.ascontiguousarray(matrices)
