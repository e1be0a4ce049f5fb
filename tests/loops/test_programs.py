"""The cases, and the small programs that say where each op is to end up."""

import pytest

from tests.loops.running import behaviour, depths, fates, hoisted, results
from tests.loops.shorthand import INPUTS, PROGRAMS
from tests.support import BOTH_ENGINES, CASES, header, parse, printed

LOOP_CASES = sorted((CASES / "loops").glob("*.mlir"))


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


def test_the_store_of_a_loop_that_may_not_run_leaves_under_a_guard():
    module = hoisted(CASES / "loops" / "zero_trip_store.mlir")
    guard = next(op for op in module.root.walk() if op.name == "affine.if")
    assert [op.name for op in guard.body] == ["affine.store", "affine.for", "affine.yield"]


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
