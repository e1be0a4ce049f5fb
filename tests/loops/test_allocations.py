"""A steady loop allocates nothing, and each allocation that stays has its cause."""

import numpy as np
import pytest

import lastuse
from lastuse.rewrite.pipeline import run_certified
from tests.bufferize.native import run_natively
from tests.loops.shorthand import PROGRAMS
from tests.support import needs_mlir, parse, solver

#: Each step reads all of the old value, so it cannot overwrite it. The first is the caller's.
POWERS = """func.func @main(%x: T, %w: T, %steps: index) -> T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %all = scf.for %i = %c0 to %steps step %c1 iter_args(%outer = %x) -> T {
    %some = scf.for %j = %c0 to %steps step %c1 iter_args(%old = %outer) -> T {
      %blank = tensor.empty() : T
      %zeros = linalg.fill ins(%zero : i32) outs(%blank : T) -> T
      %new = linalg.matmul ins(%old, %w : T, T) outs(%zeros : T) -> T
      scf.yield %new : T
    }
    scf.yield %some : T
  }
  return %all : T
}""".replace("T", "tensor<2x2xi32>")
X, W = np.array([[1, 2], [3, 4]], np.int32), np.array([[1, 1], [1, 0]], np.int32)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("steps", [0, 1, 2, 5])
def test_a_carried_tensor_takes_turns_in_two_buffers(steps):
    outcome = lastuse.run(lastuse.optimize(POWERS.encode()).encode(), inputs=[X, W, steps])
    np.testing.assert_array_equal(outcome.results[0], X @ np.linalg.matrix_power(W, steps**2))
    # The third is for the result, since a loop that does not run gives the caller's own buffer.
    assert outcome.allocations <= 3
    assert outcome.inputs_intact


@needs_mlir
def test_mlir_runner_agrees_on_swapped_buffers():
    fixed = POWERS.replace(", %steps: index) -> tensor<2x2xi32> {", ") -> tensor<2x2xi32> {")
    fixed = fixed.replace("  %c0 =", "  %steps = arith.constant 3 : index\n  %c0 =")
    result, *given = run_natively(lastuse.optimize(fixed.encode()), [X, W])
    np.testing.assert_array_equal(result, (X @ np.linalg.matrix_power(W, 9)).ravel())
    np.testing.assert_array_equal(given, [X.ravel(), W.ravel()])


def named(text, relation):
    rows = solver().solve(parse(text), [relation]).rows(relation)
    return [tuple(getattr(each, "name", each) for each in row) for row in rows]


def test_tables_show_what_is_lifted_and_swapped():
    assert named(PROGRAMS["scratch_buffer"].text, "lifted_allocation") == [("%new", "scf.for")]
    text = PROGRAMS["first_buffer_is_borrowed"].text
    assert named(text, "swapped_buffer") == [("%new", "%p", "scf.for")]
    assert named(text, "kept_allocation") == named(text, "hoist_obstacle") == []


SCRATCH = "%new = memref.alloc(%size) : memref<?xi32>  memref.dealloc %new : memref<?xi32>"
KEPT = {
    ("unordered", "scf.forall"): f"scf.forall (%i) in (2) {{ {SCRATCH} }}",
    ("conditional", "scf.if"): f"FOR {{ scf.if %test {{ {SCRATCH} }} }}",
    ("size_stays", "scf.for"): f"FOR {{ {SCRATCH.replace('%size', '%i')} }}",
    ("outlives_iteration", "memref.alloc"): "FOR { %new = memref.alloc() : memref<4xi32> }",
    ("may_not_run", "scf.while"): f"""scf.while : () -> () {{
        vector.print %size : index  scf.condition(%test) }} do {{ {SCRATCH} scf.yield }}""",
    ("after_exit", "cf.assert"): f'FOR {{ cf.assert %test, "" {SCRATCH} }}',
}


@pytest.mark.parametrize("reason", KEPT, ids=lambda reason: reason[0])
def test_an_allocation_that_stays_has_its_cause(reason):
    body = KEPT[reason].replace("FOR", "scf.for %i = %size to %end step %size")
    text = f"func.func @main(%size: index, %end: index, %test: i1) {{ {body} return }}"
    assert [row[2:] for row in named(text, "kept_allocation")] == [reason]


@pytest.mark.parametrize("name", [name for name in PROGRAMS if "buffer" in name or "size" in name])
@pytest.mark.sampled(4)
def test_the_checker_accepts_what_hoist_makes(name):
    verdict = run_certified(parse(PROGRAMS[name].text), solver(), ["hoist"])
    assert verdict is None or verdict.introduced


def test_the_checker_rejects_a_buffer_that_is_lifted_while_it_is_carried(tmp_path):
    (tmp_path / "rash.dl").write_text("""analysis.lifted_scratch(op, free, loop) :-
        loop_allocation(op, _, _), frees_memory(free, _), !loop_op(free, _, _, _), loop_spine(loop, _, 1).""")
    text = PROGRAMS["buffer_that_the_next_iteration_frees"].text
    with pytest.raises(lastuse.Rejected, match="use_after_free"):
        lastuse.optimize(text.encode(), passes="hoist", rules=[tmp_path / "rash.dl"])
