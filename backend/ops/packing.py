"""`linalg.pack` and `linalg.unpack`, which cut dimensions into tiles and join them again."""

import numpy as np

from lastuse.backend.ops.linalg import target_maker
from lastuse.backend.overlap import overlaps
from lastuse.backend.translate import Code, Frame, Step, translates
from lastuse.backend.values import Array, Trap, contents, poison
from lastuse.ir.core import Operation


def _beside_their_tiles(op: Operation, packed: Array) -> tuple[Array, list[int]]:
    """A view with each tile's axis right after its outer axis, and the shape once they merge."""
    tiled = op.attr("inner_dims_pos")
    rank = packed.ndim - len(tiled)
    outer = op.attr("outer_dims_perm") or tuple(range(rank))
    order, shape = [], []
    for dimension in range(rank):
        order.append(outer.index(dimension))
        shape.append(packed.shape[order[-1]])
        if dimension in tiled:
            order.append(rank + tiled.index(dimension))
            shape[-1] *= packed.shape[order[-1]]
    return packed.transpose(order), shape


@translates("linalg.pack", "linalg.unpack")
def pack(code: Code, op: Operation) -> Step:
    fetch, out = code.fetch(op.operands), code.span(op.results)
    make = target_maker(code, op.operands[1], op.result if op.results else None)
    has_padding = op.name == "linalg.pack" and bool(op.segments()[2])

    def step(frame: Frame) -> None:
        operands = fetch(frame)
        source, target = contents(operands[0]), make(frame, contents(operands[1]))
        if overlaps(source, target):
            raise Trap("the source overlaps the output that is written in place")
        if op.name == "linalg.unpack":
            view, shape = _beside_their_tiles(op, source)
            target[...] = view.reshape(shape)[tuple(map(slice, target.shape))]
        else:
            view, shape = _beside_their_tiles(op, target)
            padded = np.full(shape, operands[2] if has_padding else poison(source.dtype))
            padded[tuple(map(slice, source.shape))] = source
            view[...] = padded.reshape(view.shape)
        frame[out] = [target] * len(op.results)

    return step
