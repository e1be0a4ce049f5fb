"""Runs a body that was written for scalars on whole arrays.

Elementwise kernels broadcast, so the same closures serve: the slots just hold arrays.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lastuse.backend.elementwise import ELEMENTWISE
from lastuse.backend.translate import Code
from lastuse.ir.core import Block, Operation
from lastuse.ir.dialects.arith import constant_integer

_BROADCASTING = frozenset(
    {
        *ELEMENTWISE,
        "affine.apply",
        "affine.delinearize_index",
        "affine.linearize_index",
        "affine.max",
        "affine.min",
        "arith.constant",
        "complex.constant",
        "index.constant",
        "iree_linalg_ext.index",
        "iree_linalg_ext.yield",
        "linalg.index",
        "linalg.yield",
        "memref.load",
        "tensor.extract",
        "tensor.yield",
    }
)


def is_vectorizable(block: Block) -> bool:
    return all(_broadcasts(op, block) for op in block)


def _broadcasts(op: Operation, block: Block) -> bool:
    if op.name in ("tensor.dim", "memref.dim"):
        dimension = op.operands[1]
        return dimension.block is not block or constant_integer(dimension) is not None
    is_constant = op.name == "arith.constant"
    return op.name in _BROADCASTING and (
        is_constant or not any(r.type.is_shaped for r in op.results)
    )


def scratch_slots(code: Code, block: Block) -> list[int]:
    """The slots that hold arrays after a run of `block`, which would keep buffers alive."""
    return code.variable_slots([*block.arguments, *(value for op in block for value in op.results)])


def open_grid(shape: Sequence[int]) -> list[Any]:
    """For each dimension, its indices, in an array that broadcasts against `shape`."""
    return list(np.indices(shape, np.int64, sparse=True))
