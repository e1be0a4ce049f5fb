"""A fault in a user's rules names their file, the line and the cause."""

import pytest

from lastuse.datalog.engines import load_rules, resolve_engine, solve
from lastuse.support.errors import LastuseError
from tests.engines.conftest import GRAPH, needs_souffle

HEADER = ".decl out(x: Node)\n.output out\n"

FAULTS = {
    "out(x) :- start(x)\n.decl b(x: Node)": (4, "expected ',' or '.', found '.decl'"),
    "out(x) :- start(x), .": (3, "expected an atom or a comparison"),
    "out(x) :- start(x) edge(x, _).": (3, "expected ',' or '.', found 'edge'"),
    "out(x) start(x).": (3, "expected ':-' or '.'"),
    "out(x) :- start(x": (3, r"expected '\)', found the end of the file"),
    ".decl count(x: Node)": (3, "expected a name, found 'count'"),
    "This is prose.": (3, "expected a rule or a directive, found 'This'"),
    '#include "schema.dl"': (3, "use .include"),
    'out(x) :- label(x, "\\q").': (3, "unknown escape"),
    '.include "absent.dl"': (3, "cannot find the included file 'absent.dl'"),
    '.include "my rules.dl"': (3, "includes itself"),
    "out(x) :- strat(x).": (3, "`strat` is not declared; did you mean `start`"),
    "out(x) :- blocked(x).": (3, "did you mean `analysis.blocked`"),
    ".output other": (3, "`other` is not declared"),
    ".decl other(x: Nod)": (3, "the type `Nod` is not declared"),
    ".decl out(x: Node)": (3, "`out` is already declared at"),
    ".type A = B\n.type B = A": (4, "defined by itself"),
    "out(x) :- edge(x).": (3, r"has 2 columns \(source, target\) but is given 1"),
    "out(x) :- start(_).": (3, "`x` is ungrounded"),
    "out(x) :- start(x), !edge(x, y).": (3, "`y` is ungrounded"),
    "out(x) :- start(x + 1).": (3, "`x` is ungrounded"),
    "out(x) :- start(x) ; flag().": (3, "`x` is ungrounded"),
    "out(x) :- 0 < count : edge(x, _).": (3, "`x` is ungrounded"),
    "out(m) :- start(x), m = max x : edge(_, _).": (3, "`x` is ungrounded"),
    "out(_) :- flag().": (3, "cannot hold `_`"),
    "out(x) :- label(_, x).": (3, "type mismatch for `x`"),
    'out(x) :- start(x), x != "a".': (3, "type mismatch"),
    "out(x) :- label(x, n), n * 2 = n.": (3, "type mismatch"),
    ".decl w(x: Weight)\nout(x) :- w(x).": (4, "has type Node, but .* has type Weight"),
    "out(x) :- start(x), !out(x).": (3, "cannot be stratified"),
    "out(n) :- n = count : out(_).": (3, "cannot be stratified"),
    "analysis.blocked(x) :- reached(x).": (3, "cannot be stratified.*rules/topics/reach.dl:6"),
    ".init mine = Absent": (3, "the component `Absent` is not defined"),
    ".comp A : A {}\n.init a = A": (3, "inherits from itself"),
    ".comp Reach {} .comp Reach {}": (3, "`Reach` is already defined at"),
    ".comp M : Variant {\n.override sealed }\n.init analysis = M": (4, "not `overridable`"),
    ".comp M : Variant {\n.override absent }\n.init analysis = M": (4, "no base declares it"),
    "out(1) :- " + "(flag() ; start(1)), " * 11 + "true.": (3, "more than 1024 alternatives"),
}


@pytest.mark.parametrize("text", FAULTS, ids=range(len(FAULTS)))
def test_fault(text, load):
    line, message = FAULTS[text]
    with pytest.raises(LastuseError, match=rf"my rules\.dl:{line}:\d+: .*{message}"):
        load(HEADER + text)


@pytest.mark.parametrize("term", ["(" * 5000 + "1" + ")" * 5000, "+".join("1" * 1500)], ids="(+")
def test_deep_nesting(term, load):
    with pytest.raises(LastuseError, match=r"my rules\.dl.*nested too deeply"):
        load(f"{HEADER}out({term}).")


def test_unreadable_files(small_rules, tmp_path):
    (tmp_path / "binary.dl").write_bytes(b"\xff\xfe")
    for name, message in [("binary.dl", "utf-8"), ("absent.dl", "no such"), ("", "directory")]:
        with pytest.raises(LastuseError, match=f"{name}: .*{message}"):
            load_rules("default", [tmp_path / name], small_rules)


def test_unknown_names(load):
    with pytest.raises(LastuseError, match="choose from default, no-walls"):
        load(variant="../public")
    with pytest.raises(LastuseError, match="did you mean `reached`"):
        solve(load(), GRAPH, ["reachd"], "clingo")
    with pytest.raises(LastuseError, match="no engine 'z3'"):
        resolve_engine("z3")


def test_missing_souffle(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert resolve_engine("auto") == "clingo"
    for name in ("souffle", "souffle-compiled"):
        with pytest.raises(LastuseError, match="needs `souffle` on PATH"):
            resolve_engine(name)


@pytest.mark.parametrize("row", [(1, 2), ("1",), (None,)])
def test_malformed_facts(row, load, engine):
    with pytest.raises(LastuseError, match="`start`"):
        solve(load(), {"start": [row]}, ["reached"], engine)


@pytest.mark.parametrize(
    ("value", "fitting"),
    [
        ("x + x", 2 * 10**8),
        ("0 - x - x", -2 * 10**8),
        ("x * 2", 2 * 10**8),
        ("sum a : cell(a, _, _)", 2 * 10**8),
        ("max a * 2 : cell(a, _, _)", 2 * 10**8),
    ],
)
def test_clingo_refuses_arithmetic_beyond_32_bits(value, fitting, load):
    rules = load(f"{HEADER}out({value}) :- start(x).")

    def run(x):
        return solve(rules, {"start": [(x,)], "cell": [(x, 0, 0), (x, 1, 1)]}, ["out"], "clingo")

    assert run(10**8) == {"out": [(fitting,)]}
    with pytest.raises(LastuseError, match=r"my rules\.dl:3:1: .*exceeds clingo's 32 bits"):
        run(2 * 10**9)


ONLY_SOUFFLE = {
    'out(x) :- label(x, n), strlen(cat(n, "!")) = 5, n != "wall".': ("the functor `strlen`", [5]),
    'out(x) :- label(x, n), match("w.*", n).': ("the constraint `match`", [3]),
    'out(x) :- label(x, n), n < "e".': ("`<` on symbols", [5]),
    "out(x) :- x = range(1, 3).": ("the functor `range`", [1, 2]),
    "out(2 ^ 3).": (r"the operator `\^`", [8]),
    ".decl f(x: float) f(1.5). out(1) :- f(x), x > 1.0.": ("the type `float`", [1]),
    ".type P = [a: Node] .decl p(x: P) p([4]). out(x) :- p([x]).": ("the record", [4]),
    ".type T = A {a: Node} | B {} .decl t(x: T) t($A(4)). out(x) :- t($A(x)).": ("the record", [4]),
    ".decl same(a: Node, b: Node) eqrel same(1, 2). out(x) :- same(2, x).": ("`eqrel`", [1, 2]),
    ".decl c(a: Node) choice-domain a c(1). out(x) :- c(x).": ("`choice-domain`", [1]),
    "out(x) :- reached(x). out(x) <= out(y) :- x < y.": ("subsumption", [5]),
    '.pragma "magic-transform" "*" out(x) :- start(x).': ("`.pragma`", [1]),
}


@pytest.mark.parametrize("text", ONLY_SOUFFLE)
def test_clingo_refuses_by_name(text, load):
    message = rf"my rules\.dl:3:\d+: clingo cannot run {ONLY_SOUFFLE[text][0]}.*--engine souffle"
    with pytest.raises(LastuseError, match=message):
        solve(load(HEADER + text), GRAPH, ["out"], "clingo")


@needs_souffle
@pytest.mark.parametrize("text", ONLY_SOUFFLE)
def test_souffle_runs_the_rest_of_its_language(text, load):
    rules = load(HEADER + text)
    assert rules.relations["out"].is_output
    facts = {name: GRAPH.get(name, []) for name in rules.inputs_for(["out", "reached"])}
    assert solve(rules, facts, ["out", "reached"], "souffle") == {
        "out": [(x,) for x in ONLY_SOUFFLE[text][1]],
        "reached": [(1,), (2,), (5,)],
    }


@needs_souffle
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("out(x) :- start(x),\n  strlen(y) = 1.", "5: Soufflé: Ungrounded variable y"),
        ("out(x) :- start(x), !out(x).", r"\d: Soufflé: Unable to stratify"),
        ("out(1 / (x - 1)) :- start(x).", "4: Soufflé: Floating-point"),
    ],
)
def test_souffle_errors_name_the_users_file(text, message, load):
    rules = load(f"{HEADER}out(2 ^ 3).\n{text}")
    with pytest.raises(LastuseError, match=rf"my rules\.dl:{message}"):
        solve(rules, GRAPH, ["out"], "souffle")
