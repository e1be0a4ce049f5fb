"""`arith`, `math` and `index` ops give mlir-runner's bits on edge values, as arrays and singly."""

import itertools
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest

from lastuse.backend.values import dtype_of
from lastuse.ir.types import parse_type
from tests.backend.running import assert_same, run, under_mlir_runner
from tests.support import needs_mlir, parse

pytestmark = needs_mlir
WIDTHS = {"i1": 1, "i4": 4, "i8": 8, "i13": 13, "i32": 32, "i64": 64}
FLOATS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
COMPARISONS = "eq ne slt sle sgt sge ult ule ugt uge"
FLOAT_COMPARISONS = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"


class Group(NamedTuple):
    """Ops on `%a` and `%b`, each with the types of its results, and values where all are defined."""

    type: str
    ops: dict
    values: list
    ulps: int = 0


def integers(width):
    top = 1 << (width - 1)
    edges = (0, 1, 2, 3, 7, -1, -2, -7, top - 1, -top, 1 - top, 0x5A5A5A5A5A5A5A5B)
    return sorted({(edge + top) % (2 * top) - top for edge in edges})


def floats(type):
    info = ml_dtypes.finfo(dtype_of(parse_type(type)))
    sizes = [0, 0.1, 0.5, 1, 2.5, 3.5, info.max, info.smallest_normal, np.inf]
    # bf16 is lowered to instructions that flush subnormals on some processors.
    sizes += [info.smallest_subnormal] * (type != "bf16")
    return [sign * float(size) for size in sizes for sign in (1, -1)] + [np.nan]


def pairs(values, defined=lambda a, b: True):
    return [pair for pair in itertools.product(values, values) if defined(*pair)]


def singles(values):
    return [(value, value) for value in values]


def each(dialect, names, type, operands="%a, %b", result=None):
    return {f"{dialect}.{name} {operands} : {type}": [result or type] for name in names.split()}


def casts(names, type, targets):
    return {f"arith.{name} %a : {type} to {to}": [to] for name in names.split() for to in targets}


def integer_groups(type, width):
    values, least = integers(width), -(1 << width - 1)
    ops = each("arith", "addi subi muli andi ori xori maxsi minsi maxui minui", type)
    ops |= {f"arith.cmpi {name}, %a, %b : {type}": ["i1"] for name in COMPARISONS.split()}
    ops |= {f"arith.mul{sign}i_extended %a, %b : {type}": [type, type] for sign in "su"}
    ops |= {f"arith.addui_extended %a, %b : {type}, i1": [type, "i1"]}
    ops |= each("math", "ctlz cttz ctpop", type, "%a")
    ops |= casts("extsi extui", type, [to for to in WIDTHS if WIDTHS[to] > width])
    ops |= casts("trunci", type, [to for to in WIDTHS if WIDTHS[to] < width])
    ops |= casts("index_cast index_castui", type, ["index"])
    ops |= casts("sitofp uitofp", type, FLOATS)
    yield "any", Group(type, ops, pairs(values))
    divisions = each("arith", "divsi divui remsi remui ceildivsi ceildivui floordivsi", type)
    yield "divide", Group(type, divisions, pairs(values, lambda a, b: b and (a, b) != (least, -1)))
    amounts = itertools.product(values, {0, width // 2, width - 1})
    yield "shift", Group(type, each("arith", "shli shrsi shrui", type), list(amounts))
    if width >= 8:
        powers = each("math", "ipowi", type) | each("math", "absi", type, "%a")
        yield "power", Group(type, powers, pairs(range(-3, 8), lambda a, b: a or b >= 0))


def float_groups(type, width):
    values = floats(type)
    ops = each("arith", "addf subf mulf divf", type)
    ops |= {f"arith.cmpf {name}, %a, %b : {type}": ["i1"] for name in FLOAT_COMPARISONS.split()}
    ops |= each("arith", "negf", type, "%a") | each("math", "copysign", type)
    ops |= each("math", "absf ceil floor round roundeven trunc sqrt", type, "%a")
    ops |= each("math", "isnan isfinite", type, "%a", "i1")
    ops |= casts("extf", type, [to for to in FLOATS if FLOATS[to] > width])
    ops |= each("arith", "remf", type)
    yield "any", Group(type, ops, pairs(values))
    narrower = casts("truncf", type, [to for to in FLOATS if FLOATS[to] < width])
    if narrower:
        yield "narrow", Group(type, narrower, singles(x for x in values if not 0 < abs(x) < 1e-30))
    # The expansions of these ignore the signs of two zeros.
    extremes = each("arith", "maximumf minimumf maxnumf minnumf", type)
    yield "extreme", Group(type, extremes, pairs(values, lambda a, b: a or b))
    signed = casts("fptosi", type, ["i4", "i8", "i32", "i64"]) | casts(
        "bitcast", type, [f"i{width}"]
    )
    yield "signed", Group(type, signed, singles([-7.9, -0.9, -0.0, 0.5, 1.5, 7.9]))
    unsigned = casts("fptoui", type, ["i8", "i13", "i32", "i64"])
    yield "unsigned", Group(type, unsigned, singles([-0.5, 0.9, 127.5, 200, 255]))
    if width >= 32:
        names = "exp exp2 log log2 log10 sin cos tan tanh sinh cosh erf erfc cbrt rsqrt"
        ops = each("math", names + " asin acos atan asinh acosh atanh", type, "%a")
        ops |= each("math", "powf atan2", type) | each("math", "fma", type, "%a, %b, %a")
        moderate = [x for x in values if not 0 < abs(x) < 1e-30 and not 1e30 < abs(x) < np.inf]
        yield "rounded", Group(type, ops, pairs(moderate), ulps=16)
        # Their lowerings add or subtract one, which loses the sign of a zero.
        near_one = each("math", "expm1 log1p", type, "%a")
        yield "near_one", Group(type, near_one, singles(filter(None, moderate)), ulps=16)
        yield "huge", Group(type, casts("fptoui", type, ["i64"]), singles([2.0**63, 1.5 * 2.0**63]))


def index_groups():
    values = integers(64)
    ops = {f"index.{name} %a, %b": ["index"] for name in ("add", "sub", "mul", "maxs", "minu")}
    ops |= {f"index.cmp {name}(%a, %b)": ["i1"] for name in COMPARISONS.split()}
    ops |= casts("index_cast index_castui", "index", ["i1", "i13", "i32"])
    yield "any", Group("index", ops, pairs(values))
    names = "divs", "divu", "rems", "remu", "ceildivs", "ceildivu", "floordivs"
    divisions = {f"index.{name} %a, %b": ["index"] for name in names}
    small = [value for value in values if abs(value) < 8]
    yield "divide", Group("index", divisions, pairs(small, lambda a, b: b))


GROUPS = {
    f"{type}_{name}": group
    for type, groups in (
        *((type, integer_groups(type, width)) for type, width in WIDTHS.items()),
        *((type, float_groups(type, width)) for type, width in FLOATS.items()),
        ("index", index_groups()),
    )
    for name, group in groups
    if group.values
}


def function(name, group, singly=False):
    """One `linalg.generic` with all the ops. With an assertion in it, it cannot run on arrays."""
    body, words, types = ["%yes = arith.constant true", 'cf.assert %yes, ""'] * singly, [], []
    for text, results in group.ops.items():
        words += [f"%w{len(words) + place}" for place in range(len(results))]
        body.append(f"{', '.join(words[len(types) :])} = {text}")
        types += results
    given, *tensors = (f"tensor<{len(group.values)}x{type}>" for type in (group.type, *types))
    outs, listed = [f"%out{place}" for place in range(len(types))], ", ".join(tensors)
    returned = ", ".join(f"%r{place}" for place in range(len(types)))
    maps = ", ".join(["affine_map<(i) -> (i)>"] * (2 + len(types)))
    unused = ", ".join(f"%old{place}: {type}" for place, type in enumerate(types))
    lines = [
        f"func.func @{name}(%x: {given}, %y: {given}) -> ({listed}) {{",
        *map("{} = tensor.empty() : {}".format, outs, tensors),
        f'{returned} = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}',
        f"ins(%x, %y : {given}, {given}) outs({', '.join(outs)} : {listed}) {{",
        f"^bb0(%a: {group.type}, %b: {group.type}, {unused}):",
        *body,
        f"linalg.yield {', '.join(words)} : {', '.join(types)} }} -> ({listed})",
        f"return {returned} : {listed} }}",
    ]
    return "\n".join(lines)


def inputs(group):
    return [
        np.array(column).astype(dtype_of(parse_type(group.type)))
        for column in zip(*group.values, strict=True)
    ]


@pytest.fixture(scope="module")
def expected():
    text = "\n".join(itertools.starmap(function, GROUPS.items()))
    return under_mlir_runner(text, {name: inputs(group) for name, group in GROUPS.items()})


@pytest.mark.sampled(12)
@pytest.mark.parametrize("singly", [False, True], ids=["arrays", "singly"])
@pytest.mark.parametrize("name", GROUPS)
def test_equals_mlir_runner(expected, name, singly):
    group = GROUPS[name]
    found = run(parse(function("main", group, singly)), *inputs(group)).results
    labels = [text for text, results in group.ops.items() for _ in results]
    for ours, theirs, label in zip(found, expected[name], labels, strict=True):
        assert_same(ours, theirs, label, group.ulps)


@pytest.mark.parametrize("singly", [False, True], ids=["arrays", "singly"])
def test_what_mlir_does_not_lower_as_it_is_defined(singly):
    ops = each("arith", "maximumf minimumf", "f32")
    ops |= each("math", "isinf isnormal", "f32", "%a", "i1")
    group = Group("f32", ops, [(0.0, -0.0), (-0.0, 0.0), (-np.inf, 1), (1e-40, 1), (2, 1)])
    most, least, infinite, normal = run(
        parse(function("main", group, singly)), *inputs(group)
    ).results
    assert (np.signbit(most[:2]).tolist(), np.signbit(least[:2]).tolist()) == ([0, 0], [1, 1])
    assert (infinite.tolist(), normal.tolist()) == ([0, 0, 1, 0, 0], [0, 0, 0, 0, 1])
