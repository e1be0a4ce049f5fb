"""The checker's rules stand alone, give each named program its verdict, and are all needed."""

import re
from functools import cache, reduce
from itertools import groupby
from pathlib import Path

import pytest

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
    return [facts_of(parse(program.text)) for program in PROGRAMS.values()]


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
@pytest.mark.sampled(16)
def test_each_rule_is_needed(place):
    rules = reduce(lambda rest, clause: rest.without(clause), RULES[place], rules_of("default"))
    assert misjudged(rules), f"every named program gets its verdict without\n{RULES[place][0].text}"
