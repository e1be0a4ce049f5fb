"""Each feature of the shared subset gives the rows that plain Soufflé gives for the same text."""

import subprocess

import pytest

from lastuse.datalog.engines import solve, write_facts
from lastuse.datalog.engines.souffle_verbatim import program_text
from tests.engines.conftest import GRAPH, needs_souffle

FACTS = {**GRAPH, "cell": [(1, 5, 1), (1, 5, 2), (1, -7, 2), (2, 3, 3), (4, 0, 0)]}

# Each program derives `out`, which has two numbers.
CASES = {
    "facts": ("out(1, 2). out(-3, 0x10). out(1 + 1, 0b11).", [(-3, 16), (1, 2), (2, 3)]),
    "wildcard in negation": ("out(x, 0) :- edge(_, x), !edge(x, _).", [(4, 0), (5, 0)]),
    "nested disjunction": (
        "out(x, y) :- edge(x, y), (x = 7 ; (y = 2 ; y = 3), x > 1).",
        [(2, 3), (7, 1)],
    ),
    "negated group": ("out(x, y) :- edge(x, y), !(x < 3 ; start(y)).", [(3, 4)]),
    "several heads": ("out(x, 0), out(0, x) :- start(x).", [(0, 1), (1, 0)]),
    "true and false": ("out(1, 1) :- true. out(2, 2) :- false. out(3, 3) :- !false.", [(1, 1), (3, 3)]),
    "division truncates": ("out(b / 2, b % 2) :- cell(1, b, _).", [(-3, -1), (2, 1)]),
    "negative divisor": ("out(b / -3, b % -3) :- cell(1, b, _).", [(-1, 2), (2, -1)]),
    "guarded division": ("out(a, 6 / c) :- cell(a, _, c), c != 0.", [(1, 3), (1, 6), (2, 2)]),
    "precedence": ("out(10 - 3 - 2 * 2, -(1 + 2) * 2).", [(3, -6)]),
    "bits": ("out(6 band 3 bor 8, -1 bxor 5).", [(10, -6)]),
    "min and max functors": (
        "out(min(a, b, c), max(b, 2000000000 * (c - 1))) :- cell(a, b, c), a = 1.",
        [(-7, 2000000000), (1, 5), (1, 2000000000)],
    ),
    "arithmetic in an atom": ("out(x, y) :- edge(x, _), edge(x + 1, y).", [(1, 3), (2, 4)]),
    "equality binds": ("out(y, z) :- z = y * 2, x + 1 = y, start(x).", [(2, 4)]),
    "cast": ("out(as(x, Weight), 0) :- start(x).", [(1, 0)]),
    "string constant": ('out(x, 0) :- label(x, n), n != "wall", !label(x, "other").', [(5, 0)]),
    "nullary": (
        ".decl some() some() :- start(_). out(1, 1) :- some(), !flag(). out(2, 2) :- flag().",
        [(1, 1)],
    ),
    "count is zero without rows": (
        "out(x, n) :- edge(x, _), n = count : { cell(x, _, _) }.",
        [(1, 3), (2, 1), (3, 0), (7, 0)],
    ),
    "sum ranges over wildcards": ("out(0, n) :- n = sum b : cell(1, b, _).", [(0, 3)]),
    "sum of a join ignores wildcards": ("out(0, sum b : { cell(a, b, _), edge(a, _) }).", [(0, 1)]),
    "sum of a join": ("out(0, sum b : { cell(a, b, c), edge(a, t) }).", [(0, 9)]),
    "count of a join": ("out(x, count : { edge(x, y), edge(y, _) }) :- edge(x, _).", [(1, 1), (2, 1), (3, 0), (7, 1)]),
    "sum of an expression": ("out(k, sum b * 2 + c : cell(k, b, c)) :- start(k).", [(1, 11)]),
    "target hides an outer variable": ("out(b, m) :- start(b), m = max b : cell(_, b, _).", [(1, 5)]),
    "joined aggregate in recursion": (
        "out(7, 0). out(y, 0) :- out(x, _), y = max t : { edge(x, t), edge(t, _) }.",
        [(1, 0), (2, 0), (3, 0), (7, 0)],
    ),
    "three recursive atoms": (
        "out(x, y) :- edge(x, y). out(a, d) :- edge(a, b), out(a, b), out(b, c), c != 5, edge(c, _), out(c, d), !start(a).",
        [(1, 2), (1, 5), (2, 3), (3, 4), (7, 1), (7, 3)],
    ),
    "outer variable as what is summed": (
        "out(k, sum q : { cell(k, _, _), q = k }) :- edge(k, _).",
        [(1, 3), (2, 2), (3, 0), (7, 0)],
    ),
    "repeated atom": ("out(1, 1). out(2, 2) :- out(x, _), out(y, _).", [(1, 1), (2, 2)]),
    "cross product": ("out(x, y) :- start(x), label(y, _), edge(_, y), !edge(y, x).", [(1, 3), (1, 5)]),
    "max has no row without rows": (
        "out(x, m) :- edge(x, _), m = max b : { cell(x, b, _) }.",
        [(1, 5), (2, 3)],
    ),
    "min of an empty input": ("out(0, m) :- m = min b : { cell(_, b, _), flag() }.", []),
    "count of an empty input": ("out(0, count : { flag(), start(_) }).", [(0, 0)]),
    "aggregate as a test": ("out(a, b) :- cell(a, b, _), b = min x : cell(a, x, _).", [(1, -7), (2, 3), (4, 0)]),
    "key only in a comparison": (
        "out(x, m) :- edge(x, _), m = max y : { edge(y, _), y < x }.",
        [(2, 1), (3, 2), (7, 3)],
    ),
    "negation in an aggregate": ("out(0, count : { edge(_, y), !edge(y, _) }).", [(0, 2)]),
    "witness": ("out(c, m) :- m = max b : { cell(_, b, c) }.", [(1, 5), (2, 5)]),
    "same local name twice": (
        "out(n, m) :- n = min x : edge(x, _), m = max x : edge(_, x).",
        [(1, 5)],
    ),
    "aggregate feeds aggregate": (
        "out(n, m) :- n = min x : edge(x, _), m = count : cell(n, _, _).",
        [(1, 3)],
    ),
    "nested aggregate": (
        "out(0, n) :- n = count : { edge(x, _), x < max a : cell(a, _, _) }.",
        [(0, 3)],
    ),
    "aggregate in recursion": (
        "out(7, 0). out(y, n + 1) :- out(x, n), y = min t : edge(x, t).",
        [(1, 1), (2, 2), (3, 3), (4, 4), (7, 0)],
    ),
    "two recursive atoms": (
        "out(x, y) :- edge(x, y), x > 1. out(x, z) :- out(x, y), out(y, z). .plan 1:(2,1)",
        [(2, 3), (2, 4), (3, 4), (7, 1)],
    ),
    "long join": (
        "out(a, d) :- edge(a, b), edge(b, c), edge(c, d), !start(d), cell(b, _, _).",
        [(1, 4), (7, 3)],
    ),
    "qualifiers": (
        ".decl a(x: Node) inline .decl b, c(x: Node) brie a(x) :- start(x). b(x) :- a(x). out(x, x) :- b(x), !c(x).",
        [(1, 1)],
    ),
    "union and alias": (
        ".type Both = Node | Weight .type Same = Both .decl a(x: Same) a(x) :- start(x). out(x, x) :- a(x).",
        [(1, 1)],
    ),
    "components": (
        """.comp Box<T> { .decl item(x: T) }
        .comp Pair { .init left = Box<Node> .decl both(x: Node) both(x) :- left.item(x). }
        .init pair = Pair
        pair.left.item(x) :- analysis.blocked(x).
        out(x, 0) :- pair.both(x).""",
        [(3, 0)],
    ),
    "comments": ('/* out(1, 1).\n*/ out(2, /* x */ 2) :- !label(_, "//"). // out(3, 3).', [(2, 2)]),
}  # fmt: skip


def program(case):
    return f".decl out(a: number, b: number)\n.output out\n{CASES[case][0]}\n"


@pytest.mark.parametrize("case", CASES)
def test_feature(case, load, engine):
    rules = load(program(case))
    assert not rules.foreign
    assert solve(rules, FACTS, ["out"], engine) == {"out": CASES[case][1]}


@needs_souffle
@pytest.mark.parametrize("case", CASES)
def test_expected_rows_are_those_of_plain_souffle(case, load, small_rules, tmp_path):
    write_facts(load(), FACTS, tmp_path)
    (tmp_path / "plain.dl").write_text('.include "lastuse.dl"\n' + program(case))
    command = ["souffle", "--no-preprocessor", "-I", small_rules, "plain.dl"]
    subprocess.run(command, cwd=tmp_path, check=True)
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert sorted(tuple(map(int, line.split())) for line in lines) == CASES[case][1]


def test_souffle_is_spared_our_rules_that_nothing_needs(load):
    rules = load('.decl out(x: symbol)\nout(cat("a", "b")) :- analysis.blocked(_).')
    text = program_text(rules, ["out"])
    assert "blocked(node) :- label" in text and "reached(target) :-" not in text
    assert text.count("\n") == program_text(rules, ["reached"]).count("\n")
