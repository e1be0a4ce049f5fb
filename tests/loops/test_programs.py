"""The cases, and the small programs that say where each op is to end up."""

import pytest

from tests.loops.running import behaviour, depths, fates, hoisted, results
from tests.loops.shorthand import INPUTS, PROGRAMS
from tests.support import BOTH_ENGINES, CASES, header, parse, printed

LOOP_CASES = sorted((CASES / "loops").glob("*.mlir"))


@pytest.mark.sampled(4)
@pytest.mark.parametrize("engine", BOTH_ENGINES)
@pytest.mark.parametrize("path", LOOP_CASES, ids=lambda path: path.stem)
def test_each_case_gives_its_result(path, engine):
    assert results(hoisted(path, engine=engine)) == header(path, "RESULT")


def test_the_load_from_a_distinct_buffer_leaves_its_loop():
    path = CASES / "loops" / "invariant_load_distinct_buffers.mlir"
    assert depths(parse(path), "memref.load") == [1, 0]
    module = hoisted(path)
    assert depths(module, "memref.load") == [0, 0]
    assert depths(module, "arith.muli") == [0, 1]
    assert "scf.if" not in printed(module)


def test_masked_pair_and_scratch_buffers_leave_their_loops():
    module = hoisted(CASES / "loops" / "masked_transfer_pair.mlir")
    assert depths(module, "vector.transfer_read") == depths(module, "vector.transfer_write") == [0]
    module = hoisted(CASES / "loops" / "scratch_allocated_in_loop.mlir")
    assert depths(module, "memref.alloc") == depths(module, "memref.dealloc") == [0, 0]


def test_load_passes_any_number_of_loops_that_may_not_run():
    bounds = ", ".join(f"%n{k}: index" for k in range(10))
    loops = "".join(f"scf.for %i{k} = %c0 to %n{k} step %c1 {{\n" for k in range(10))
    module = hoisted(f"""func.func @main(%m: memref<?xi32>, {bounds}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %out = memref.alloca() : memref<9xi32>
      {loops} %v = memref.load %m[%c0] : memref<?xi32>
      memref.store %v, %out[%i9] : memref<9xi32>
      {"}" * 10}
      return
    }}""")
    assert depths(module, "memref.load") == [0]


def test_the_store_of_a_loop_that_may_not_run_leaves_under_a_guard():
    module = hoisted(CASES / "loops" / "zero_trip_store.mlir")
    guard = next(op for op in module.root.walk() if op.name == "affine.if")
    assert [op.name for op in guard.body] == ["affine.store", "affine.for", "affine.yield"]


@pytest.mark.sampled(6)
@pytest.mark.parametrize("name", PROGRAMS)
def test_ops_end_up_where_they_are_marked(name):
    program = PROGRAMS[name]
    module = parse(program.text)
    expected = program.runs and behaviour(module, INPUTS)
    assert program.marks
    assert fates(module, program) == program.marks
    printed(module)
    if program.runs:
        # Only the programs about a failing check may stop.
        assert isinstance(expected, list) or "check" in name
        assert behaviour(module, INPUTS) == expected
