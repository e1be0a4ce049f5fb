"""Evaluates one op on constants, with the kernels that run it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lastuse.backend.attributes import check_attributes
from lastuse.backend.constants import decode
from lastuse.backend.elementwise import ELEMENTWISE
from lastuse.backend.slices import checked_index, extent_of, reshaper, slicer
from lastuse.backend.values import Trap, dtype_of, resolve_shape
from lastuse.ir.core import Operation
from lastuse.ir.types import Type

#: A result with more elements is folded only if they are all the same.
_MOST_ELEMENTS = 1024
_EXTREMA = ("arith.maxnumf", "arith.minnumf")
_RESHAPES = ("tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape")


def fold(op: Operation, operands: Sequence[str]) -> list[str] | None:
    """The attribute text of each result of `op`, given that of each operand.

    None if the op is not one that folds, has an attribute that is not known, would trap, or gives
    a value that is too large to spell.
    """
    types = [result.type for result in op.results]
    if op.regions or not all(type.is_static and type.kind != "memref" for type in types):
        return None
    try:
        with np.errstate(all="ignore"):
            pairs = zip(operands, op.operands, strict=True)
            values = _evaluate(op, [decode(text, operand.type, {}) for text, operand in pairs])
            return [_spell(value, type) for value, type in zip(values, types, strict=True)]
    except (Trap, ArithmeticError, LookupError, ValueError):
        return None


def _evaluate(op: Operation, values: list[Any]) -> Sequence[Any]:
    check_attributes(op)
    name = op.name
    if name in ELEMENTWISE:
        if name in _EXTREMA and ((values[0] == 0) & (values[1] == 0)).any():
            raise Trap("either zero may be the result")
        result = ELEMENTWISE[name](op)(*map(_compact, values))
        return result if len(op.results) > 1 else [result]
    if name in ("affine.apply", "affine.min", "affine.max"):
        results = op.attr("map").apply([int(value) for value in values])
        return [np.int64(max(results) if name == "affine.max" else min(results))]
    if name == "tensor.extract":
        return [values[0][checked_index(values[0], values[1:])]]
    if name == "tensor.dim":
        return [extent_of(*values)]
    if name == "tensor.extract_slice":
        return [slicer(op, op.result.type)(values[0], values)]
    if name in _RESHAPES:
        return [reshaper(op)(values[0], values)]
    if name == "tensor.from_elements":
        return [
            np.array(values, dtype_of(op.result.type)).reshape(
                resolve_shape(op.result.type.shape, ())
            )
        ]
    if name in ("tensor.splat", "vector.broadcast"):
        return values[:1]
    raise Trap("this op does not fold")


def _compact(value: Any) -> Any:
    """The one element of a splat, so that a large one costs nothing."""
    return value.flat[0] if value.ndim and value.size and not any(value.strides) else value


def _spell(value: Any, type: Type) -> str:
    element, value = type.element, _compact(value)
    if not type.is_shaped:
        literal = _literal(value[()], element)
        return literal if element.text == "i1" else f"{literal} : {type}"
    shape = resolve_shape(type.shape, ())
    if 0 in shape:
        return f"dense<> : {type}"
    if value.tobytes() == value.flat[0].tobytes() * value.size:
        return f"dense<{_literal(value.flat[0], element)}> : {type}"
    if math.prod(shape) > _MOST_ELEMENTS:
        raise Trap("too large")
    return f"dense<{_nested(np.broadcast_to(value, shape), element)}> : {type}"


def _nested(value: Any, element: Type) -> str:
    if not value.ndim:
        return _literal(value, element)
    return f"[{', '.join(_nested(row, element) for row in value)}]"


def _literal(value: Any, element: Type) -> str:
    if element.kind == "complex":
        raise Trap("complex constants are not made by arith.constant")
    if element.kind != "float":
        return str(bool(value)).lower() if element.width == 1 else str(int(value))
    # As MLIR prints it: six decimals where they give the value back.
    short = f"{float(value):.6e}"
    if not np.isfinite(value):
        return f"0x{int.from_bytes(value.tobytes(), 'little'):0{2 * value.itemsize}X}"
    return short if value.dtype.type(float(short)) == value else f"{float(value):.16e}"
