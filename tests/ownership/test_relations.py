"""The public relations of ownership, on programs as they are given."""

import pytest

from tests.generators.stream_shorthand import expand
from tests.support import BOTH_ENGINES, count_ops, optimized, parse, printed, solver


def rows(program, relation, **options):
    """Values by name, and ops by the last word of theirs. The shorthand's own values are left out."""

    def shown(cell):
        return cell if isinstance(cell, str) else cell.name.rpartition(".")[2]

    found = solver(**options).solve(parse(expand(program)), [relation]).rows(relation)
    lines = (" ".join(map(shown, row)) for row in found)
    return sorted(line for line in lines if "%_" not in line and "%data" not in line)


BRANCH_AND_LOOP = """
%a = new
%bias = new
%r = if {
  %b = write %a
  yield %b
} else {
  yield %a
}
%s = for %x = %r {
  %y = add %bias to %x
  yield %y
}
see %s"""

CALLS = """
func @moved %p -> 1 {
  %q = write %p
  return %q
}
func @forwarded %f -> 1 {
  %g = call @moved %f
  return %g
}
func @kept %k {
  see %k
  return
}
%a = new
call @kept %a
%b = call @forwarded %a
see %b"""

CLONES = """
%a = new
%first = clone %a
%b = write %first
%second = clone %a
%c = fill %second 0:4
see %b
see %c"""


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_a_last_user_on_each_branch_and_the_loop_for_an_outer_value(engine):
    assert rows(BRANCH_AND_LOOP, "last_user", engine=engine) == [
        "%a dispatch",
        "%a yield",
        "%b yield",
        "%bias for",
        "%r for",
        "%s transfer",
        "%x dispatch",
        "%y yield",
    ]


def test_a_value_that_a_back_edge_needs_has_no_last_user_in_the_loop():
    program = "%a = new\ngoto ^head\n^head:\nsee %a\ngoto ^head or ^end\n^end:\n%b = write %a"
    assert rows(program, "last_user") == ["%a dispatch"]


def test_by_value_unless_the_caller_keeps_a_name():
    assert rows(CALLS, "by_value_argument") == ["%f", "%p"]
    assert rows(CALLS + "\nsee %a", "by_value_argument") == []


def test_by_value_through_recursion():
    program = "func @f %p {\n  if {\n    call @f %p\n  }\n  return\n}\n%a = new\ncall @f %a"
    assert rows(program, "by_value_argument") == ["%p"]
    assert rows(program.replace("  return", "  see %p\n  return"), "by_value_argument") == []


def test_mutated_also_through_a_call():
    assert rows(CALLS, "mutated_argument") == ["%f", "%p"]


def test_in_place_is_each_write_that_needs_no_copy():
    assert rows(BRANCH_AND_LOOP, "in_place") == ["dispatch %a", "dispatch %x"]
    assert rows(BRANCH_AND_LOOP + "\nsee %a", "in_place") == ["dispatch %x"]
    assert rows(BRANCH_AND_LOOP, "in_place", variant="no-inplace") == []


@pytest.mark.parametrize("variant", ["default", "original"])
def test_of_two_clones_the_last_can_go(variant):
    solution = solver(variant).solve(parse(expand(CLONES)), ["elidable_copy", "kept_copy"])
    assert [op.result.name for op in solution.members("elidable_copy")] == ["%second"]
    assert [op.result.name for op in solution.members("kept_copy")] == ["%first"]


def test_a_kept_copy_names_its_cause_and_the_op_to_blame():
    assert rows(CLONES, "kept_copy") == ["clone %a later_use fill"]
    assert rows("%a = new\nfor {\n%b = write %a\n}", "kept_copy") == ["dispatch %a loop for"]


@pytest.mark.parametrize(
    ("program", "clones"),
    [
        ("%a = new\n%b = write %a", 0),
        ("%a = new\nsee %a\n%b = write %a", 1),
        ("%a = constant\n%b = write %a", 1),
        ("%a = load @g\n%b = write %a", 1),
        ("%a = new\nfor {\n%b = write %a\n}", 1),
        ("%a = new\ngoto ^next %a\n^next %x:\n%b = write %x", 1),
    ],
)
def test_materialize_spares_only_new_storage_with_one_use(program, clones):
    module = optimized(expand(program), ["materialize-cow"])
    assert count_ops(module, "stream.async.clone") == clones


def test_a_clone_has_the_size_and_device_of_its_write():
    text = """
      util.func public @main(%given: !stream.resource<*>, %size: index, %word: i32) -> !stream.resource<*> {
        %c0 = arith.constant 0 : index
        %new = stream.async.fill on(#hal.device.promise<@gpu>) %word, %given[%c0 to %size for %size] : i32 -> %given as !stream.resource<*>{%size}
        util.return %new : !stream.resource<*>
      }"""
    clone = "stream.async.clone on(#hal.device.promise<@gpu>) %given : !stream.resource<*>{%size}"
    assert clone in printed(optimized(text, ["materialize-cow"]))
