import pytest

from lastuse.datalog.engines import derive, solve
from lastuse.support.errors import LastuseError
from tests.engines.conftest import GRAPH, needs_souffle
from tests.engines.test_language import CASES, FACTS, program

pytestmark = needs_souffle


def outline(node):
    place = f" @{node.clause.file}:{node.clause.line}" if node.clause else ""
    lines = [node.atom + place + " ..." * node.is_cut]
    return lines + [f"  {line}" for premise in node.premises for line in outline(premise)]


def test_derivation_names_rules_and_facts(load):
    assert outline(derive(load(), GRAPH, "reached", (2,), depth=9)) == [
        "reached(2) @rules/public.dl:5",
        "  analysis.reached(2) @rules/topics/reach.dl:6",
        "    analysis.reached(1) @rules/topics/reach.dl:5",
        "      start(1)",
        "    edge(1, 2)",
        "    !blocked(2)",
    ]


def test_depth_cuts_the_tree(load):
    assert outline(derive(load(), GRAPH, "reached", (2,), depth=1)) == [
        "reached(2) @rules/public.dl:5",
        "  analysis.reached(2) @rules/topics/reach.dl:6 ...",
    ]


def test_any_symbol_and_negative_numbers(load):
    rules = load(".decl out(x: Node, n: Name) out(x, n) :- label(x, n), !edge(x, _), !flag().")
    row = (-4, 'a;"b"\n')
    tree = derive(rules, {**GRAPH, "label": [row]}, "out", row)
    assert [each.atom for each in tree.premises] == [
        r'label(-4, "a;\"b\"\n")',
        "!flag()",
        "!edge(-4, _)",
    ]


def test_a_fact_is_its_own_derivation(load):
    assert outline(derive(load(), GRAPH, "edge", (1, 2))) == ["edge(1, 2)"]


@pytest.mark.parametrize("facts", [GRAPH, {}])
def test_row_that_is_not_derived(load, facts):
    with pytest.raises(LastuseError, match=r"do not derive reached\(4\)"):
        derive(load(), facts, "reached", (4,))


@pytest.mark.parametrize("case", [case for case in CASES if CASES[case][1]])
def test_every_feature_has_derivations(case, load):
    rules = load(program(case))
    row = CASES[case][1][-1]
    tree = derive(rules, FACTS, "out", row)
    assert (tree.row, tree.clause.relation) == (row, "out")
    for premise in tree.premises:
        rows = solve(rules, FACTS, [premise.relation], "clingo")[premise.relation]
        assert (premise.row in rows) != premise.is_negated
