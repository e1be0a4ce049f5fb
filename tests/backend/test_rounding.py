"""Floats are rounded once, in the mode that an op states, as MLIR's own folders round them."""

import ctypes
import ctypes.util
import itertools
import re

import ml_dtypes
import numpy as np
import pytest

from lastuse.backend.values import dtype_of
from lastuse.ir.types import parse_type
from tests.backend.running import assert_same, results, run
from tests.backend.with_iree import iree_compile, load
from tests.compile.running import GENERIC_CPU
from tests.support import iree_opt, optimized, parse

MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def operands(type, count):
    """Columns of edge values, of random bits, and of neighbours whose sums and products tie."""
    dtype, random = dtype_of(parse_type(type)), np.random.default_rng(0)
    limits = ml_dtypes.finfo(dtype)
    sizes = [0, 1, 3, limits.eps / 2, limits.max, limits.smallest_subnormal, np.inf]
    edges = [sign * float(size) for size in sizes for sign in (1, -1)]
    bits = random.integers(0, 256, (count, 200 * dtype.itemsize), np.uint8).view(dtype)
    close = 1 + random.integers(-40, 40, (count, 200)) * float(limits.eps) ** 0.5 / 8
    close[-1] *= -1
    every = np.array(list(itertools.product(edges, repeat=count))).T
    return np.hstack([every.astype(dtype), bits, close.astype(dtype)])


def on_constants(op, columns, type, result):
    given, returned = (f"tensor<{columns.shape[1]}x{t}>" for t in (type, result))
    names = [f"%x{place}" for place in range(len(columns))]
    lines = [
        f'{name} = arith.constant dense<"0x{column.tobytes().hex()}"> : {given}'
        for name, column in zip(names, columns, strict=True)
    ]
    types = given if type == result else f"{given} to {returned}"
    lines += [f"%r = {op.format(', '.join(names))} : {types}", f"return %r : {returned}"]
    return "\n".join([f"func.func @main() -> {returned} {{", *lines, "}"])


@pytest.mark.sampled(2)
@pytest.mark.parametrize("type", ["bf16", "f32", "f64"])
def test_arithmetic_in_each_mode_equals_mlirs_folding(type):
    ops = [f"arith.{name}f {{}} {mode}" for name in ("add", "sub", "mul", "div") for mode in MODES]
    columns = operands(type, 2)
    text = "\n".join(
        on_constants(op, columns, type, type).replace("@main", f"@f{number}")
        for number, op in enumerate(ops)
    )
    folded = iree_opt(text, "--canonicalize")
    assert not re.search(r"arith\.\w+f ", folded)
    ours, theirs = parse(text), parse(folded)
    for number, op in enumerate(ops):
        assert_same(*(run(m, entry=f"f{number}").results[0] for m in (ours, theirs)), op)


@pytest.mark.parametrize(("type", "name"), [("f32", "fmaf"), ("f64", "fma")])
def test_fma_equals_the_c_librarys(type, name):
    columns, fma = operands(type, 3), ctypes.CDLL(ctypes.util.find_library("m"))[name]
    columns[2, -100:] = -(columns[0, -100:] * columns[1, -100:])
    fma.restype = np.ctypeslib.as_ctypes_type(columns.dtype)
    fma.argtypes = [fma.restype] * 3
    expected = np.array([fma(*row) for row in columns.T.tolist()], columns.dtype)
    for op in ("math.fma {}", "math.fma {} to_nearest_even"):
        assert_same(run(on_constants(op, columns, type, type)).results[0], expected, op)


@pytest.mark.parametrize(
    ("op", "type", "result", "values", "expected"),
    [
        ("math.fma {}", "f64", "f64", [0.1, 10, -1], 2**-54),
        ("math.fma {} upward", "f32", "f32", [1e-10, 1e-10, 1], 1 + 2**-23),
        # Each product lies halfway between two values, and only the addend breaks the tie.
        ("math.fma {}", "f32", "f32", [1 + 2**-12, 1 + 2**-12, 2**-80], 1 + 2**-11 + 2**-23),
        ("math.fma {}", "bf16", "bf16", [1 + 2**-4, 1 + 2**-4, 2**-80], 1 + 2**-3 + 2**-7),
        ("math.fma {}", "f16", "f16", [1 + 2**-5, 1 + 2**-6, 2**-24], 1 + 3 * 2**-6 + 2**-10),
        ("arith.addf {} upward", "f32", "f32", [1, 1e-10], 1 + 2**-23),
        ("arith.truncf {}", "f64", "bf16", [1 + 2**-8 + 2**-40], 1 + 2**-7),
        ("arith.truncf {} downward", "f32", "f16", [-1.0001], -1 - 2**-10),
        ("arith.truncf {} toward_zero", "f32", "f16", [1e9], 65504),
        ("arith.flush_denormals {}", "f32", "f32", [-1e-40], 0),
    ],
)
def test_running_and_folding_round_once(op, type, result, values, expected):
    text = on_constants(op, np.array(values, dtype_of(parse_type(type)))[:, None], type, result)
    assert results(text) == results(optimized(text, ["cleanup"])) == [[expected]]


def test_a_reduction_rounds_each_step_in_its_mode():
    text = """func.func @main(%x: tensor<3xf32>, %total: tensor<f32>) -> tensor<f32> {
      %r = linalg.reduce ins(%x : tensor<3xf32>) outs(%total : tensor<f32>) dimensions = [0]
        (%a: f32, %b: f32) {
          %sum = arith.addf %a, %b upward : f32
          linalg.yield %sum : f32
        }
      return %r : tensor<f32>
    }"""
    assert results(text, np.full(3, 1e-10, "f"), np.ones((), "f")) == [1 + 3 * 2**-23]


def test_scaling_equals_irees_runtime():
    text = """func.func @main(%x: tensor<4xf32>, %scale: tensor<4xf32>) -> tensor<4xf32> {
      %small = arith.scaling_truncf %x, %scale : tensor<4xf32>, tensor<4xf32> to tensor<4xf16>
      %r = arith.scaling_extf %small, %x : tensor<4xf16>, tensor<4xf32> to tensor<4xf32>
      return %r : tensor<4xf32>
    }"""
    given = np.float32([1.1, 3.9, 100, 0.3]), np.float32([1, 7, 0.3, 16])
    expected = load(iree_compile(text, *GENERIC_CPU)[0])("main", *given)
    assert_same(run(text, *given).results[0], expected[0], "scaled")
