"""`iree_linalg_ext` gives what IREE's runtime gives: on tensors, in dispatches, and on memrefs."""

import re

import numpy as np
import pytest

from lastuse.support.errors import LastuseError
from tests.backend.running import results, run
from tests.backend.with_iree import iree_compile, load
from tests.compile.running import GENERIC_CPU, VMVX
from tests.support import iree_opt, parse

RANDOM = np.random.default_rng(0)
ELEMENTS = {"float32": "f32", "int32": "i32", "int8": "i8", "bool": "i1"}


def floats(*shape):
    return RANDOM.uniform(-2, 2, shape).astype(np.float32)


def integers(limit, *shape, dtype=np.int32):
    return RANDOM.integers(0, limit, shape).astype(dtype)


def region(arguments, *lines):
    *body, yielded = lines
    types = ", ".join(part.split(": ")[1] for part in yielded.split(", "))
    values = ", ".join(part.split(": ")[0] for part in yielded.split(", "))
    ending = f'"iree_linalg_ext.yield"({values}) : ({types}) -> ()'
    return "\n".join([f"({{ ^bb0({arguments}):", *body, ending, "})"])


def maps(loops, *operands):
    listed = (f"affine_map<({', '.join(loops)}) -> ({', '.join(row)})>" for row in operands)
    return f"indexing_maps = [{', '.join(listed)}]"


def segments(*sizes):
    return f"operandSegmentSizes = array<i32: {', '.join(map(str, sizes))}>"


PAIR = "%a: f32, %b: f32"
SUBTRACT = region(PAIR, "%r = arith.subf %a, %b : f32", "%r: f32")
GREATER = region(PAIR, "%r = arith.cmpf ogt, %a, %b : f32", "%r: i1")
BY_KEY = region(f"{PAIR}, %i: i32, %j: i32", "%r = arith.cmpf ole, %a, %b : f32", "%r: i1")
BRANCHING = region(
    PAIR,
    "%less = arith.cmpf olt, %a, %b : f32",
    "%r = scf.if %less -> f32 { scf.yield %a : f32 } else { scf.yield %b : f32 }",
    "%r: f32",
)
SCORE = region("%s: f32", "%s: f32")
BIASED_SCORE = region(
    "%s: f32",
    "%i = iree_linalg_ext.index 2 : index",
    "%n = arith.index_cast %i : index to i32",
    "%bias = arith.sitofp %n : i32 to f32",
    "%t = math.tanh %s : f32",
    "%r = arith.addf %t, %bias : f32",
    "%r: f32",
)
SHIFTED = "%one = arith.constant 1 : index", "%k = arith.addi %i, %one : index"
PADDED = region(
    "%i: index, %j: index",
    *SHIFTED,
    "%pad = arith.constant 9.0 : f32",
    "%j: index, %k: index, %pad: f32",
)
OFF_DIAGONAL = region(
    "%i: index, %j: index",
    *SHIFTED,
    "%on = arith.cmpi ne, %i, %j : index",
    "%j: index, %k: index, %on: i1",
)
REPEATS = "unique_indices = false, dimension_map = array<i64: "
ATTENTION = "bmk", "blk", "bln", ""
QKV = floats(2, 3, 4), floats(2, 5, 4), floats(2, 5, 6), np.float32(0.5)
TIES = integers(4, 3, 13).astype(np.float32)
LOWEST, NO_INDEX = np.full((3, 4), -np.inf, np.float32), np.zeros((3, 4), np.int32)
CHANNELS = maps("ij", "ij", "i", "i", "ij")
WINOGRAD = "output_tile_size = 6, kernel_size = 3"

#: For each name: the op, its properties, its region, its inputs and its outputs.
CASES = {
    "scatter_rows": (
        *("scatter", REPEATS + "0>", SUBTRACT),
        *([floats(9, 3), integers(4, 9)], [floats(4, 3)]),
    ),
    "scatter_points": (
        *("scatter", REPEATS + "1, 0>", BRANCHING),
        *([floats(2, 7), integers(3, 2, 7, 2)], [floats(3, 4)]),
    ),
    "scatter_masked": (
        *("scatter", REPEATS + "0>", SUBTRACT),
        *([floats(3), np.int32([1, 99, 1]), np.array([True, False, True])], [floats(2)]),
    ),
    "gather": (
        *("gather", "dimension_map = array<i64: 1, 0>", ""),
        *([floats(3, 4, 5), integers(3, 6, 2)], [floats(6, 5)]),
    ),
    "gather_masked": (
        *("gather", "dimension_map = array<i64: 0>", ""),
        *([floats(4, 2), np.int32([3, 0, 1]), np.array([True, False, True])], [floats(3, 2)]),
    ),
    "map_load": ("map_load", "", PADDED, [floats(3, 3)], [floats(4, 4)]),
    "map_store": ("map_store", "", OFF_DIAGONAL, [floats(2, 3)], [floats(3, 4)]),
    "sort": (
        *("sort", f"dimension = 1, is_stable = true, {segments(2, 2)}", BY_KEY),
        *([TIES, integers(99, 3, 13)], [floats(3, 13), integers(9, 3, 13)]),
    ),
    "sort_columns": (
        *("sort", f"dimension = 0, {segments(1, 1)}", GREATER),
        *([floats(37, 2)], [floats(37, 2)]),
    ),
    "topk": ("topk", "dimension = 1", GREATER, [TIES], [LOWEST, NO_INDEX]),
    "topk_indexed": (
        *("topk", "dimension = 1", GREATER),
        *([floats(3, 9), integers(99, 3, 9)], [LOWEST, NO_INDEX]),
    ),
    "topk_v2": (
        *("topk_v2", f"dimension = 1, is_sorted, {segments(1, 0, 1, 1)}", GREATER),
        *([floats(3, 9)], [LOWEST, NO_INDEX]),
    ),
    "topk_v2_goes_on": (
        *("topk_v2", f"dimension = 0, is_sorted, {segments(1, 0, 1, 0)}", GREATER),
        *([floats(9)], [np.float32([7, 0, -7])]),
    ),
    "arg_compare": (
        *("arg_compare", f"dimension = 1, {segments(1, 0, 1, 1, 0)}", GREATER),
        *([TIES], [np.float32([-1, 9, -1]), np.int32([7, 7, 7])]),
    ),
    "arg_compare_long": (
        *("arg_compare", f"dimension = 0, {segments(1, 1, 1, 1, 0)}", GREATER),
        *([floats(300), integers(999, 300)], [np.array(-9, np.float32), np.array(0, np.int32)]),
    ),
    **{
        f"scan_{inclusive}_{length}": (
            *("scan", f"dimension = 1, inclusive = {inclusive}", SUBTRACT),
            *([floats(2, length)], [floats(2, length), floats(2)]),
        )
        for inclusive in ("true", "false")
        for length in (1, 5)
    },
    "fft": (
        *("fft", segments(1, 1, 1, 1, 1), ""),
        *([2, floats(2), floats(2)], [floats(8), floats(8)]),
    ),
    "attention": ("attention", maps("bmlkn", *ATTENTION, "bmn"), SCORE, QKV, [floats(2, 3, 6)]),
    "attention_causal": (
        *("attention", maps("bmlkn", *ATTENTION, "ml", "bnm"), SCORE),
        *([*QKV, np.tri(3, 5, dtype=bool)], [floats(2, 6, 3)]),
    ),
    "attention_biased": (
        *("attention", maps("bmlkn", *ATTENTION, "bml", "bmn"), BIASED_SCORE),
        *([*QKV, floats(2, 3, 5)], [floats(2, 3, 6)]),
    ),
    "online_attention": (
        *("online_attention", maps("bmlkn", *ATTENTION, "bmn", "bm", "bm"), BIASED_SCORE),
        *(QKV, [floats(2, 3, 6), floats(2, 3), abs(floats(2, 3))]),
    ),
    "quantize": (
        "quantize_affine",
        f"{CHANNELS}, quant_min = 0, quant_max = 255, storage_unsigned, zp_unsigned",
        *("", [floats(2, 9), np.float32([0.01, 0.25]), np.int8([-100, 3])]),
        [integers(9, 2, 9, dtype=np.int8)],
    ),
    "dequantize": (
        *("dequantize_affine", f"{CHANNELS}, input_unsigned", ""),
        *([integers(256, 2, 9, dtype=np.int8), floats(2), np.int8([-100, 3])], [floats(2, 9)]),
    ),
    "winograd_input": (
        *("winograd.input_transform", f"{WINOGRAD}, image_dimensions = array<i64: 2, 3>", ""),
        *([floats(1, 2, 10, 9)], [floats(8, 8, 1, 2, 2, 2)]),
    ),
    "winograd_filter": (
        *("winograd.filter_transform", f"{WINOGRAD}, kernel_dimensions = array<i64: 2, 3>", ""),
        *([floats(4, 2, 3, 3)], [floats(8, 8, 2, 4)]),
    ),
    "winograd_output": (
        *("winograd.output_transform", f"{WINOGRAD}, image_dimensions = array<i64: 1, 2>", ""),
        *([floats(8, 8, 1, 2, 1, 2) / 64], [floats(1, 12, 6, 2)]),
    ),
}


def arguments(name):
    return [x for x in (*CASES[name][3], *CASES[name][4]) if isinstance(x, np.ndarray)]


def function(name, kind="tensor"):
    """It takes the arrays. Other operands are constants."""
    op, properties, body, inputs, outputs = CASES[name]
    types, parameters, lines = [], [], []
    for place, value in enumerate((*inputs, *outputs)):
        if isinstance(value, np.ndarray):
            extents = "".join(f"{extent}x" for extent in value.shape)
            types.append(f"{kind}<{extents}{ELEMENTS[value.dtype.name]}>")
            parameters.append(f"%x{place}: {types[-1]}")
        else:
            types.append("index" if isinstance(value, int) else "f32")
            lines.append(f"%x{place} = arith.constant {value} : {types[-1]}")
    returned = ", ".join(types[len(inputs) :] * (kind == "tensor"))
    names = ", ".join(f"%y{place}" for place in range(len(outputs)))
    operands = ", ".join(f"%x{place}" for place in range(len(types)))
    call = f'"iree_linalg_ext.{op}"({operands}) <{{{properties}}}> {body}'.replace("<{}>", "")
    call += f" : ({', '.join(types)}) -> ({returned})"
    lines += [f"{names} = {call}", f"return {names} : {returned}"] if returned else [call, "return"]
    return "\n".join(
        [f"func.func @{name}({', '.join(parameters)}) -> ({returned}) {{", *lines, "}"]
    )


@pytest.fixture(scope="module")
def compiled():
    text = "\n".join(map(function, CASES))
    beyond_vmvx = [name for name in CASES if name.startswith(("quantize", "winograd"))]
    stages = {}
    for names, flags in (
        (beyond_vmvx, GENERIC_CPU),
        ([n for n in CASES if n not in beyond_vmvx], VMVX),
    ):
        flatbuffer, stream = iree_compile("\n".join(map(function, names)), *flags)
        stages |= dict.fromkeys(names, (load(flatbuffer), parse(stream)))
    on_memrefs = "\n".join(function(name, "memref") for name in CASES if "quantize" not in name)
    return stages, parse(text), parse(on_memrefs)


@pytest.mark.thorough
@pytest.mark.parametrize("name", CASES)
def test_equals_irees_runtime(compiled, name):
    stages, tensors, memrefs = compiled
    call, stream = stages[name]
    given = arguments(name)
    expected = call(name, *given)
    owned = range(len(given) - len(expected), len(given))
    found = [run(module, *given, entry=name).results for module in (tensors, stream)]
    found.append(run(tensors, *given, entry=name, overwrite_tensors=True, donate=owned).results)
    if "quantize" not in name:
        found.append(run(memrefs, *given, entry=name, donate=owned).arguments[owned[0] :])
    for outcome in found:
        for ours, theirs in zip(outcome, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("length", [0, 1, 2, 3, 16, 17, 100])
def test_sort_of_any_length_equals_numpys(length):
    text = re.sub(r"<3x13x", "<1x?x", function("sort"))
    keys, places = integers(9, 1, length).astype(np.float32), np.arange(length, dtype="i")[None]
    found = results(text, keys, places, keys, places, entry="sort")
    assert found == [np.sort(keys).tolist(), np.argsort(keys, stable=True).tolist()]


def test_the_stages_of_a_fourier_transform_equal_numpys():
    text = """func.func @main(%stage: index, %re: tensor<8xf32>, %im: tensor<8xf32>)
        -> (tensor<8xf32>, tensor<8xf32>) {
      %r:2 = iree_linalg_ext.fft ins(%stage : index) outs(%re, %im : tensor<8xf32>, tensor<8xf32>)
        : tensor<8xf32>, tensor<8xf32>
      return %r#0, %r#1 : tensor<8xf32>, tensor<8xf32>
    }"""
    module, signal = parse(text), floats(2, 8)
    parts = signal[:, [0, 4, 2, 6, 1, 5, 3, 7]]
    for stage in (1, 2, 3):
        parts = run(module, stage, *parts).results
    expected = np.fft.fft(signal[0] + 1j * signal[1])
    np.testing.assert_allclose(parts, [expected.real, expected.imag], atol=1e-5)


def test_attention_in_base_e_equals_irees_decomposition():
    """IREE's own pipelines override `use_exp2`, so its runtime cannot tell."""
    name = "online_attention"
    text = function(name).replace("<{", "<{decomposition_config = {use_exp2 = false}, ")
    passes = "builtin.module(func.func(iree-linalg-ext-decompose-attention{use-exp2=false}))"
    steps = iree_opt(text, f"--pass-pipeline={passes}")
    found, expected = (run(form, *arguments(name), entry=name).results for form in (text, steps))
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5)


@pytest.mark.parametrize("index", [-1, 4])
def test_out_of_bounds_a_scatter_drops_its_update_and_a_gather_is_an_error(index):
    given = np.float32([1, 2, 3]), np.int32([index, 1, 0]), np.ones(3, bool), np.float32([10, 20])
    assert results(function("scatter_masked"), *given, entry="scatter_masked") == [[-7, -18]]
    source, indices, *rest = arguments("gather_masked")
    with pytest.raises(LastuseError, match=rf"gather: index {index} is out of bounds"):
        run(function("gather_masked"), source, indices * 0 + index, *rest, entry="gather_masked")


def test_an_input_that_is_overwritten_in_place_is_an_error():
    square = floats(4, 4)
    text = function("map_load", "memref").replace("3x3", "4x4")
    with pytest.raises(LastuseError, match="operand 0 overlaps the output"):
        run(text.replace("(%x0, %x1)", "(%x1, %x1)"), square, square, entry="map_load", donate=[1])
