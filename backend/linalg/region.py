"""Calls the region of an op on whole arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastuse.backend.translate import Code, Frame
from lastuse.backend.values import Array, dtype_of
from lastuse.backend.vectorize import is_vectorizable, scratch_slots
from lastuse.ir.core import Operation

#: Takes the frame, the operands that are not outputs, and the outputs, which it overwrites.
Update = Callable[[Frame, Sequence[Any], Sequence[Array]], None]
#: Takes the frame and an array for each argument. Its results broadcast against those.
ArrayBody = Callable[..., list[Any]]


def on_arrays(code: Code, op: Operation) -> ArrayBody:
    """The region of `op`. After its arguments it takes what `iree_linalg_ext.index` gives."""
    body, count = code.region(op.regions[0]), len(op.body.arguments)
    indices, scratch = code.spare_slot(op), scratch_slots(code, op.body)

    def at_once(frame: Frame, *arrays: Any) -> list[Any]:
        frame[indices] = arrays[count:]
        results = body(frame, list(arrays[:count]))
        for slot in scratch:
            frame[slot] = None
        return results

    def by_element(frame: Frame, *arrays: Any) -> list[Any]:
        shape = np.broadcast_shapes(*map(np.shape, arrays))
        spread = [np.broadcast_to(array, shape) for array in arrays]
        results = [np.empty(shape, dtype_of(value.type)) for value in op.body.terminator.operands]
        for point in np.ndindex(shape):
            values = at_once(frame, *[array[point] for array in spread])
            for result, value in zip(results, values, strict=True):
                result[point] = value
        return results

    return at_once if is_vectorizable(op.body) else by_element
