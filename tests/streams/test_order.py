"""Results stay the same, whether a stream runs at once or as late as its timepoint allows."""

import random

import pytest

from lastuse.support.errors import LastuseError
from tests.cleanup.running import derived_rows
from tests.generators.stream import FEATURES, program
from tests.sabotage import assert_needed, clauses_of, label, relation_of
from tests.streams.hazards import HAZARDS
from tests.streams.programs import delay_streams, formed, main, regions, results
from tests.support import needs_souffle, optimized, parse, printed


def assert_gives(module, expected, in_place=True, seed=0):
    assert results(module, in_place, seed) == expected
    assert results(delay_streams(module), in_place, seed) == expected


@pytest.mark.sampled(2)
@pytest.mark.parametrize("name", HAZARDS)
def test_hazard(name):
    text, expected = HAZARDS[name]
    assert results(parse(text)) == expected
    assert_gives(formed(text), expected)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("variant", ["default", "original"])
@pytest.mark.parametrize("seed", range(5))
def test_random_program_with_value_semantics(seed, variant):
    text = program(random.Random(seed), 25)
    module = formed(text, variant=variant)
    assert regions(module)
    assert_gives(module, results(parse(text), False, seed), False, seed)


@pytest.mark.sampled(4)
@pytest.mark.parametrize("seed", range(100, 110))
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


@pytest.mark.sampled(8)
@pytest.mark.parametrize("seed", range(200, 204))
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
@pytest.mark.parametrize("seed", range(3))
def test_engines_agree(seed):
    text = program(random.Random(seed), 40)
    assert derived_rows(text, "streams") == derived_rows(text, "streams", engine="souffle")


_FENCE = "%fence: !hal.fence"
#: Host ops whose place no value shows. Each needs `%x`, which the stream before it computes.
EFFECTS = {
    "unknown_op": '"some.op"(%x) : (i32) -> ()',
    "print": "vector.print %x : i32",
    "external_call": "util.call @outside(%x) : (i32) -> ()",
    "endless_loop": "scf.while : () -> () { scf.condition(%flag) } do { scf.yield }",
    "check_in_a_branch": 'scf.if %flag { cf.assert %true, "no" }',
    "wait": '%status = hal.fence.await until([%fence]) timeout_millis(%x) flags("None") : i32',
}


@pytest.mark.parametrize("name", EFFECTS)
def test_no_work_passes_an_effect(name):
    body = f"""%a = splat %i1
        %x = read %a
        %flag = arith.cmpi eq, %x, %i0 : i32
        {EFFECTS[name]}
        %b = splat %i2"""
    module = formed(main(body, "", "util.func private @outside(i32)", _FENCE))
    first, second = regions(module)
    assert first.next.name == "stream.timepoint.await"
    assert second.next is second.block.terminator


def test_a_stream_is_awaited_though_the_next_has_nothing_to_wait_on():
    body = "%a = fill %given, %i1 on one\n%unused = splat %i2 on other"
    first, _ = regions(formed(main(body, "", arguments="%given: R")))
    assert "stream.timepoint.await" in {user.name for user, _ in first.results[-1].uses}


def test_a_device_call_keeps_its_place_among_effects():
    body = """%a = stream.async.call @outside(%given[%c0 to %c8 for %c8]) : (R{%c8}) -> R{%c8}
        vector.print %i1 : i32
        %b = splat %i2"""
    declaration = "stream.async.func private @outside(%r: R) -> R"
    first, second = regions(formed(main(body, "", declaration, "%given: R")))
    assert [first.next.name, second.previous.name] == ["stream.timepoint.await", "vector.print"]


def test_a_signal_waits_for_the_work_on_foreign_storage():
    body = "%a = fill %given, %i1\nhal.fence.signal<%fence : !hal.fence>\n%b = fill %a, %i2"
    first, second = regions(formed(main(body, "", arguments=f"%given: R, {_FENCE}")))
    assert first.next.attr("sync")
    assert (first.next.next.name, first.next.next.next) == ("hal.fence.signal", second)


def goes_wrong(hazard, rules):
    text, expected = hazard
    try:
        module = formed(text, rules=rules)
        return expected != results(module) or expected != results(delay_streams(module))
    except LastuseError as error:
        # A value that is used before it is ready.
        assert "dominate" in error.message
        return True


#: Relations of which each clause is needed, and how the names of their witnesses start.
SAFETY = {
    "open_access": ("private_", "local_", "callee_"),
    "buffer_class": ("local_", "foreign_"),
    "changing_buffer": ("local_",),
    "buffer_access": ("private_",),
}


# The backend cannot call a function that is only declared, so no value shows the rule for that.
_CLAUSES = [each for each in clauses_of(*SAFETY) if "analysis.effectful_work" not in each.joined]


@pytest.mark.sampled(4)
@pytest.mark.parametrize("clause", _CLAUSES, ids=label)
def test_each_safety_rule_is_needed(clause):
    starts = SAFETY[relation_of(clause)]
    witnesses = {name: each for name, each in HAZARDS.items() if name.startswith(starts)}
    assert_needed(clause, witnesses, goes_wrong)
