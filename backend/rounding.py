"""Floats that are rounded once: to the nearest, or in the mode that an op states."""

import math
import operator
from collections.abc import Callable
from enum import IntEnum
from fractions import Fraction
from typing import Any

import numpy as np

from lastuse.backend.values import DType

Kernel = Callable[..., Any]


class Mode(IntEnum):
    """MLIR's RoundingMode."""

    NEAREST_EVEN = 0
    DOWNWARD = 1
    UPWARD = 2
    TOWARD_ZERO = 3
    NEAREST_AWAY = 4


_TO_INTEGER: dict[Mode, Callable[[Fraction], int]] = {
    Mode.NEAREST_EVEN: round,
    Mode.DOWNWARD: math.floor,
    Mode.UPWARD: math.ceil,
    Mode.TOWARD_ZERO: math.trunc,
    Mode.NEAREST_AWAY: lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
}
#: Products of doubles of a size between this and its inverse neither overflow nor underflow.
_MODERATE = 2.0**400


def multiply_add(left: Any, right: Any, addend: Any) -> Any:
    if isinstance(addend, float) and not math.isfinite(addend):
        # A product that only overflows must not meet an infinite addend as an infinity.
        left, right = (np.sign(x) if math.isfinite(x) else x for x in (left, right))
    return left * right + addend


def exactly(formula: Kernel, dtype: DType, mode: Mode) -> Kernel:
    """Computes `formula` on fractions, an element at a time, and rounds that to `dtype`."""
    import ml_dtypes

    limits = ml_dtypes.finfo(dtype)
    largest, least_normal = Fraction(float(limits.max)), Fraction(float(limits.smallest_normal))

    def element(*operands: float) -> float:
        doubles = list(map(np.float64, operands))
        if not np.isfinite(doubles).all() or (formula is operator.truediv and not operands[1]):
            return float(formula(*doubles))
        exact = formula(*map(Fraction, operands))
        if not exact:
            return _signed_zero(formula, doubles, mode)
        unit = _power_of_two_below(max(abs(exact), least_normal)) / 2**limits.nmant
        size, sign = abs(_TO_INTEGER[mode](exact / unit)) * unit, 1 if exact > 0 else -1
        if size <= largest:
            return sign * float(size)
        stops = mode in (Mode.TOWARD_ZERO, Mode.DOWNWARD if exact > 0 else Mode.UPWARD)
        return sign * (float(largest) if stops else math.inf)

    each = np.vectorize(element, otypes=[np.float64])
    return lambda *operands: each(*[x.astype(np.float64) for x in operands]).astype(dtype)[()]


def _power_of_two_below(size: Fraction) -> Fraction:
    power = Fraction(2) ** (size.numerator.bit_length() - size.denominator.bit_length())
    return power if power <= size else power / 2


def _signed_zero(formula: Kernel, operands: list[np.float64], mode: Mode) -> float:
    """Terms that cancel give -0 when rounding downward, and +0 in every other mode."""
    if mode is not Mode.DOWNWARD or formula not in (operator.add, operator.sub, multiply_add):
        return float(formula(*operands))
    return -float(formula(-operands[0], *operands[1:-1], -operands[-1]))


def narrowed(value: Any, dtype: DType) -> Any:
    """The nearest `dtype`. Its own conversion from a double may round to a single on the way."""
    if value.dtype != np.float64 or dtype.type in (np.float16, np.float32, np.float64):
        return value.astype(dtype)
    single = value.astype(np.float32)
    return _to_odd(single, value - single).astype(dtype)


def fused_multiply_add(dtype: DType) -> Kernel:
    """`math.fma`, on whole arrays. After Boldo and Melquiond, "Emulation of a FMA" (2008)."""

    def narrow(left: Any, right: Any, addend: Any) -> Any:
        product = left.astype(np.float64) * right.astype(np.float64)
        return narrowed(_to_odd(*_sum_and_error(product, addend.astype(np.float64))), dtype)

    def double(left: Any, right: Any, addend: Any) -> Any:
        product, product_error = _product_and_error(left, right)
        total, total_error = _sum_and_error(product, addend)
        rest = _to_odd(*_sum_and_error(product_error, total_error))
        result = np.where(rest == 0, total, total + rest)
        extreme = _is_extreme(left) | _is_extreme(right) | _is_extreme(addend)
        if extreme.any():
            slowly = exactly(multiply_add, dtype, Mode.NEAREST_EVEN)
            result[extreme] = slowly(
                *[x[extreme] for x in np.broadcast_arrays(left, right, addend)]
            )
        return result[()]

    return double if dtype == np.float64 else narrow


def _is_extreme(value: Any) -> Any:
    return (value != 0) & ~((abs(value) < _MODERATE) & (abs(value) > 1 / _MODERATE))


def _to_odd(rounded: Any, error: Any) -> Any:
    """An inexact result gets an odd last bit, so that a second rounding does no harm."""
    even = np.asarray(rounded).view(f"u{rounded.itemsize}") & 1 == 0
    other = np.nextafter(rounded, np.copysign(np.inf, error).astype(rounded.dtype))
    return np.where(even & (abs(error) > 0), other, rounded)[()]


def _sum_and_error(left: Any, right: Any) -> tuple[Any, Any]:
    total = left + right
    part = total - left
    return total, (left - (total - part)) + (right - part)


def _product_and_error(left: Any, right: Any) -> tuple[Any, Any]:
    def halves(value: Any) -> tuple[Any, Any]:
        scaled = value * (2.0**27 + 1)
        high = scaled - (scaled - value)
        return high, value - high

    product, (a, b), (c, d) = left * right, halves(left), halves(right)
    return product, ((a * c - product) + a * d + b * c) + b * d
