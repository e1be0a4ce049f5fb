"""No access to memory moves past an op that may wait for other threads."""

import pytest

from tests.loops.running import depths, hoisted
from tests.support import ROOT

KERNEL = """
func.func private @meet() {{
  "gpu.barrier"() : () -> ()
  return
}}
func.func @main(%given: memref<4xf32{space}> {{llvm.noalias}}, %count: memref<i32>, %id: index, %n: i32) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %own = memref.alloc() : memref<4xf32{space}>
  {enter}
  scf.for %i = %c0 to %c8 step %c1 {{
    %old = memref.load {buffer}[%id] : memref<4xf32{space}>
    %new = arith.addf %old, %old : f32
    memref.store %new, {buffer}[%id] : memref<4xf32{space}>
    {line}
  }}
  {leave}
  return
}}"""


def stays(line, buffer="%own", space="", parallel=False):
    enter, leave = ("scf.forall (%thread) in (4) {", "}") if parallel else ("", "")
    text = KERNEL.format(line=line, buffer=buffer, space=space, enter=enter, leave=leave)
    module = hoisted(text)
    return depths(module, "memref.load") == depths(module, "memref.store") == [1 + parallel]


def test_store_stays_before_the_barrier():
    module = hoisted(ROOT / "tests" / "contracts" / "cases" / "store_across_gpu_barrier.mlir")
    assert depths(module, "memref.store") == depths(module, "memref.load") == [1, 1]


@pytest.mark.parametrize("buffer", ["%own", "%given"])
@pytest.mark.parametrize(
    "line",
    [
        '"gpu.barrier"() : () -> ()',
        '"some.named_barrier"(%n) : (i32) -> ()',
        "func.call @meet() : () -> ()",
        "%seen = memref.atomic_rmw addi %n, %count[] : (i32, memref<i32>) -> i32",
    ],
)
def test_accesses_stay_with_an_op_that_synchronises(line, buffer):
    assert stays(line, buffer)


@pytest.mark.parametrize(
    ("where", "expected"), [({"space": ", 3"}, True), ({"parallel": True}, True), ({}, False)]
)
def test_unknown_op_may_wait_for_threads_that_share_the_buffer(where, expected):
    assert stays('"some.rendezvous"(%n) : (i32) -> ()', **where) == expected


def test_shared_memory_is_carried_through_a_loop_without_such_an_op():
    assert not stays("", space=", 3")
