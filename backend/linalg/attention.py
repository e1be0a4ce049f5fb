"""Attention, in the steps into which IREE decomposes it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lastuse.backend.linalg.access import access_of, loop_extents
from lastuse.backend.linalg.contraction import contract
from lastuse.backend.linalg.region import Update, on_arrays
from lastuse.backend.translate import Code, Frame
from lastuse.backend.values import Array, Trap
from lastuse.backend.vectorize import open_grid
from lastuse.ir.core import Operation


def attention(code: Code, op: Operation) -> Update:
    """`online_attention` goes on from a running maximum and sum, and does not divide by the sum."""
    accesses, modify = list(map(access_of, op.attr("indexing_maps"))), on_arrays(code, op)
    online = op.name.endswith("online_attention")
    query, key, value = (access.loops for access in accesses[:3])
    output = accesses[-3 if online else -1].loops
    features, positions = (query & key) - value - output, tuple(sorted((key & value) - output))
    scored = sorted((query | key) - features)
    # The region and the running maximum see the scores in the base of the exponential.
    in_base_two = op.attr("decomposition_config", {}).get("use_exp2", True)
    power, unit = (np.exp2, math.log2(math.e)) if in_base_two else (np.exp, 1.0)
    if online and op.operands[0].type.element.width <= 8:
        raise Trap("a query of 8 bits or fewer, for which IREE shifts the scores, is not supported")

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        arrays = [np.asarray(operand) for operand in (*inputs, *outputs)]
        extents = loop_extents(accesses, arrays)
        if 0 in extents:
            if not online:
                outputs[0][...] = 0
            return
        views = [
            access.view(array, extents) for access, array in zip(accesses, arrays, strict=True)
        ]
        wide: Any = np.float64 if outputs[0].dtype == np.float64 else np.float32
        q, k, v, scale = (view.astype(wide, copy=False) for view in views[:4])
        scores = contract(q * (scale * unit), k, features, extents)
        grid = open_grid(extents)
        loops = [grid[loop] for loop in scored]
        scores = np.broadcast_to(modify(frame, scores, *loops)[0], scores.shape)
        for mask in views[4 : len(inputs)]:
            if mask.dtype.kind in "biu":
                scores = scores + np.where(mask & 1, wide(0), wide(-np.inf))
            else:
                scores = scores + mask.astype(wide) * unit
        target, *running = views[len(inputs) :]
        before = running[0].astype(wide) if online else np.finfo(wide).min
        peak = np.maximum(before, scores.max(positions, keepdims=True))
        weights = power(scores - peak)
        total, mixed = (
            weights.sum(positions, keepdims=True),
            contract(weights, v, positions, extents),
        )
        if online:
            fade = power(before - peak)
            target[...] = target * fade + mixed
            running[0][...], running[1][...] = peak, running[1] * fade + total
        else:
            target[...] = mixed / total

    return update
