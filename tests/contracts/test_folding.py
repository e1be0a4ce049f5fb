"""`cleanup` folds only what has one value, whatever the attributes and the width of `index`."""

import re
import subprocess

import pytest

from tests.support import ROOT, count_ops, needs_mlir, optimized, printed

CONTRACTS = ROOT / "tests" / "contracts" / "cases"


def cleaned(body, type):
    return optimized(
        f"func.func @main(%x: f32) -> {type} {{\n{body}\nreturn %r : {type}\n}}", ["cleanup"]
    )


def test_sum_with_a_rounding_mode_stays():
    assert "upward" in printed(optimized(CONTRACTS / "fold_with_rounding_mode.mlir", ["cleanup"]))


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("arith.divf %one, %three toward_zero : f32", 1),
        ("math.fma %one, %three, %one downward : f32", 1),
        # Rounded down, 0.0 + -0.0 is -0.0.
        ("arith.addf %x, %zero downward : f32", 1),
        ("arith.mulf %one, %three {some.precision = 8} : f32", 1),
        ("arith.addf %x, %zero : f32", 0),
        ("arith.divf %one, %three fastmath<nnan> : f32", 0),
    ],
)
def test_attribute_that_may_change_the_result_blocks_folding(line, stays):
    constants = {"one": "1.0", "three": "3.0", "zero": "-0.0"}
    body = "".join(f"%{name} = arith.constant {text} : f32\n" for name, text in constants.items())
    assert count_ops(cleaned(f"{body}%r = {line}", "f32"), line.split()[0]) == stays


def test_quotient_that_depends_on_the_width_of_index_stays():
    module = optimized(CONTRACTS / "fold_index_of_unknown_width.mlir", ["cleanup"])
    assert count_ops(module, "index.divu") == 1


@needs_mlir
def test_index_ops_fold_only_where_mlir_folds_them_and_to_the_same_value():
    names = "add mul divs divu ceildivu floordivs remu rems maxs maxu mins minu shl shrs shru"
    pairs = [(7, 2), (-6, 2), (2**31, 3), (2**32 + 5, 6), (5, 33)]
    lines = [
        f"%a = index.constant {a}\n%b = index.constant {b}\n%r = index.{name} %a, %b"
        for name in names.split()
        for a, b in pairs
    ]
    text = "".join(
        f"func.func @f{n}() -> index {{\n{line}\nreturn %r : index\n}}\n"
        for n, line in enumerate(lines)
    )

    def values(output):
        bodies = output.split("func.func")[1:]
        return [
            None
            if re.search(r"index\.(?!constant)", body)
            else re.search(r"constant (-?\d+)", body)[1]
            for body in bodies
        ]

    ours, theirs = (
        values(printed(optimized(text, ["cleanup"]))),
        values(subprocess.check_output(["mlir-opt-22", "--canonicalize"], input=text, text=True)),
    )
    assert [
        line for line, a, b in zip(lines, ours, theirs, strict=True) if a not in (None, b)
    ] == []
    assert None not in ours[:: len(pairs)]
