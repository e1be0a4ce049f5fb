"""The ops of `arith`, `math`, `index` and `complex`. Each kernel takes scalars and arrays alike."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from lastuse.backend.integers import is_native, reader, unchanged, wrapper
from lastuse.backend.rounding import Mode, exactly, fused_multiply_add, multiply_add, narrowed
from lastuse.backend.values import DType, Trap, dtype_of
from lastuse.ir.core import Operation
from lastuse.ir.types import parse_type

Kernel = Callable[..., Any]
Maker = Callable[[Operation], Kernel]


def _plain(kernel: Kernel) -> Maker:
    return lambda op: kernel


def _integer(kernel: Kernel, *, signed: bool = True) -> Maker:
    """Apply `kernel` to the numbers that the operands mean, and wrap its result."""

    def make(op: Operation) -> Kernel:
        element = op.result.type.element
        if signed and is_native(element):
            return kernel
        read, wrap = reader(element, signed), wrapper(element)
        return lambda *operands: wrap(kernel(*map(read, operands)))

    return make


def _division(kernel: Kernel, *, signed: bool = True, overflows: bool = True) -> Maker:
    def make(op: Operation) -> Kernel:
        smallest = -(1 << (op.result.type.element.width - 1))

        def divide(left: Any, right: Any) -> Any:
            if not right.all():
                raise Trap("division by zero")
            if signed and overflows and ((right == -1) & (left == smallest)).any():
                raise Trap("the quotient of a signed division overflows")
            return kernel(left, right)

        return _integer(divide, signed=signed)(op)

    return make


def _ceiling_quotient(left: Any, right: Any) -> Any:
    return left // right + (left % right != 0)


def _select(condition: Any, chosen: Any, other: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, chosen, other)
    return chosen if condition else other


_ORDERINGS = (operator.lt, operator.le, operator.gt, operator.ge)
_INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_FLOAT_TESTS: tuple[Kernel, ...] = (
    lambda a, b: (a < b) & (a > b),
    operator.eq,
    operator.gt,
    operator.ge,
    operator.lt,
    operator.le,
    lambda a, b: (a < b) | (a > b),
    lambda a, b: (a == a) & (b == b),
    lambda a, b: ~((a < b) | (a > b)),
    lambda a, b: ~(a <= b),
    lambda a, b: ~(a < b),
    lambda a, b: ~(a >= b),
    lambda a, b: ~(a > b),
    operator.ne,
    lambda a, b: (a != a) | (b != b),
    lambda a, b: ~((a < b) & (a > b)),
)


def _compare_integers(op: Operation) -> Kernel:
    if op.name == "index.cmp":
        predicate = _INTEGER_PREDICATES.index(op.attr("pred").body.split()[-1])
    else:
        predicate = op.attr("predicate")
    test: Kernel = (operator.eq, operator.ne, *_ORDERINGS, *_ORDERINGS)[predicate]
    read = reader(op.operands[0].type.element, predicate < 6)
    return test if read is unchanged else lambda left, right: test(read(left), read(right))


def _resize(*, signed: bool) -> Maker:
    def make(op: Operation) -> Kernel:
        read, wrap = reader(op.operands[0].type.element, signed), wrapper(op.result.type.element)
        return wrap if read is unchanged else lambda value: wrap(read(value))

    return make


def _to_float(*, signed: bool) -> Maker:
    def make(op: Operation) -> Kernel:
        read, dtype = reader(op.operands[0].type.element, signed), dtype_of(op.result.type)
        return lambda value: read(value).astype(dtype)

    return make


def _to_integer(wide: type) -> Maker:
    def make(op: Operation) -> Kernel:
        wrap = wrapper(op.result.type.element)
        return lambda value: wrap(value.astype(wide))

    return make


def _rounded(formula: Kernel, to_nearest: Maker | None = None) -> Maker:
    """For an op that may state a rounding mode."""

    def make(op: Operation) -> Kernel:
        if mode := op.attr("roundingmode"):
            return exactly(formula, dtype_of(op.result.type), Mode(mode))
        return to_nearest(op) if to_nearest else formula

    return make


def _nearest_float(op: Operation) -> Kernel:
    dtype = dtype_of(op.result.type)
    return lambda value: narrowed(value, dtype)


_convert_float = _rounded(unchanged, _nearest_float)
_fma = _rounded(multiply_add, lambda op: fused_multiply_add(dtype_of(op.result.type)))


def _power_of_two(scale: Any, dtype: DType) -> Any:
    """Only the exponent of a scale counts."""
    bits = np.asarray(scale.astype(np.float32)).view(np.uint32) >> 23
    return bits.astype(np.uint8).view(dtype_of(parse_type("f8E8M0FNU"))).astype(dtype)[()]


def _scaling_extend(op: Operation) -> Kernel:
    dtype = dtype_of(op.result.type)
    return lambda value, scale: value.astype(dtype) * _power_of_two(scale, dtype)


def _scaling_truncate(op: Operation) -> Kernel:
    convert = _convert_float(op)
    return lambda value, scale: convert(value / _power_of_two(scale, value.dtype))


def _bitcast(op: Operation) -> Kernel:
    dtype = dtype_of(op.result.type)
    element = op.result.type.element
    if element.width >= 8:
        return lambda value: np.array(value).view(dtype)[()]
    # A narrow integer is kept sign-extended, and a narrow float is not.
    if element.kind == "integer":
        return lambda value: wrapper(element)(np.array(value).view(np.uint8)[()])
    return lambda value: np.array(value.view(np.uint8) & (1 << element.width) - 1).view(dtype)[()]


def _in_double(kernel: Kernel) -> Maker:
    """Compute in double precision, and round once."""

    def make(op: Operation) -> Kernel:
        dtype = dtype_of(op.result.type)
        return lambda *operands: kernel(*[x.astype(np.float64) for x in operands]).astype(dtype)

    return make


def _special(name: str) -> Maker:
    def make(op: Operation) -> Kernel:
        import scipy.special

        function = getattr(scipy.special, name)
        return function if op.result.type.element.width >= 32 else _in_double(function)(op)

    return make


def _float_power(base: Any, exponent: Any) -> Any:
    if exponent.ndim == 0 and exponent == 2:
        return base * base
    return np.power(base, exponent.astype(np.float64)).astype(base.dtype)


def _extremum(choose: np.ufunc, *, positive: bool) -> Maker:
    """NumPy takes the two zeros for equal. In MLIR, the one of this sign wins."""

    def kernel(left: Any, right: Any) -> Any:
        result = choose(left, right)
        for known in (left, right):
            if known.size == 1 and known != 0:
                return result
            if known.size == 1 and positive and not np.signbit(known):
                return result + known
        ties = (left == 0) & (right == 0)
        if not ties.any():
            return result
        return np.where(ties, left + right if positive else -(-left - right), result)[()]

    return _plain(kernel)


def _is_subnormal(value: Any) -> Any:
    import ml_dtypes

    return abs(value) < ml_dtypes.finfo(value.dtype).smallest_normal


def _flush_subnormals(value: Any) -> Any:
    return np.where(_is_subnormal(value), value * value.dtype.type(0), value)[()]


def _integer_power(base: Any, exponent: Any) -> Any:
    if ((base == 0) & (exponent < 0)).any():
        raise Trap("division by zero")
    power = np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    return np.where((exponent < 0) & (base != 1) & (base != -1), 0, power)[()]


def _power(base: Any, exponent: Any) -> Any:
    result, exponents = np.power(base, exponent), np.asarray(exponent)
    if exponents.size and not any(exponents.strides) and exponents.flat[0] == 0.5:
        # NumPy then takes a square root, which differs from `pow` for -0 and -inf.
        return np.where((base == 0) | np.isinf(base), abs(base), result)[()]
    return result


def _round_away_from_zero(value: Any) -> Any:
    whole = np.trunc(value)
    return np.where(abs(value - whole) >= 0.5, whole + np.sign(value), whole)[()]


def _leading_zeros(op: Operation) -> Kernel:
    width = op.result.type.element.width

    def count(bits: Any) -> Any:
        for shift in (1, 2, 4, 8, 16, 32):
            bits = bits | (bits >> shift)
        return width - np.bitwise_count(bits)

    return _integer(count, signed=False)(op)


def _trailing_zeros(op: Operation) -> Kernel:
    width = op.result.type.element.width
    return _integer(lambda x: np.minimum(np.bitwise_count(~x & (x - 1)), width), signed=False)(op)


def _extended(kernel: Kernel, *, signed: bool) -> Maker:
    """The low bits of an exact result, and the bits above them."""

    def make(op: Operation) -> Kernel:
        low, high = (result.type.element for result in op.results)
        read, mask = reader(low, signed), (1 << low.width) - 1

        def compute(*operands: Any) -> list[Any]:
            exact = kernel(*[np.array(read(x)).astype(object) for x in operands])
            parts = (exact & mask, low), ((exact >> low.width) & mask, high)
            return [wrapper(type)(np.array(part, np.uint64)[()]) for part, type in parts]

        return compute

    return make


def _make_complex(op: Operation) -> Kernel:
    dtype = dtype_of(op.result.type)

    def create(real: Any, imaginary: Any) -> Any:
        number = np.empty(np.broadcast(real, imaginary).shape, dtype)
        number.real, number.imag = real, imaginary
        return number[()]

    return create


_UFUNCS: dict[Kernel, np.ufunc] = {
    abs: np.absolute,
    operator.add: np.add,
    operator.mul: np.multiply,
    operator.neg: np.negative,
    operator.sub: np.subtract,
    operator.truediv: np.true_divide,
}


def ufunc_of(op: Operation) -> np.ufunc | None:
    """The ufunc that is all of an op's kernel, if there is one. It can write to a given array."""
    kernel = ELEMENTWISE[op.name](op) if op.name in ELEMENTWISE else None
    return kernel if kernel is None or isinstance(kernel, np.ufunc) else _UFUNCS.get(kernel)


#: (name in `arith`, name in `index`, maker)
_INTEGER_OPS: list[tuple[str, str, Maker]] = [
    ("addi", "add", _integer(operator.add)),
    ("subi", "sub", _integer(operator.sub)),
    ("muli", "mul", _integer(operator.mul)),
    ("andi", "and", _plain(operator.and_)),
    ("ori", "or", _plain(operator.or_)),
    ("xori", "xor", _plain(operator.xor)),
    ("shli", "shl", _integer(operator.lshift)),
    ("shrsi", "shrs", _integer(operator.rshift)),
    ("shrui", "shru", _integer(operator.rshift, signed=False)),
    ("maxsi", "maxs", _integer(np.maximum)),
    ("minsi", "mins", _integer(np.minimum)),
    ("maxui", "maxu", _integer(np.maximum, signed=False)),
    ("minui", "minu", _integer(np.minimum, signed=False)),
    ("divsi", "divs", _division(lambda left, right: (left - np.fmod(left, right)) // right)),
    ("divui", "divu", _division(operator.floordiv, signed=False)),
    ("floordivsi", "floordivs", _division(operator.floordiv)),
    ("ceildivsi", "ceildivs", _division(_ceiling_quotient)),
    ("ceildivui", "ceildivu", _division(_ceiling_quotient, signed=False)),
    ("remsi", "rems", _division(np.fmod, overflows=False)),
    ("remui", "remu", _division(operator.mod, signed=False)),
    ("cmpi", "cmp", _compare_integers),
    ("index_cast", "casts", _resize(signed=True)),
    ("index_castui", "castu", _resize(signed=False)),
]
_SAME_IN_NUMPY = "cbrt ceil copysign cos cosh exp exp2 expm1 floor isfinite isinf isnan log log10"
_SAME_IN_NUMPY += " log1p log2 sin sinh sqrt tan tanh trunc"
_INVERSES = ("cos", "cosh", "sin", "sinh", "tan", "tan2", "tanh")
_FIELD = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}
_COMPLEX = "abs angle conj cos exp expm1 log log1p sign sin sqrt tan tanh"

#: For each op, a function that makes its kernel. With several results, a kernel returns a list.
ELEMENTWISE: dict[str, Maker] = {
    **{f"arith.{name}": maker for name, _, maker in _INTEGER_OPS},
    **{f"index.{name}": maker for _, name, maker in _INTEGER_OPS},
    **{f"arith.{name}f": _rounded(kernel) for name, kernel in _FIELD.items()},
    "arith.negf": _plain(operator.neg),
    "arith.remf": _plain(np.fmod),
    "arith.maximumf": _extremum(np.maximum, positive=True),
    "arith.minimumf": _extremum(np.minimum, positive=False),
    "arith.maximumnumf": _extremum(np.fmax, positive=True),
    "arith.minimumnumf": _extremum(np.fmin, positive=False),
    "arith.maxnumf": _plain(np.fmax),
    "arith.minnumf": _plain(np.fmin),
    "arith.cmpf": lambda op: _FLOAT_TESTS[int(op.attr("predicate"))],
    "arith.select": _plain(_select),
    "arith.extsi": _resize(signed=True),
    "arith.extui": _resize(signed=False),
    "arith.trunci": _resize(signed=True),
    "arith.sitofp": _to_float(signed=True),
    "arith.uitofp": _to_float(signed=False),
    "arith.fptosi": _to_integer(np.int64),
    "arith.fptoui": _to_integer(np.uint64),
    "arith.extf": _convert_float,
    "arith.truncf": _convert_float,
    "arith.convertf": _convert_float,
    "arith.scaling_extf": _scaling_extend,
    "arith.scaling_truncf": _scaling_truncate,
    "arith.flush_denormals": _plain(_flush_subnormals),
    "arith.bitcast": _bitcast,
    "arith.addui_extended": _extended(operator.add, signed=False),
    "arith.subui_extended": _extended(operator.sub, signed=False),
    "arith.mulsi_extended": _extended(operator.mul, signed=True),
    "arith.mului_extended": _extended(operator.mul, signed=False),
    **{f"math.{name}": _plain(getattr(np, name)) for name in _SAME_IN_NUMPY.split()},
    **{f"math.a{name}": _plain(getattr(np, f"arc{name}")) for name in _INVERSES},
    "math.absf": _plain(abs),
    "math.absi": _integer(abs),
    "math.clampf": _plain(lambda value, low, high: np.minimum(np.maximum(value, low), high)),
    "math.ctlz": _leading_zeros,
    "math.cttz": _trailing_zeros,
    "math.ctpop": _integer(np.bitwise_count, signed=False),
    "math.erf": _special("erf"),
    "math.erfc": _special("erfc"),
    "math.fma": _fma,
    "math.fpowi": _plain(_float_power),
    "math.ipowi": _integer(_integer_power),
    "math.isnormal": _plain(lambda value: np.isfinite(value) & ~_is_subnormal(value)),
    "math.powf": _plain(_power),
    "math.round": _plain(_round_away_from_zero),
    "math.roundeven": _plain(np.rint),
    "math.rsqrt": _plain(lambda value: np.reciprocal(np.sqrt(value))),
    "math.sincos": _plain(lambda value: [np.sin(value), np.cos(value)]),
    **{f"complex.{name}": _plain(kernel) for name, kernel in _FIELD.items()},
    **{f"complex.{name}": _plain(getattr(np, name)) for name in _COMPLEX.split()},
    "complex.create": _make_complex,
    "complex.re": _plain(lambda number: number.real.copy()),
    "complex.im": _plain(lambda number: number.imag.copy()),
    "complex.neg": _plain(operator.neg),
    "complex.pow": _plain(np.power),
    "complex.powi": _plain(lambda base, exponent: np.power(base, exponent).astype(base.dtype)),
    "complex.rsqrt": _plain(lambda number: np.reciprocal(np.sqrt(number))),
    "complex.atan2": _plain(lambda y, x: -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y))),
    "complex.bitcast": _bitcast,
    "complex.eq": _plain(operator.eq),
    "complex.neq": _plain(operator.ne),
    "vector.fma": _fma,
}
