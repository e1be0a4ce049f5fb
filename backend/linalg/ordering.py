"""The ops that go along one dimension in order, or put it in order."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lastuse.backend.linalg.access import Window, restrict
from lastuse.backend.linalg.region import ArrayBody, Update, on_arrays
from lastuse.backend.linalg.scan import only_selects, plain_scan, skipping_scan
from lastuse.backend.translate import Code, Frame
from lastuse.backend.values import Array
from lastuse.backend.vectorize import open_grid
from lastuse.ir.core import Operation


def _exchanges(count: int) -> Iterator[tuple[Array, Array]]:
    """The stages of Batcher's merge exchange, each as two lists of places to compare at once."""
    top = 1 << max(count - 1, 0).bit_length() >> 1
    stride = top
    while stride:
        reach, parity, distance = top, 0, stride
        while distance:
            left = np.flatnonzero(np.arange(count - distance) & stride == parity)
            yield left, left + distance
            reach, parity, distance = reach >> 1, stride, reach - stride
        stride >>= 1


def _sort(frame: Frame, precedes: ArrayBody, keys: Sequence[Array], tiebreak: Array) -> None:
    """Sort `keys` and `tiebreak` together along their first axis. `precedes` may be `<` or `<=`."""

    def compare(first: list[Array], second: list[Array]) -> Any:
        pairs = zip(first[:-1], second[:-1], strict=True)
        return precedes(frame, *[side for pair in pairs for side in pair])[0]

    arrays = [*keys, tiebreak]
    for left, right in _exchanges(len(tiebreak)):
        lows, highs = [array[left] for array in arrays], [array[right] for array in arrays]
        backward = compare(highs, lows)
        swap = np.where(compare(lows, highs) == backward, highs[-1] < lows[-1], backward)
        for array, low, high in zip(arrays, lows, highs, strict=True):
            array[left], array[right] = np.where(swap, high, low), np.where(swap, low, high)


def _positions(array: Array, axis: int) -> Array:
    return np.broadcast_to(open_grid(array.shape)[axis], array.shape)


def sort(code: Code, op: Operation) -> Update:
    """Always stable, which an unstable sort may be too. Older IREE sorts the outputs themselves."""
    precedes, axis = on_arrays(code, op), op.attr("dimension")

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        for source, target in zip(inputs, outputs, strict=False):
            target[...] = source
        keys = [np.moveaxis(output, axis, 0) for output in outputs]
        _sort(frame, precedes, keys, _positions(keys[0], 0).copy())

    return update


def top_k(code: Code, op: Operation) -> Update:
    """What the outputs hold takes part. Among equal values the smaller index comes first."""
    precedes, axis = on_arrays(code, op), op.attr("dimension")

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        new = (*inputs, _positions(inputs[0], axis))[:2]
        old = (*outputs, _positions(outputs[0], axis))[:2]
        values, indices = (
            np.moveaxis(np.concatenate(pair, axis), axis, 0) for pair in zip(old, new, strict=True)
        )
        _sort(frame, precedes, [values], indices)
        for target, best in zip(outputs, (values, indices), strict=False):
            np.moveaxis(target, axis, 0)[...] = best[: target.shape[axis]]

    return update


def arg_compare(code: Code, op: Operation) -> Update:
    prefers, axis, skips = on_arrays(code, op), op.attr("dimension"), only_selects(op.body)
    has_indices = bool(op.segments()[1])

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        values = inputs[0]
        indices = inputs[1] if has_indices else open_grid(values.shape)[axis] + sum(inputs[1:])
        candidates = values, indices.astype(outputs[1].dtype)

        def choose(window: Window, best: list[Any]) -> list[Any]:
            tried = [restrict(candidate, window) for candidate in candidates]
            better = prefers(frame, tried[0], best[0])[0]
            return [np.where(better, *pair) for pair in zip(tried, best, strict=True)]

        targets = [np.expand_dims(output, axis) for output in outputs]
        scan = skipping_scan if skips and values.shape[axis] > 16 * outputs[0].size else plain_scan
        for target, best in zip(targets, scan(choose, targets, [axis], values.shape), strict=True):
            target[...] = best

    return update


def scan(code: Code, op: Operation) -> Update:
    """An inclusive scan ignores the accumulator's value, and an exclusive one its last element."""
    combine, axis, inclusive = on_arrays(code, op), op.attr("dimension"), op.attr("inclusive")

    def update(frame: Frame, inputs: Sequence[Any], outputs: Sequence[Array]) -> None:
        terms, totals = np.moveaxis(inputs[0], axis, 0), np.moveaxis(outputs[0], axis, 0)
        totals[:1] = terms[:1] if inclusive else outputs[1]
        for place in range(1, len(terms)):
            term = terms[place if inclusive else place - 1]
            outputs[1][...] = totals[place] = combine(frame, totals[place - 1], term)[0]

    return update
