"""The `iree_linalg_ext` dialect, on tensors and on memrefs: where each op reads and writes."""

from collections.abc import Callable, Sequence

import numpy as np

from lastuse.backend.linalg import attention, indexing, ordering, transforms
from lastuse.backend.linalg.region import Update
from lastuse.backend.ops.linalg import target_maker
from lastuse.backend.overlap import coincide, overlaps
from lastuse.backend.translate import Code, Frame, Step, translates
from lastuse.backend.values import Trap, contents
from lastuse.ir.core import Operation

#: The kernel of each op, and how many outputs end its operands unless it has segments of them.
_OPS: dict[str, tuple[Callable[[Code, Operation], Update], int | slice]] = {
    "arg_compare": (ordering.arg_compare, slice(2, 4)),
    "attention": (attention.attention, 1),
    "dequantize_affine": (transforms.quantization, 1),
    "fft": (transforms.fft, 2),
    "gather": (indexing.gather, 1),
    "map_load": (indexing.map_load, 1),
    "map_store": (indexing.map_store, 1),
    "online_attention": (attention.attention, 3),
    "quantize_affine": (transforms.quantization, 1),
    "scan": (ordering.scan, 2),
    "scatter": (indexing.scatter, 1),
    "sort": (ordering.sort, slice(1, 2)),
    "topk": (ordering.top_k, 2),
    "topk_v2": (ordering.top_k, slice(2, 4)),
    "winograd.filter_transform": (transforms.winograd, 1),
    "winograd.input_transform": (transforms.winograd, 1),
    "winograd.output_transform": (transforms.winograd, 1),
}


def _outputs(op: Operation, where: int | slice) -> Sequence[int]:
    if isinstance(where, int):
        return range(len(op.operands) - where, len(op.operands))
    sizes = op.attr("operandSegmentSizes")
    return range(sum(sizes[: where.start]), sum(sizes[: where.stop]))


@translates(*(f"iree_linalg_ext.{name}" for name in _OPS))
def extended(code: Code, op: Operation) -> Step:
    name = op.name.removeprefix("iree_linalg_ext.")
    update, written = _OPS[name][0](code, op), _outputs(op, _OPS[name][1])
    read = [index for index in range(len(op.operands)) if index not in written]
    makers = [
        target_maker(code, op.operands[index], op.results[place] if op.results else None)
        for place, index in enumerate(written)
    ]
    fetch, out = code.fetch(op.operands), code.span(op.results)
    # These read an element of an input before they write that of its own output.
    in_step = name == "sort" or (name == "scan" and op.attr("inclusive"))

    def step(frame: Frame) -> None:
        operands = [contents(operand) for operand in fetch(frame)]
        targets = [
            make(frame, operands[index]) for make, index in zip(makers, written, strict=True)
        ]
        for place, (index, target) in enumerate(zip(written, targets, strict=True)):
            if target is not operands[index]:
                target[...] = operands[index]
                continue
            for other in (*read, *written[:place]):
                array = operands[other]
                clashes = isinstance(array, np.ndarray) and overlaps(array, target)
                if clashes and not (in_step and other == place and coincide(array, target)):
                    raise Trap(f"operand {other} overlaps the output that is written in place")
        update(frame, [operands[index] for index in read], targets)
        frame[out] = targets[: len(op.results)]

    return step


@translates("iree_linalg_ext.index")
def loop_index(code: Code, op: Operation) -> Step:
    indices, loop, out = code.spare_slot(op.parent_op), op.attr("dim"), code.slot(op.result)

    def step(frame: Frame) -> None:
        frame[out] = frame[indices][loop]

    return step
