"""Without any one clause that holds an op back, some program goes wrong."""

import re
from pathlib import Path

import pytest

from tests.loops.running import fates, fault
from tests.loops.shorthand import INPUTS, PROGRAMS
from tests.sabotage import assert_needed, clauses_of
from tests.support import parse

_LISTED = (Path(__file__).parent / "witnesses.txt").read_text()
WITNESSES = {
    relation: names.split()
    for relation, names in re.findall(r"(?m)^([\w.]+):(.*(?:\n .*)*)", _LISTED)
}
#: Clauses whose loss breaks nothing, by their relation and the relations that they join.
HARMLESS = {
    ("carry_floor", "access_question"): "it lets a write be carried at all",
    ("carry_floor", "version_access access_location loop_op"): "it spares useless carrying",
    (
        "carry_floor",
        "version_access access_location yields_shared_slice loop_op",
    ): "it spares a copy",
    ("hoist_floor", "is_costly loop_op fence"): "it spares work",
    ("pool_anywhere", "pool_anywhere origin_merge"): "such a source is a member of some pool too",
    ("stays_put", "frees_memory loop_op"): "a free is a write, so it would get a guard",
}


def safety_clauses(relation):
    return [
        clause
        for clause in clauses_of(relation)
        if (relation, " ".join(clause.joined).replace("analysis.", "")) not in HARMLESS
    ]


TRIALS = [(name, turn) for name in WITNESSES for turn in range(len(safety_clauses(name)))]


def goes_wrong(program, rules):
    """Other values, another trap, or invalid IR. Beside unknown code: an op that should not move."""
    if program.runs:
        return fault(program.text, INPUTS, rules=rules, distinct_arguments=program.distinct)
    return fates(parse(program.text), program, rules=rules) != program.marks


@pytest.mark.sampled(16)
@pytest.mark.parametrize(("relation", "turn"), TRIALS)
def test_each_safety_clause_is_needed(relation, turn):
    names = WITNESSES[relation][turn:] + WITNESSES[relation][:turn]
    witnesses = {name: PROGRAMS[name] for name in names}
    assert_needed(safety_clauses(relation)[turn], witnesses, goes_wrong)
