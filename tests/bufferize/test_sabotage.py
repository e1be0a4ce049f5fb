"""Without any one clause of these rules, some program computes a wrong value, traps or leaks."""

import pytest

from lastuse.ir.errors import LastuseError
from tests.bufferize.running import fault_of
from tests.bufferize.shorthand import PROGRAMS
from tests.sabotage import assert_needed, clauses_of, label, relation_of
from tests.support import optimized, printed

WITNESSES = {}


def goes_wrong(text, rules):
    module = optimized(text, ["bufferize"], rules=rules)
    try:
        printed(module)
    except LastuseError:
        return True
    return fault_of(module, text) is not None


@pytest.mark.parametrize("clause", clauses_of(*WITNESSES), ids=label)
def test_each_safety_rule_is_needed(clause):
    names = WITNESSES[relation_of(clause)].split()
    assert_needed(clause, {name: PROGRAMS[name].text for name in names}, goes_wrong)
