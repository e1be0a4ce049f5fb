"""A remedy does what it says, and `--line` says why an op stays in its loop."""

import json

import pytest

import lastuse
from lastuse.explanations.passes import wording
from tests.api.conftest import UPDATE
from tests.generators.stream_shorthand import expand
from tests.support import ROOT

EITHER = """\
func.func @main(%c: i1, %a: tensor<4xf32>, %b: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %t = arith.select %c, %a, %b : tensor<4xf32>
  %r = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %r : tensor<4xf32>
}
"""
READ_LATER = """\
func.func private @look(tensor<4xf32> {bufferization.access = "read"})
func.func @main(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %r = tensor.insert %x into %t[%i] : tensor<4xf32>
  func.call @look(%t) : (tensor<4xf32>) -> ()
  return %r : tensor<4xf32>
}
"""
LOOP = """\
func.func @main(%from: memref<4xf32>, %to: memref<4xf32>, %k: f32) {
  affine.for %i = 0 to 4 {
    %square = arith.mulf %k, %k : f32
    %first = affine.load %from[0] : memref<4xf32>
    %scaled = arith.mulf %first, %square : f32
    %next = affine.load %from[%i] : memref<4xf32>
    %sum = arith.addf %scaled, %next : f32
    affine.store %sum, %to[%i] : memref<4xf32>
    "my.op"() : () -> ()
  }
  return
}
"""
DONATABLE = {
    "tensor": UPDATE,
    "two behind a select": EITHER,
    "a late read that can then move": READ_LATER.replace(
        "func.call @look(%t) : (tensor<4xf32>) -> ()",
        "%old = tensor.extract %t[%i] : tensor<4xf32>\n  vector.print %old : f32",
    ),
    "another entry": UPDATE + UPDATE.replace("@update", "@main"),
    "stream import": expand("%a = import %view0\n%b = write %a\nsee %b"),
    "model": (ROOT / "examples" / "models" / "kv_decoder" / "stream.mlir").read_text(),
}


def explain(text, **options):
    return lastuse.explain(text.encode(), engine="clingo", **options)


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", DONATABLE)
def test_the_flags_of_a_remedy_remove_the_copy(name, cli, file):
    def copies(*flags):
        return json.loads(cli("explain", file(DONATABLE[name]), "--json", *flags).out)

    before = copies()
    copy = next(copy for copy in before if copy["remedy_flags"])
    assert copy["remedy"].startswith("donate argument") and "--donate" in copy["remedy_flags"]
    after = copies(*copy["remedy_flags"])
    assert len(after) < len(before)
    assert (copy["line"], copy["value"]) not in [(each["line"], each["value"]) for each in after]


def test_no_donation_is_offered_where_it_would_not_help():
    [copy] = explain(READ_LATER)
    assert (copy.cause, copy.remedy_flags) == ("later_use", ())
    assert [(mark.role, mark.line) for mark in copy.further][-1:] == [("borrowed_argument", 2)]
    assert "= also: %t belongs to the caller" in str(explain(READ_LATER))
    assert len(explain(READ_LATER, donate=[0])) == 1


def test_moving_the_use_removes_the_copy():
    lines = expand("%a = new\n%b = write %a\nsee %a\nsee %b")
    [copy] = explain(lines)
    assert copy.remedy.startswith("move the use on line")
    assert not explain(expand("%a = new\nsee %a\n%b = write %a\nsee %b"))


def test_a_use_that_cannot_move_is_not_told_to():
    both = UPDATE.replace("-> tensor<4xf32>", "-> (tensor<4xf32>, tensor<4xf32>)").replace(
        "return %r : ", "return %r, %t : tensor<4xf32>, "
    )
    [copy] = explain(both, donate=[0])
    assert copy.remedy == wording.DROP_THE_USE.format(line=4, value="%t")


def test_a_use_of_what_the_loop_gives_is_not_told_to_move():
    [copy] = lastuse.explain(ROOT / "examples" / "models" / "heat_stencil" / "tensor.mlir")
    assert copy.remedy == wording.DROP_THE_USE.format(line=106, value="%arg0")


def fate(text, line, **options):
    [finding] = explain(text, line=line, **options)
    return finding


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("line", "kind", "cause", "blamed"),
    [
        (3, "hoisted", "invariant", 2),
        (4, "not_hoisted", "memory_conflict", 8),
        (5, "not_hoisted", "varies", 8),
        (6, "not_hoisted", "varies", 2),
        (9, "not_hoisted", "not_modelled", 9),
        (11, "not_hoisted", "not_in_loop", 11),
    ],
)
def test_why_an_op_is_not_hoisted(line, kind, cause, blamed):
    text = LOOP if line == 9 else LOOP.replace('"my.op"() : () -> ()', "")
    finding = fate(text, line)
    assert (finding.kind, finding.cause, finding.trail[-1].line) == (kind, cause, blamed)


def test_distinct_arguments_are_offered_only_where_they_help():
    text = LOOP.replace('"my.op"() : () -> ()', "")
    assert fate(text, 4).remedy_flags == ("--distinct-arguments",)
    assert fate(text, 4, distinct_arguments=True).kind == "hoisted"
    assert fate(text.replace("%to[%i]", "%from[%i]"), 4).remedy_flags == ()


def test_an_op_that_could_leave_says_that_hoist_did_not_run():
    assert fate(LOOP, 3, passes="cleanup").cause == "hoist_not_run"
