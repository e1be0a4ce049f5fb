"""Programs that are solved together get the rows that they get alone."""

import random

import pytest

from lastuse.analysis.tables import listed_relations
from lastuse.batch.joint import solve_jointly
from lastuse.datalog.engines import clingo_engine, load_rules, solve
from lastuse.frontend.facts import extract_facts
from lastuse.frontend.numbering import Numbering
from lastuse.frontend.settings import Settings
from lastuse.support.timing import Timer
from tests.engines.conftest import GRAPH, load, small_rules  # noqa: F401
from tests.engines.test_random_rules import LAYERS, random_program
from tests.support import BOTH_ENGINES, CASES, ROOT, parse

pytestmark = pytest.mark.parametrize("engine", BOTH_ENGINES)

WHOLE_PROGRAM_RULES = """
.decl edges(n: number)  edges(n) :- n = count : { edge(_, _) }.
.decl top(n: Node)      top(n) :- n = max x : { edge(x, _) }.
.decl idle()            idle() :- !start(_), !flag().
.decl fact(name: Name)  fact("always").
.decl pairs(a: Node, name: Name)  pairs(a, name) :- start(a), flag(), label(_, name).
"""


def assert_same_rows(rules, programs, outputs, engine):
    alone = [solve(rules, facts, outputs, "clingo") for facts in programs]
    with pytest.MonkeyPatch.context() as patch:
        # Many programs together are also when clingo grounds in stages.
        patch.setattr(clingo_engine, "_MANY_FACTS", 0)
        assert solve_jointly(rules, programs, outputs, engine, Timer()) == alone
    assert any(rows != alone[0] for rows in alone)


@pytest.mark.thorough
@pytest.mark.sampled(2)
def test_our_rules(engine):
    rules = load_rules()
    outputs = listed_relations(rules)
    files = [*sorted(CASES.rglob("*.mlir")), ROOT / "examples/models/heat_stencil/flow.mlir"]
    inputs = rules.inputs_for(outputs)
    programs = [extract_facts(Numbering(parse(file)), inputs, Settings()) for file in files]
    assert_same_rows(rules, programs, outputs, engine)


def test_rules_about_a_whole_program(engine, load):  # noqa: F811
    programs = [GRAPH, {}, {"flag": [()], "start": [(9,)], "label": [(1, "gate")]}]
    outputs = ["edges", "top", "idle", "fact", "pairs", "reached", "flag"]
    assert_same_rows(load(WHOLE_PROGRAM_RULES), programs, outputs, engine)


@pytest.mark.sampled(4)
@pytest.mark.parametrize("seed", range(8))
def test_random_rules(engine, seed, load):  # noqa: F811
    rng = random.Random(seed)
    rules = load(random_program(rng))
    programs = [
        {"cell": [tuple(rng.randint(-1, 4) for _ in range(3)) for _ in range(size)]}
        for size in (14, 0, 5, 20)
    ]
    assert_same_rows(rules, programs, [name for layer in LAYERS for name in layer], engine)
