"""Which ops share a region, what crosses its border, and why it ends."""

import pytest

from lastuse.ir.dialects import stream
from tests.cleanup.running import derived_rows, op_names
from tests.streams.programs import formed, main, regions, results, shapes
from tests.support import BOTH_ENGINES, count_ops, optimized, parse, printed, solver

AWAIT = "stream.timepoint.await"
#: By name: the program, then the ops of each region and the cause of its end, under `default`,
#: and the number of regions under `original`.
PROGRAMS = {
    "adjacent_ops": (
        main("%a = splat %i1\n%b = fill %a, %i2\n%x = read %b", "%x"),
        {"splat fill transfer": "block_end"},
        1,
    ),
    "independent_host_op": (
        main(
            "%a = splat %i1\n%v = arith.addi %i1, %i2 : i32\n%b = fill %a, %v\n%x = read %b", "%x"
        ),
        {"splat fill transfer": "block_end"},
        2,
    ),
    "readback_that_no_work_needs": (
        main("%a = splat %i1\n%x = read %a\n%b = clone %a\n%y = read %b", "%x, %y"),
        {"splat transfer clone transfer": "block_end"},
        2,
    ),
    "view_between_members": (
        main("%a = splat %i1\n%v = view %a\n%x = read %v", "%x"),
        {"splat subview transfer": "block_end"},
        1,
    ),
    "dependency": (
        main("%a = splat %i1\n%x = read %a\n%b = fill %a, %x\n%y = read %b", "%y"),
        {"splat transfer": "dependency", "fill transfer": "block_end"},
        2,
    ),
    "independent_readback_joins_an_earlier_stream": (
        main(
            """%a = splat %i1
            %x = read %a
            %b = fill %a, %x
            %c = splat %i2
            %y = read %c
            %d = fill %b, %y
            %z = read %d""",
            "%z",
        ),
        {"splat transfer splat transfer": "dependency", "fill fill transfer": "block_end"},
        3,
    ),
    "other_work_stays_beside_its_users": (
        main("%a = splat %i1\n%x = read %a\n%b = splat %x\n%c = splat %i2\n%y = read %c", "%y"),
        {"splat transfer": "dependency", "splat splat transfer": "block_end"},
        2,
    ),
    "affinity": (
        main("%a = splat %i1 on one\n%x = read %a on other", "%x"),
        {"splat": "affinity", "transfer": "block_end"},
        2,
    ),
    "barrier": (
        main("%a = splat %i1\n%b = barrier %a\n%x = read %b", "%x"),
        {"splat": "dependency", "transfer": "block_end"},
        2,
    ),
    "reader_before_a_write_in_place": (
        main(
            """%a = splat %i1
            %x = scf.execute_region -> i32 {
              %v = read %a
              scf.yield %v : i32
            }
            %b = fill %a, %i5""",
            "%x",
        ),
        {"splat": "storage", "transfer": "block_end", "fill": "block_end"},
        3,
    ),
    "check_of_a_result": (
        main(
            """%a = splat %i1
            %x = read %a
            %fine = arith.cmpi eq, %x, %i1 : i32
            cf.assert %fine, "not one"
            %b = splat %i2""",
            "%x",
        ),
        {"splat transfer": "effect", "splat": "block_end"},
        2,
    ),
}


def ends(text, **options):
    rows = solver(**options).solve(parse(text), ["stream_end"]).rows("stream_end")
    return [cause for _, cause, _ in rows]


@pytest.mark.parametrize("engine", BOTH_ENGINES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_members_and_causes(name, engine):
    text, expected, _ = PROGRAMS[name]
    module = formed(text, engine=engine)
    assert [" ".join(ops) for ops in shapes(module)] == list(expected)
    assert ends(text, engine=engine) == list(expected.values())
    assert results(module) == results(parse(text))
    rows = solver(engine=engine).solve(parse(text), ["stream_member"]).rows("stream_member")
    assert [op.name.rpartition(".")[2] for _, op in rows] == " ".join(expected).split()


@pytest.mark.sampled(2)
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_original_clusters_adjacent_ops_only(name):
    text, expected, count = PROGRAMS[name]
    module = formed(text, variant="original")
    assert len(regions(module)) == count
    assert count > len(expected) or "host_op" not in ends(text, variant="original")
    assert results(module) == results(parse(text))
    derived_rows(text, "streams", variant="original")


def test_only_what_is_used_outside_is_a_result():
    module = formed(PROGRAMS["dependency"][0])
    first, second = regions(module)
    assert [len(op.results) - 1 for op in (first, second)] == [2, 1]
    assert [len(op.body.arguments) for op in (first, second)] == [0, 1]


def test_a_result_that_overwrites_a_capture_is_tied_to_it():
    text = main(
        """%a = splat %i1 on one
        %b = fill %a, %i2 on other
        %c = fill %b, %i3 on other
        %x = read %c on one""",
        "%x",
    )
    module = formed(text)
    assert [stream.ties(op) for op in regions(module)] == [{}, {0: 0}, {}]
    # Each region waits for the one before it, so the host waits once.
    assert count_ops(module, AWAIT) == 1


def test_the_host_waits_where_it_first_needs_a_value():
    body = "%a = splat %i1\n%h = download %a\n%v = arith.addi %i1, %i2 : i32\n%x = load %h\n%y = load %h"
    (region,) = regions(formed(main(body, "%v, %x, %y")))
    following = [op.name for op in region.block]
    following = following[following.index(region.name) + 1 :]
    assert following[:-1] == ["arith.addi", AWAIT, "stream.async.load", "stream.async.load"]


def test_no_region_for_metadata_alone():
    text = main("%v = view %given\n%w = publish %v", "", arguments="%given: R")
    assert printed(formed(text)) == printed(parse(text))


@pytest.mark.parametrize("name", PROGRAMS)
def test_forming_twice_changes_nothing(name):
    once = formed(PROGRAMS[name][0])
    assert op_names(formed(printed(once))) == op_names(once)


def test_two_writes_to_one_value_get_a_buffer_each_from_a_later_copy_on_write():
    text = main(
        """%a = splat %i1 on one
        %b = fill %a, %i2 on other
        %c = fill %a, %i3 on other
        %x = read %b on one
        %y = read %c on one""",
        "%x, %y",
    )
    assert results(optimized(text, ["form-streams", "materialize-cow"])) == [2, 3]


def test_unreachable_code_may_use_a_value_before_its_definition():
    text = main("cf.br ^end\n^dead:\n%b = fill %a, %i2\n%a = splat %i1\ncf.br ^end\n^end:", "")
    assert regions(formed(text)) == []
