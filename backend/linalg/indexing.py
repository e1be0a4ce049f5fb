"""The ops that move elements to or from computed places."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lastuse.backend.linalg.region import Update, on_arrays
from lastuse.backend.slices import checked_index
from lastuse.backend.translate import Code, Frame
from lastuse.backend.values import Array
from lastuse.backend.vectorize import open_grid
from lastuse.ir.core import Operation


def _slices(
    op: Operation, whole: Array, batched: Array, indices: Array, mask: Array | None = None
) -> tuple[Array, Array]:
    """For each entry of the batch, whether it is on, and the index of its slice in `whole`."""
    axes = op.attr("dimension_map")
    batch = batched.shape[: batched.ndim - (whole.ndim - len(axes))]
    on = np.ones(batch, np.bool_) if mask is None else mask != 0
    return on, indices.reshape(*batch, len(axes))[..., np.argsort(axes)].astype(np.int64)


def gather(code: Code, op: Operation) -> Update:
    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        source = inputs[0]
        on, rows = _slices(op, source, outputs[0], *inputs[1:])
        depth = rows.shape[-1]
        places = checked_index(source, [*rows[on].T, *[np.arange(0)] * (source.ndim - depth)])
        outputs[0][on] = source[places[:depth]]

    return update


def _without_repeats(places: Array) -> Iterator[Array]:
    """Positions in `places`: those of each first occurrence, then of each second, and so on."""
    order = np.argsort(places, kind="stable")
    ordered = places[order]
    repeat = np.arange(len(places)) - np.searchsorted(ordered, ordered)
    by_repeat = order[np.argsort(repeat, kind="stable")]
    for start, end in itertools.pairwise([0, *np.cumsum(np.bincount(repeat))]):
        yield by_repeat[start:end]


def scatter(code: Code, op: Operation) -> Update:
    """Updates of one place are combined in their order, as IREE's loops combine them.

    An update out of bounds is dropped. StableHLO says so, and IREE lowers its scatter to this one
    with no guard, so programs rely on it.
    """
    combine, heap = on_arrays(code, op), code.heap

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        target = outputs[0]
        on, rows = _slices(op, target, *inputs)
        extents = target.shape[: rows.shape[-1]]
        on = on & ((rows >= 0) & (rows < extents)).all(-1)
        updates, places = inputs[0][on], tuple(rows[on].T)
        if updates.size:
            for chosen in _without_repeats(np.asarray(np.ravel_multi_index(places, extents))):
                index = tuple(column[chosen] for column in places)
                target[index] = combine(frame, updates[chosen], target[index])[0]
        heap.moved(updates.nbytes)

    return update


def _mapped(code: Code, op: Operation) -> Any:
    """Gives what the region yields for each element of a shape."""
    body = on_arrays(code, op)
    return lambda frame, shape: [np.broadcast_to(x, shape) for x in body(frame, *open_grid(shape))]


def map_load(code: Code, op: Operation) -> Update:
    locate = _mapped(code, op)

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        (source,), (target,) = inputs, outputs
        *places, padding = locate(frame, target.shape)
        inside = np.ones(target.shape, np.bool_)
        for place, extent in zip(places, source.shape, strict=True):
            inside &= (place >= 0) & (place < extent)
        target[...] = padding
        target[inside] = source[tuple(place[inside] for place in places)]

    return update


def map_store(code: Code, op: Operation) -> Update:
    locate = _mapped(code, op)

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        (source,), (target,) = inputs, outputs
        *places, on = locate(frame, source.shape)
        index = checked_index(target, [place[on] for place in places])
        target[None][(np.zeros(on.sum(), np.int64), *index)] = source[on]

    return update
