"""The checker's rules stand alone, give each named program its verdict, and are all needed."""

import re
from functools import cache, reduce
from itertools import groupby
from pathlib import Path

import pytest

from lastuse.frontend.facts.steps.plan import TensorPlan
from tests.checker.judging import FASTEST, FAULT, facts_of, kinds_of
from tests.checker.shorthand import PROGRAMS
from tests.support import BOTH_ENGINES, ROOT, parse, rules_of

FOLDER = ROOT / "rules" / "check"


def _place(clause):
    return f"{Path(clause.file).name}:{clause.line}"


_CLAUSES = [
    each for each in rules_of("default").all_clauses if each.relation.startswith("checker.")
]
RULES = {place: list(group) for place, group in groupby(sorted(_CLAUSES, key=_place), _place)}


@cache
def facts():
    modules = {name: parse(program.text) for name, program in PROGRAMS.items()}
    return [facts_of(module, _plan(name, module)) for name, module in modules.items()]


def _plan(name, module):
    """Only a pass can say that it has dropped a write to named storage."""
    if name != "result_already_lies_in_named_storage":
        return None
    op = next(op for op in module.root.walk() if op.name == "stream.tensor.import")
    return TensorPlan(delivered={op.result: [(op, op.operands[0])]})


def misjudged(rules=None, engine=FASTEST):
    found = dict(zip(PROGRAMS, kinds_of(facts(), rules, engine), strict=True))
    return {name: kinds for name, kinds in found.items() if kinds != PROGRAMS[name].kinds}


def test_no_rule_of_the_optimiser_is_included():
    included = {
        (path.parent / name).resolve()
        for path in FOLDER.glob("*.dl")
        for name in re.findall(r'\.include "(.*)"', path.read_text())
    }
    assert {path for path in included if path.parent != FOLDER.resolve()} == {
        (ROOT / "rules" / "schema" / "structure.dl").resolve()
    }
    assert all(Path(clause.file).parent.name == "check" for clause in _CLAUSES)
    used = {name for clause in _CLAUSES for name in (*clause.joined, *clause.consulted)}
    assert all(name.startswith(("checker.", "step_")) for name in used)


def test_no_rule_of_the_optimiser_adds_to_its_facts():
    rules = rules_of("default")
    assert [name for name in rules.inputs_for([FAULT]) if rules.clauses(name)] == []


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_each_program_gets_its_verdict(engine):
    assert misjudged(engine=engine) == {}


@pytest.mark.parametrize("place", RULES)
@pytest.mark.sampled(64)
def test_each_rule_is_needed(place):
    rules = reduce(lambda rest, clause: rest.without(clause), RULES[place], rules_of("default"))
    assert misjudged(rules), f"every named program gets its verdict without\n{RULES[place][0].text}"
