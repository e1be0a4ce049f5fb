"""A user's file may declare any name that is not reserved, whatever we use it for."""

import re

import pytest

import lastuse
from lastuse.datalog.engines import load_rules
from lastuse.rules.reserved import RESERVED
from tests.batch.conftest import without_cluster  # noqa: F401
from tests.support import BOTH_ENGINES, CASES, ROOT, needs_souffle

PROGRAM = CASES / "stream" / "outer_value_filled_in_loop.mlir"
MINE = """
.type Step <: symbol
.comp Reuse<T> { .decl fault(hazard: T)  fault("inner"). }
.init checker = Reuse<Step>

/// My hazards.
.decl hazard(hazard: Step)
.decl small, uncertified(n: number)
.input small
.output hazard, small, uncertified
hazard(hazard) :- checker.fault(hazard).

.comp Counting : Variant {
    .decl placement, root(n: number) overridable
    .output placement
    placement(1).
    root(2).
    uncertified(n) :- placement(n).
}
.comp Mine : Counting {
    .override placement
    placement(n + 1) :- root(n).
}
.init analysis = Mine
"""
ONLY_SOUFFLE = '.type Pair = [first: Step, n: number]\nhazard(as(cat("in", "ner"), Step)).\n'
ROWS = {"hazard": [["inner"]], "small": [], "placement": [[3]], "uncertified": [[3]]}


@pytest.mark.parametrize(
    ("engine", "more"),
    [
        ("clingo", ""),
        pytest.param("souffle", "", marks=needs_souffle),
        pytest.param("souffle", ONLY_SOUFFLE, marks=[needs_souffle, pytest.mark.thorough]),
    ],
    ids=["clingo", "souffle", "as written"],
)
def test_tables_hold_the_users_rows_under_the_users_names(engine, more, file):
    analysis = lastuse.analyze(PROGRAM, rules=file(MINE + more, "mine.dl"), engine=engine)
    assert analysis.summary().set_index("relation")["rows"]["hazard"] == 1
    assert {name: analysis[name].to_numpy().tolist() for name in ROWS} == ROWS
    assert analysis["analysis.root"].to_numpy().tolist() == [[2]]
    assert analysis.describe("hazard")["column"].tolist() == ["", "hazard"]
    assert {"hazard", "lastuse.hazard"} < set(analysis.relations)
    assert "blamed" in analysis["lastuse.hazard"]


@pytest.mark.thorough
@pytest.mark.usefixtures("without_cluster")
def test_corpora_and_comparisons_keep_the_names(file, tmp_path):
    mine, programs = file(MINE, "mine.dl"), [PROGRAM, CASES / "stream" / "select_then_fill.mlir"]
    results = lastuse.analyze_corpus(programs, tmp_path / "all", rules=mine, relations="hazard")
    assert results["hazard"]["hazard"].tolist() == ["inner", "inner"]
    other = file(MINE.replace('"inner"', '"other"'), "other.dl")
    compared = lastuse.compare(PROGRAM, variants=[str(mine), str(other)], relations="hazard")
    assert sorted(compared.differences("hazard")["hazard"]) == ["inner", "other"]


def test_an_error_spells_the_name_as_the_user_did(file):
    with pytest.raises(lastuse.LastuseError, match=r"mine.dl:2:1: `hazard` has 1 columns \(n\)"):
        load_rules("default", [file(".decl hazard(n: number)\nhazard(1, 2).", "mine.dl")])


@pytest.mark.parametrize("text", [".decl kept_copy(n: number)", ".type Op <: number"])
def test_a_reserved_name_is_refused(text, file):
    with pytest.raises(
        lastuse.LastuseError, match=r"mine.dl:1:1: .* is already declared at rules/"
    ):
        load_rules("default", [file(text, "mine.dl")])


def every_name_of_ours():
    """A file that declares them all, outside and inside the variant, with rows that would harm."""
    text = "".join(path.read_text() for path in sorted((ROOT / "rules").rglob("*.dl")))

    def declared(word):
        return sorted(set(re.findall(rf"(?m)^\s*\.{word} (\w+)", text)) - RESERVED)

    def relations(names):
        return "".join(f".decl {name}(n: number)\n{name}(0).\n" for name in names)

    inner = [name for name in declared("decl") if f"analysis.{name}" not in RESERVED]
    instances = "".join(f".init {name} = Checker\n" for name in declared("init"))
    return (
        "".join(f".type {name} <: symbol\n" for name in declared("type"))
        + "".join(f".comp {name} {{ .decl fault() fault(). }}\n" for name in declared("comp"))
        + f"{instances}{relations(declared('decl'))}"
        + f".comp Mine : Variant {{\n{instances}{relations(inner)}}}\n.init analysis = Mine\n"
    )


@pytest.mark.thorough
@pytest.mark.sampled(2)
@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_our_rules_and_passes_see_only_ours(engine, file):
    mine = file(every_name_of_ours(), "mine.dl")
    for program in (PROGRAM, CASES / "tensor" / "outer_value_updated_in_loop.mlir"):
        for command in (lastuse.optimize, lastuse.explain):
            assert str(command(program, rules=mine, engine=engine)) == str(command(program))
