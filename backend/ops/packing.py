"""`linalg.pack` and `linalg.unpack`, which cut dimensions into tiles and join them again."""

import numpy as np

from lastuse.backend.ops.linalg import target_maker
from lastuse.backend.overlap import overlaps
from lastuse.backend.storage import beside_their_tiles
from lastuse.backend.translate import Code, Frame, Step, translates
from lastuse.backend.values import Trap, contents, poison
from lastuse.ir.core import Operation


@translates("linalg.pack", "linalg.unpack")
def pack(code: Code, op: Operation) -> Step:
    fetch, out = code.fetch(op.operands), code.span(op.results)
    make = target_maker(code, op.operands[1], op.result if op.results else None)
    tiled, outer = op.attr("inner_dims_pos"), op.attr("outer_dims_perm", ())
    has_padding = op.name == "linalg.pack" and bool(op.segments()[2])

    def step(frame: Frame) -> None:
        operands = fetch(frame)
        source, target = contents(operands[0]), make(frame, contents(operands[1]))
        if overlaps(source, target):
            raise Trap("the source overlaps the output that is written in place")
        if op.name == "linalg.unpack":
            view, shape = beside_their_tiles(source, tiled, outer)
            target[...] = view.reshape(shape)[tuple(map(slice, target.shape))]
        else:
            view, shape = beside_their_tiles(target, tiled, outer)
            padded = np.full(shape, operands[2] if has_padding else poison(source.dtype))
            padded[tuple(map(slice, source.shape))] = source
            view[...] = padded.reshape(view.shape)
        frame[out] = [target] * len(op.results)

    return step
