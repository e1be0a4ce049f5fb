"""At the edge of 32 bits, clingo gives the exact value or says that it does not fit."""

import operator
from fractions import Fraction
from itertools import product

import pytest

from lastuse.datalog.engines import solve
from lastuse.support.errors import LastuseError

SMALLEST, LARGEST = -(2**31), 2**31 - 1
EDGES = [SMALLEST, SMALLEST + 1, -65536, -1, 0, 1, 2, 32768, LARGEST]
OPERATIONS = {
    "{} * {}": operator.mul,
    "{} + {}": operator.add,
    "{} / {}": lambda a, b: int(Fraction(a, b)) if b else None,
    "{} % {}": lambda a, b: a - b * int(Fraction(a, b)) if b else None,
    "{} - {}": operator.sub,
    "{} band {}": operator.and_,
    "min({}, {})": min,
    "{} bor {}": operator.or_,
    "max({}, {})": max,
    "{} bxor {}": operator.xor,
}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}


def check(rules, facts, relation, exact):
    if exact is None or SMALLEST <= exact <= LARGEST:
        rows = solve(rules, facts, [relation], "clingo")[relation]
        assert rows == ([] if exact is None else [(exact,)]), (relation, facts)
    else:
        with pytest.raises(LastuseError, match=r"my rules\.dl:\d+:\d+: .*exceeds clingo's 32 bits"):
            solve(rules, facts, [relation], "clingo")


@pytest.mark.parametrize("form", OPERATIONS)
@pytest.mark.sampled(8)
def test_operations_on_variables_and_constants(form, load):
    cases = {}
    for a, b in product(EDGES, EDGES):
        for left, right in product(["a", f"({a})"], ["b", f"({b})"]):
            cases.setdefault(form.format(left, right), []).append((a, b))
    rules = load(
        "\n".join(
            f".decl out{number}(x: number) out{number}({term}) :- cell(a, b, _)."
            for number, term in enumerate(cases)
        )
    )
    for number, operands in enumerate(cases.values()):
        for a, b in operands:
            check(rules, {"cell": [(a, b, 0)]}, f"out{number}", OPERATIONS[form](a, b))


@pytest.mark.parametrize("term", ["-x", "-1 * x", "x * -1", "x / -1", "0 - x"])
def test_a_result_that_is_known_before_its_operand(term, load):
    rules = load(
        f""".decl out(x: number)
        out({SMALLEST}). out(5).
        out(x) :- out(y), out(z), z = x + 0, y = {term}, cell(x, _, _).
        out(x) :- out(y), cell(x, _, _), y = {term}."""
    )
    rows = solve(rules, {"cell": [(-5, 0, 0), (LARGEST, 0, 0)]}, ["out"], "clingo")
    assert rows == {"out": [(SMALLEST,), (-5,), (5,)]}


@pytest.mark.parametrize("sign", COMPARISONS)
def test_comparisons(sign, load):
    rules = load(f".decl out(a: number, b: number) out(a, b) :- cell(a, b, _), a {sign} b.")
    holds = COMPARISONS[sign]
    rows = solve(rules, {"cell": list(product(EDGES, EDGES, [0]))}, ["out"], "clingo")
    assert rows["out"] == [pair for pair in product(EDGES, EDGES) if holds(*pair)]


def test_sums(load):
    rules = load(".decl out(x: number) out(n) :- n = sum a : cell(a, _, _).")
    for terms in product([SMALLEST, -1, 0, 1, LARGEST], repeat=3):
        facts = {"cell": [(term, index, 0) for index, term in enumerate(terms)]}
        check(rules, facts, "out", sum(terms))


def test_the_extremes_as_facts_and_bounds(load, engine):
    rules = load(
        f""".decl out(x: number)
        out({SMALLEST}).
        out(a) :- cell(a, _, _), a >= {LARGEST}, a <= {LARGEST}.
        out(z) :- x = {LARGEST}, y = x + 0, z = y, cell(z, _, _).
        out(a) :- cell(a, b, _), b >= {SMALLEST}, b <= {LARGEST}, b < a, !cell({SMALLEST}, _, 1)."""
    )
    rows = solve(rules, {"cell": [(LARGEST, SMALLEST, 0)]}, ["out"], engine)
    assert rows == {"out": [(SMALLEST,), (LARGEST,)]}


@pytest.mark.parametrize("number", [SMALLEST - 1, LARGEST + 1])
def test_one_past_the_extremes(number, load):
    with pytest.raises(LastuseError, match=f"`start` holds {number}"):
        solve(load(), {"start": [(number,)]}, ["reached"], "clingo")
    with pytest.raises(LastuseError, match=f"the constant {number}, which exceeds 32 bits"):
        solve(load(f".decl out(x: number) out({number})."), {}, ["out"], "clingo")
