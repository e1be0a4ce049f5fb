"""What `lastuse explain` prints, and in which order."""

import json

import pytest

import lastuse
from tests.api.conftest import SELECT, UPDATE
from tests.generators.stream_shorthand import expand
from tests.support import CASES, ROOT

#: The small copy is in a loop of 100 iterations, and so costs more than the large one.
THREE_COPIES = """\
func.func @main(%large: tensor<64xf32>, %small: tensor<4xf32>, %tiny: tensor<2xf32>, %x: f32) -> (f32, tensor<2xf32>, tensor<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %t = tensor.insert %x into %tiny[%c0] : tensor<2xf32>
  %l = tensor.insert %x into %large[%c0] : tensor<64xf32>
  %r = scf.for %i = %c0 to %c100 step %c1 iter_args(%sum = %x) -> f32 {
    %s = tensor.insert %sum into %small[%c0] : tensor<4xf32>
    %y = tensor.extract %s[%i] : tensor<4xf32>
    scf.yield %y : f32
  }
  return %r, %t, %l : f32, tensor<2xf32>, tensor<64xf32>
}
"""


def explain(text, **options):
    return lastuse.explain(text.encode(), engine="clingo", **options)


def test_the_later_use_is_named_and_fails_the_build(cli):
    status, out, _ = cli("explain", SELECT, "--fail-on-copy")
    lines = SELECT.read_text().splitlines()
    assert status == 1 and "%marked = stream.async.fill %new, %a[" in lines[29]
    assert out.startswith(
        f"copy of %picked: 16 bytes, loop depth 0 [later_use]\n  --> {SELECT}:27:13, in @main\n"
    )
    assert "%picked may be the same storage as %a; %a is used again on line 30" in out
    assert out.endswith("1 copy left: 16 bytes\n")
    assert cli("explain", SELECT).status == 0


def test_no_copy_passes_the_build(cli):
    done = cli("explain", CASES / "stream" / "last_use_on_each_branch.mlir", "--fail-on-copy")
    assert done == (0, "no copy left\n", "")


@pytest.mark.parametrize("indent", ["  ", "\t", " " * 300])
def test_carets_stand_under_the_names(indent):
    rows = str(explain(SELECT.read_text().replace("\n  ", f"\n{indent}"))).splitlines()
    for marks, name in [("^^^^^^^ %picked is", "%picked["), ("-- the old contents", "%a[")]:
        [at] = [at for at, row in enumerate(rows) if marks in row]
        assert rows[at - 1][rows[at].index(marks) :].startswith(name)
    assert max(map(len, rows)) < 200


def test_the_costliest_come_first():
    found = [(copy.value, copy.bytes, copy.loop_depth) for copy in explain(THREE_COPIES)]
    assert found == [("%small", 16, 1), ("%large", 256, 0), ("%tiny", 8, 0)]


@pytest.mark.parametrize(("size", "status"), [("256", 1), ("257", 0), ("1K", 0)])
def test_the_threshold(size, status, cli, file):
    assert (
        cli("explain", file(THREE_COPIES), "--fail-on-copy", "--min-bytes", size).status == status
    )


def test_a_dynamic_size_is_above_any_threshold():
    [copy] = explain(UPDATE.replace("4x", "?x"), min_bytes=1 << 40)
    assert copy.bytes is None


def test_json_and_the_table_hold_the_same(cli):
    [copy] = json.loads(cli("explain", SELECT, "--json").out)
    assert (copy["line"], copy["bytes"], copy["cause"]) == (27, 16, "later_use")
    trail = [(mark["role"], mark["value"], mark["line"]) for mark in copy["trail"]]
    assert trail == [("write", "%picked", 27), ("passes", "%a", 26), ("later_use", "%a", 30)]
    [row] = lastuse.explain(SELECT).table().to_dict("records")
    assert row.items() <= copy.items()


def test_the_cause_is_followed_through_a_view_a_loop_and_a_call():
    program = """\
func @step %p -> 1 {
  %q = write %p
  return %q
}
%k = constant
%w = subview %k 0:16
%r = for %it = %w {
  %n = call @step %it
  yield %n
}
see %r
"""
    [copy] = explain(expand(program))
    assert [(mark.role, mark.value) for mark in copy.trail] == [
        ("edge", "%w"),
        ("later_write", "%p"),
        ("view", "%k"),
        ("constant", "%k"),
    ]


def test_names_and_lines_are_those_of_the_file_after_several_passes():
    passes = "cleanup,materialize-cow,elide-copies,materialize-cow,elide-copies,cleanup"
    assert list(lastuse.explain(SELECT, passes=passes)) == list(lastuse.explain(SELECT))


def test_copies_that_no_pass_has_removed_say_so():
    path = CASES / "stream" / "last_use_on_each_branch.mlir"
    assert {copy.cause for copy in lastuse.explain(path, passes="materialize-cow")} == {
        "not_elided"
    }
    assert "tensors" in explain(UPDATE, passes="cleanup").notes[0]


def test_a_memref_copy_is_the_programs_own():
    program = """func.func @f(%a: memref<4xf32>) -> memref<4xf32> {
      %b = memref.alloc() : memref<4xf32>
      memref.copy %a, %b : memref<4xf32> to memref<4xf32>
      return %b : memref<4xf32>
    }"""
    assert [(copy.cause, copy.line, copy.bytes) for copy in explain(program)] == [
        ("explicit", 3, 16)
    ]


def test_the_place_in_the_model_is_given():
    located = UPDATE.replace("[%c0] : tensor<4xf32>", "[%c0] : tensor<4xf32> loc(#at)")
    found = explain(f'{located}#at = loc("cache"("model.py":12:8))\n')
    assert (found[0].line, found[0].origin) == (3, "model.py:12:8")
    assert "= model: model.py:12:8" in str(found)


def test_each_case_of_a_split_file_has_its_own_lines(cli, file):
    path = file(f"{UPDATE}// -----\nnonsense\n// -----\n{UPDATE}")
    status, out, err = cli("explain", path, "--split-input-file", "--json")
    assert status == 2 and err.startswith(f"{path}:7:1: ")
    assert [copy["line"] for copy in json.loads(out)] == [3, 11]


def test_no_text_of_the_file_steers_the_terminal(cli, file):
    program = UPDATE.replace("@update", '@"a\\1B[2Jb"').replace(
        "%t[%c0] :", "%t[%c0] // \x1b[2J\n :"
    )
    out = cli("explain", file(program)).out
    assert "\x1b" not in out and "[2J" in out


def test_a_line_without_an_op_is_an_error(cli):
    assert cli("explain", SELECT, "--line", 1) == (
        2,
        "",
        f"{SELECT}:1: there is no op on this line\n",
    )


def test_a_copy_into_an_output_is_listed_until_the_remedy_is_applied():
    text = (CASES / "tensor" / "result_into_output_buffer.mlir").read_text()
    [copy] = explain(text.replace("restrict writable", "writable"))
    assert (copy.cause, copy.value, copy.bytes) == ("output_buffer", "%r", 16)
    assert "`restrict writable`" in copy.remedy and not explain(text)


def test_a_store_that_a_loop_carries_is_not_called_invariant():
    text = """func.func @main(%sum: memref<f32>, %x: f32) {
      affine.for %i = 0 to 4 {
        %old = affine.load %sum[] : memref<f32>
        %new = arith.addf %old, %x : f32
        affine.store %new, %sum[] : memref<f32>
      }
      return
    }"""
    [store] = explain(text, line=5)
    assert (store.kind, store.cause) == ("hoisted", "carried") and "same" not in store.reason


def test_ir_whose_copies_no_pass_decides_fails_the_gate(cli):
    path = ROOT / "tests" / "compile" / "cases" / "torch" / "cache_returned.mlir"
    done = cli("explain", path, "--split-input-file", "--fail-on-copy")
    assert done.status == 1 and done.out.endswith("cannot tell what is copied\n")
