"""Random stream programs compute the same optimised as under the reference."""

import random
from functools import cache

import pytest
from hypothesis import HealthCheck, Phase, find, given, settings, strategies

from tests.generators.stream import FEATURES, program
from tests.ownership.harness import Difference, executed_copies
from tests.support import optimized, parse, printed

SEEDED = settings(
    deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)


def programs(size, features=FEATURES):
    choices = strategies.randoms(use_true_random=False)
    return choices.map(lambda rng: program(rng, size, features))


def goes_wrong(text, variant):
    try:
        executed_copies(text, optimized(text, variant=variant))
    except Difference:
        return True
    return False


@settings(SEEDED, max_examples=40)
@given(programs(20))
def test_optimised_equals_reference(text):
    executed_copies(text, optimized(text))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.sampled(16)
def test_the_output_verifies_and_may_be_optimised_again(seed):
    text = program(random.Random(seed), 30)
    once = printed(optimized(text))
    executed_copies(text, parse(once))
    executed_copies(text, optimized(once))


@pytest.mark.thorough
def test_the_original_fails_and_its_program_shrinks():
    fails = cache(lambda text: goes_wrong(text, "original"))
    search = settings(SEEDED, max_examples=300, phases=[Phase.generate, Phase.shrink])
    smallest = find(programs(8, {"select", "for"}), fails, settings=search, random=random.Random(0))
    assert 1 <= smallest.count("stream.async.fill") <= 2
    assert not goes_wrong(smallest, "default")
