"""Constants, undefined values, and elementwise ops on scalars, vectors and tensors."""

from typing import Any

import numpy as np

from lastuse.backend.elementwise import ELEMENTWISE
from lastuse.backend.translate import Code, Kernel, Step, computes, translates
from lastuse.backend.values import Trap, dtype_of, poison, resolve_shape, splat
from lastuse.ir.core import Operation

CONSTANTS = (
    "arith.constant",
    "complex.constant",
    "flow.tensor.constant",
    "flow.tensor.dynamic_constant",
    "index.bool.constant",
    "index.constant",
    "llvm.mlir.constant",
    "util.unfoldable_constant",
)


@translates(*CONSTANTS)
def constant(code: Code, op: Operation) -> None:
    value = code.machine.constant(op.attr_text("value") or "", op.result.type)
    code.heap.require(value.nbytes)
    code.define(op.result, value)


@translates("ub.poison", "llvm.mlir.undef", "llvm.mlir.poison")
def undefined(code: Code, op: Operation) -> None:
    type = op.result.type
    if type.kind == "memref" or not type.is_static:
        return
    value = poison(dtype_of(type))
    code.define(op.result, splat(value, resolve_shape(type.shape, ())) if type.is_shaped else value)


@computes("index.sizeof")
def index_bits(code: Code, op: Operation) -> Kernel:
    return lambda: np.int64(64)


@translates(*ELEMENTWISE)
def elementwise(code: Code, op: Operation) -> Step:
    kernel, heap, many = ELEMENTWISE[op.name](op), code.heap, len(op.results) > 1
    if op.operands[0].type.kind != "tensor":
        return code.apply(op, kernel, many=many)

    def on_tensors(*operands: Any) -> list[Any]:
        shapes = {operand.shape for operand in operands if isinstance(operand, np.ndarray)}
        if len(shapes) > 1:
            raise Trap(f"the operands have different shapes: {sorted(map(list, shapes))}")
        results = kernel(*operands) if many else [kernel(*operands)]
        return [heap.adopt(np.asarray(result)) for result in results]

    return code.apply(op, on_tensors, many=True)
