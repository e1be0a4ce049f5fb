"""The affine dialect in the backend, against Python's own arithmetic."""

import itertools
import math

import numpy as np
import pytest

from lastuse.support.errors import LastuseError
from tests.loops.running import results
from tests.support import parse

PAIRS = list(itertools.product([-7, -4, 0, 1, 5], [1, 2, 4]))


def run(body, type="index"):
    """A function of %x and %y, which gives the %r of `body`."""
    module = parse(
        f"func.func @main(%x: index, %y: index) -> {type} {{ {body} return %r : {type} }}"
    )
    return lambda *numbers: results(module, inputs=list(map(np.int64, numbers)))[0]


@pytest.mark.parametrize(
    ("op", "results_of_map", "expected"),
    [
        ("apply", "d floordiv s", lambda x, y: x // y),
        ("apply", "d ceildiv s", lambda x, y: math.ceil(x / y)),
        ("apply", "d mod s", lambda x, y: x % y),
        ("apply", "(d * 3 - s) floordiv 2 + d mod 3", lambda x, y: (x * 3 - y) // 2 + x % 3),
        ("min", "d, s, 3", lambda x, y: min(x, y, 3)),
        ("max", "-d, s - 2", lambda x, y: max(-x, y - 2)),
    ],
)
def test_maps(op, results_of_map, expected):
    found = run(f"%r = affine.{op} affine_map<(d)[s] -> ({results_of_map})>(%x)[%y]")
    assert [found(*pair) for pair in PAIRS] == [expected(*pair) for pair in PAIRS]


def test_a_map_that_divides_by_zero_traps():
    with pytest.raises(LastuseError, match=r"affine\.apply: division by zero"):
        run("%r = affine.apply affine_map<(d)[s] -> (d floordiv s)>(%x)[%y]")(1, 0)


def test_a_set_needs_all_of_its_constraints():
    found = run("""%r = affine.if affine_set<(d)[s] : (s - d >= 0, d mod 2 == 0)>(%x)[%y] -> index {
        affine.yield %x : index } else { affine.yield %y : index }""")
    expected = [x if y >= x and x % 2 == 0 else y for x, y in PAIRS]
    assert [found(*pair) for pair in PAIRS] == expected


def test_a_loop_runs_from_the_greatest_start_to_the_least_end():
    found = run("""%r = affine.for %i = max affine_map<()[s] -> (s, -5)>()[%x]
            to min affine_map<()[s] -> (s * 2, 7)>()[%y] step 3 iter_args(%sum = %y) -> index {
        %next = arith.addi %sum, %i : index
        affine.yield %next : index }""")
    expected = [y + sum(range(max(x, -5), min(y * 2, 7), 3)) for x, y in PAIRS]
    assert [found(*pair) for pair in PAIRS] == expected


@pytest.mark.parametrize(
    ("kind", "type", "expected"),
    [
        ("addi", "i64", sum),
        ("muli", "i64", math.prod),
        ("maxs", "i64", lambda numbers: max(numbers, default=-(2**63))),
        ("mins", "i64", lambda numbers: min(numbers, default=2**63 - 1)),
        ("addf", "f64", sum),
        ("maximumf", "f64", lambda numbers: max(numbers, default=-math.inf)),
    ],
)
def test_parallel_reductions(kind, type, expected):
    cast = "%v = arith.sitofp %n : i64 to f64" if type == "f64" else "%v = arith.maxsi %n, %n : i64"
    found = run(
        f"""%r = affine.parallel (%i, %j) = (max(symbol(%x), -2), 0) to (2, min(symbol(%y), 3))
            step (1, 2) reduce ("{kind}") -> {type} {{
          %k = affine.apply affine_map<(a, b) -> (a * 2 + b + 1)>(%i, %j)
          %n = arith.index_cast %k : index to i64
          {cast}
          affine.yield %v : {type} }}""",
        type,
    )
    for x, y in PAIRS:
        points = itertools.product(range(max(x, -2), 2), range(0, min(y, 3), 2))
        assert found(x, y) == expected([i * 2 + j + 1 for i, j in points]), (x, y)


def test_indices_are_taken_apart_and_put_together():
    found = run("""%d:3 = affine.delinearize_index %x into (%y, 3) : index, index, index
        %r = affine.linearize_index [%d#2, %d#1, %d#0] by (10, 10) : index""")
    assert found(23, 4) == 231


def test_vectors_are_loaded_and_stored_through_maps():
    found = run(
        """%r = memref.alloc() : memref<6xi32>
        %all = arith.constant dense<[0, 1, 2, 3, 4, 5]> : vector<6xi32>
        affine.vector_store %all, %r[0] : memref<6xi32>, vector<6xi32>
        %v = affine.vector_load %r[symbol(%x) * 2] : memref<6xi32>, vector<2xi32>
        affine.vector_store %v, %r[symbol(%y) - 1] : memref<6xi32>, vector<2xi32>""",
        "memref<6xi32>",
    )
    assert found(2, 1) == [4, 5, 2, 3, 4, 5]
    with pytest.raises(LastuseError, match="out of bounds"):
        found(3, 1)
