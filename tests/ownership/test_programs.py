"""Each named program gives the reference result on all its paths, with just the stated copies."""

import pytest

from tests.generators.stream_shorthand import expand
from tests.ownership.harness import PROGRAMS, executed_copies, kept_causes
from tests.support import optimized, printed


@pytest.mark.sampled(6)
@pytest.mark.parametrize("name", PROGRAMS)
def test_right_with_just_the_stated_copies(name):
    program = PROGRAMS[name]
    module = optimized(program.text)
    if program.runs:
        executed_copies(program.text, module)
    assert kept_causes(module) == program.causes


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("input_is_copied_once_before_the_loop", {1}),
        ("outer_buffer_is_copied_in_each_iteration", {0, 1, 2, 3}),
        ("only_the_shared_branch_copies", {0, 1}),
        ("only_the_shared_successor_copies", {0, 1}),
        ("one_of_two_callers_keeps_its_argument", {1}),
        ("carried_buffer_needs_no_copy", {0}),
        ("load_write_store", {0}),
    ],
)
def test_copies_run_only_on_the_paths_that_need_them(name, counts):
    text = PROGRAMS[name].text
    assert set(executed_copies(text, optimized(text))) == counts


def test_a_donated_argument_is_overwritten_in_place():
    text = PROGRAMS["input_is_copied_once_before_the_loop"].text
    module = optimized(text, donate=(1,))
    assert set(executed_copies(text, module, donate=(1,))) == {0}


def test_a_private_entry_borrows_its_arguments():
    text = PROGRAMS["input_is_borrowed"].text.replace("public @main", "private @main")
    assert executed_copies(text, optimized(text)) == [1]


def test_unreachable_copies_of_each_other_stay():
    text = expand("goto ^end\n^dead:\n%a = clone %b\n%b = clone %a\nsee %a\ngoto ^end\n^end:")
    assert printed(optimized(text)).count("stream.async.clone") == 2


@pytest.mark.parametrize(
    "read",
    [
        "read await(%ready) %key[%at] -> %a[%c0 to %c4 for %c4] : SIZED",
        "gather await(%ready) { %key[%at] -> %a[%c0 to %c4 for %c4] : SIZED } : TYPE",
    ],
    ids=["read", "gather"],
)
@pytest.mark.parametrize(("returned", "clones"), [("%a", 1), ("%new", 0)])
def test_reading_a_parameter_overwrites_its_target(read, returned, clones):
    text = f"""
    util.func public @main(%ready: !stream.timepoint, %key: !util.buffer, %at: i64) -> TYPE {{
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %one = arith.constant 1 : i32
      %first = stream.async.splat %one : i32 -> SIZED
      %a = stream.async.dispatch @k::@k(%first[%c0 to %c4 for %c4]) : (SIZED) -> SIZED
      %b, %done = stream.async.parameter.{read} => !stream.timepoint
      %new = stream.timepoint.await %done => %b : SIZED
      util.return {returned} : TYPE
    }}
    stream.executable private @k {{ stream.executable.export public @k }}"""
    text = text.replace("SIZED", "TYPE{%c4}").replace("TYPE", "!stream.resource<*>")
    output = printed(optimized(text))
    assert output.count("stream.async.clone") == output.count("await %ready => %a") == clones
