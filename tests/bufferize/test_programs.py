"""Each kind of decision, on a program that is small enough to reason about."""

import pytest

from tests.bufferize.running import checked
from tests.bufferize.shorthand import PROGRAMS
from tests.support import parse, solver


@pytest.mark.sampled(4)
@pytest.mark.parametrize("name", PROGRAMS)
def test_program_is_right_and_as_cheap_as_stated(name):
    text, counters, relations = PROGRAMS[name]
    outcome = checked(text)
    assert {counter: getattr(outcome, counter) for counter in counters} == counters
    if relations:
        rows = solver().solve(parse(text), relations).ids
        assert [relation for relation in relations if not rows[relation]] == []
