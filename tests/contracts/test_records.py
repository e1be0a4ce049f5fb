"""A record is all that the passes need of an op, and the manual lists those that there are."""

from lastuse.ir import ops
from lastuse.ir.ops.record import Record
from tests.contracts.op_table import page
from tests.loops.running import depths
from tests.support import ROOT, count_ops, optimized

PROGRAM = """!t = tensor<4xi32>
func.func @main(%x: !t, %y: !t, %v: i32) -> !t {
  %r = affine.for %i = 0 to 3 iter_args(%a = %x) -> !t {
    %p = "new.total"(%y) : (!t) -> i32
    %q = "new.total"(%y) : (!t) -> i32
    %b = "new.bump"(%p, %a, %q) : (i32, !t, i32) -> !t
    affine.yield %b : !t
  }
  return %r : !t
}"""


def test_one_record_lets_an_op_be_merged_hoisted_and_written_in_place(monkeypatch):
    assert depths(optimized(PROGRAM), "new.total") == [1, 1]
    monkeypatch.setitem(ops.BUILT_IN, "new.total", Record(on_memrefs=True))
    monkeypatch.setitem(ops.BUILT_IN, "new.bump", Record(traps=True, writes=(1,), on_memrefs=True))
    module = optimized(PROGRAM)
    assert depths(module, "new.total") == depths(module, "memref.copy") == [0]
    assert count_ops(module, "bufferization.to_tensor") == 0


def test_the_table_of_ops_is_current():
    advice = "run: python -m tests.contracts.op_table > docs/op_table.md"
    assert (ROOT / "docs" / "op_table.md").read_text() == page(), advice
