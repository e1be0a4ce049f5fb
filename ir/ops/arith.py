"""Arithmetic: `arith`, `math`, `index` and `complex`, and the constants of other dialects."""

from dataclasses import replace
from functools import partial

from lastuse.ir.dialects.traps import signed_division, unsigned_division
from lastuse.ir.ops.record import Effect, Record, dialect

_scalar = partial(Record, elementwise=True, folds=True, on_memrefs=True)
_CONSTANT = Record(Effect.CONSTANT, folds=True, on_memrefs=True)

RECORDS = {
    **dialect(
        "arith",
        {
            "constant": replace(_CONSTANT, cheap=True),
            "select": _scalar(passes=True),
            "addi xori": _scalar(commutes=True, unit=0),
            "muli": _scalar(commutes=True, unit=1, absorbing=0),
            "andi": _scalar(commutes=True, unit=-1, absorbing=0),
            "ori": _scalar(commutes=True, unit=0, absorbing=-1),
            "maxsi maxui minsi minui": _scalar(commutes=True),
            "subi shli shrsi shrui": _scalar(right_unit=0),
            "divsi ceildivsi floordivsi": _scalar(right_unit=1, traps=signed_division),
            "divui": _scalar(right_unit=1, traps=unsigned_division),
            "remsi": _scalar(traps=signed_division),
            "ceildivui remui": _scalar(traps=unsigned_division),
            # `x + 0.0` is not `x` where `x` is -0.0.
            "addf": _scalar(unit=-0.0),
            "subf": _scalar(right_unit=0.0),
            "mulf": _scalar(unit=1.0),
            "divf": _scalar(right_unit=1.0),
            """addui_extended bitcast cmpf cmpi convertf extf extsi extui flush_denormals fptosi
            fptoui index_cast index_castui maximumf maximumnumf maxnumf minimumf minimumnumf minnumf
            mulsi_extended mului_extended negf remf scaling_extf scaling_truncf sitofp
            subui_extended truncf trunci uitofp""": _scalar(),
        },
    ),
    **dialect(
        "math",
        {
            "ipowi": _scalar(traps=True),
            """absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil clampf copysign cos cosh
            ctlz ctpop cttz erf erfc exp exp2 expm1 floor fma fpowi isfinite isinf isnan isnormal
            log log10 log1p log2 powf round roundeven rsqrt sin sincos sinh sqrt tan tanh
            trunc""": _scalar(),
        },
    ),
    **dialect(
        "index",
        {
            "constant bool.constant": replace(_CONSTANT, cheap=True),
            "add": _scalar(unit=0),
            "sub": _scalar(right_unit=0),
            "mul": _scalar(unit=1, absorbing=0),
            "divs ceildivs floordivs rems": _scalar(traps=signed_division),
            "divu ceildivu remu": _scalar(traps=unsigned_division),
            "and casts castu cmp maxs maxu mins minu or shl shrs shru sizeof xor": _scalar(),
        },
    ),
    **dialect(
        "complex",
        {
            "create": Record(cheap=True),
            """abs add angle atan2 bitcast conj constant cos div eq exp expm1 im log log1p mul neg
            neq pow powi re rsqrt sign sin sqrt sub tan tanh""": Record(),
        },
    ),
    **dialect("llvm.mlir", {"constant poison undef": Record(Effect.CONSTANT)}),
    "ub.poison": Record(Effect.CONSTANT),
}
