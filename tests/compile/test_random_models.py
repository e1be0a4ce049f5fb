"""Random StableHLO and torch programs equal NumPy once they are compiled and run by IREE."""

import pytest

from tests.compile.running import GENERIC_CPU, VMVX
from tests.compile.sweep import modules
from tests.compile.trials import Trials, text_of
from tests.generators.models.drawing import PER_MODULE

#: Each has gone wrong once.
PAST_FAILURES = {"stablehlo": [166, 214, 217, 602], "torch": [145, 200]}


def assert_right(dialect, seeds, target=VMVX, scale=1):
    with Trials(target) as trials:
        for programs in modules(dialect, seeds, scale):
            for program, outcome in trials.outcomes(programs):
                # IREE's own faults are those that it has without us too.
                if outcome.fault and trials.outcome(program, stock=True).fault != outcome.fault:
                    pytest.fail(f"{outcome.fault}: {outcome.detail}\n{text_of([program])}")


@pytest.mark.sampled(2)
@pytest.mark.parametrize("first", range(0, 100, PER_MODULE))
@pytest.mark.parametrize("dialect", PAST_FAILURES)
def test_results_and_arguments_over_several_calls(dialect, first):
    assert_right(dialect, range(first, first + PER_MODULE))


@pytest.mark.thorough
@pytest.mark.parametrize("dialect", PAST_FAILURES)
def test_programs_that_have_failed(dialect):
    assert_right(dialect, PAST_FAILURES[dialect])


@pytest.mark.thorough
@pytest.mark.parametrize("dialect", PAST_FAILURES)
def test_more_programs(dialect):
    assert_right(dialect, range(1000, 1300))


@pytest.mark.thorough
@pytest.mark.parametrize("dialect", PAST_FAILURES)
def test_arrays_that_are_large_enough_to_be_reused_in_native_code(dialect):
    assert_right(dialect, range(2000, 2025), GENERIC_CPU, scale=12)
