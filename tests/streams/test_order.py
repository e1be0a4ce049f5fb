"""Results stay the same, whether a stream runs at once or as late as its timepoint allows."""

import random

import pytest

from lastuse.ir.errors import LastuseError
from tests.generators.stream import FEATURES, program
from tests.streams.hazards import HAZARDS
from tests.streams.programs import delay_streams, formed, regions, results
from tests.support import BOTH_ENGINES, needs_souffle, optimized, parse, printed, solver


def assert_gives(module, expected, in_place=True, seed=0):
    assert results(module, in_place, seed) == expected
    assert results(delay_streams(module), in_place, seed) == expected


@pytest.mark.parametrize("engine", BOTH_ENGINES)
@pytest.mark.parametrize("name", HAZARDS)
def test_hazard(name, engine):
    text, expected = HAZARDS[name]
    assert results(parse(text)) == expected
    assert_gives(formed(text, engine=engine), expected)


@pytest.mark.parametrize("variant", ["default", "original"])
@pytest.mark.parametrize("seed", range(15))
def test_random_program_with_value_semantics(seed, variant):
    text = program(random.Random(seed), 25)
    module = formed(text, variant=variant)
    assert regions(module)
    assert_gives(module, results(parse(text), False, seed), False, seed)


@pytest.mark.parametrize("seed", range(100, 130))
def test_random_program_whose_every_write_is_in_place(seed):
    """Without its clones a program has every alias that it can have, and each one shows."""
    rng = random.Random(seed)
    while True:
        text = program(rng, 25, FEATURES - {"constants"})
        try:
            expected = results(parse(text), True, seed)
            break
        except LastuseError as error:
            # An op that reads and overwrites one buffer has no meaning without its clone.
            assert "overlaps" in error.message
    assert_gives(formed(text), expected, True, seed)


@pytest.mark.parametrize("seed", range(200, 215))
@pytest.mark.parametrize(
    "passes",
    [
        ["materialize-cow", "elide-copies", "form-streams"],
        ["form-streams", "materialize-cow", "elide-copies", "form-streams"],
    ],
    ids=["after_elision", "around_elision"],
)
def test_random_program_with_the_other_passes(seed, passes):
    text = program(random.Random(seed), 20)
    module = parse(printed(optimized(text, passes)))
    assert results(module, True, seed) == results(parse(text), False, seed)


@needs_souffle
@pytest.mark.parametrize("seed", range(5))
def test_engines_agree(seed):
    module = parse(program(random.Random(seed), 40))
    relations = ["stream_member", "stream_end", "stream_defers", "stream_wait", "stream_tie"]
    clingo, souffle = (solver(engine=e).solve(module, relations).ids for e in ("clingo", "souffle"))
    assert clingo == souffle


def breaks(rules, name):
    text, expected = HAZARDS[name]
    try:
        assert_gives(formed(text, rules=rules), expected)
    except (AssertionError, LastuseError):
        return True
    return False
