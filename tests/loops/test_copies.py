"""After `bufferize`, a hoisted tensor program copies no more in an iteration than it did."""

import numpy as np
import pytest

from lastuse.backend.runner import run_module
from lastuse.rewrite.pipeline import run_passes
from tests.loops.running import depths, hoisted
from tests.support import MODELS, parse, solver

T, PART = "tensor<8xi32>", "tensor<2xi32>"


def update(offset, source, result):
    where = f"{source}[{offset}] [2] [1]"
    return f"""
      %old{offset} = tensor.extract_slice {where} : {T} to {PART}
      %new{offset} = tensor.insert %k into %old{offset}[%c1] : {PART}
      {result} = tensor.insert_slice %new{offset} into {where} : {PART} into {T}"""


def fill(number, result):
    return f"""{result}_blank = tensor.empty() : {T}
      {result} = linalg.fill ins({number} : i32) outs({result}_blank : {T}) -> {T}"""


#: Each makes %next of %s.
BODIES = {
    "one_slice": update(0, "%s", "%next"),
    "two_slices": update(0, "%s", "%half") + update(4, "%half", "%next"),
    "slice_beside_an_element": update(0, "%s", "%half")
    + f"\n%at = arith.constant 7 : index %next = tensor.insert %k into %half[%at] : {T}",
    "slice_beside_a_read": f"%at = arith.constant 7 : index %v = tensor.extract %s[%at] : {T}"
    + update(0, "%s", "%next").replace("insert %k", "insert %v"),
    "slice_is_rebuilt": f"""
      %old = tensor.extract_slice %s[2] [2] [1] : {T} to {PART}
      %v = tensor.extract %old[%c1] : {PART}
      %blank = tensor.empty() : {PART}
      %new = linalg.fill ins(%v : i32) outs(%blank : {PART}) -> {PART}
      %next = tensor.insert_slice %new into %s[2] [2] [1] : {PART} into {T}""",
    "slice_is_an_input": f"""
      %old = tensor.extract_slice %s[2] [2] [1] : {T} to {PART}
      %new = arith.addi %old, %old : {PART}
      %next = tensor.insert_slice %new into %s[2] [2] [1] : {PART} into {T}""",
    "slice_beside_a_moving_read": f"""
      %four = arith.constant 4 : index
      %at = arith.addi %j, %four : index
      %v = tensor.extract %s[%at] : {T}"""
    + update(0, "%s", "%next").replace("insert %k", "insert %v"),
    "slice_beside_a_slice_that_is_read": f"""
      %other = tensor.extract_slice %s[4] [4] [1] : {T} to tensor<4xi32>
      %v = tensor.extract %other[%j] : tensor<4xi32>"""
    + update(0, "%s", "%next").replace("insert %k", "insert %v"),
    "slice_beside_a_sum": f"""
      %at = arith.constant 7 : index
      %v = tensor.extract %s[%at] : {T}
      %w = arith.addi %v, %k : i32
      %half = tensor.insert %w into %s[%at] : {T}"""
    + update(0, "%half", "%next"),
    "slices_from_one_source": f"""
      %old = tensor.extract_slice %s[0] [2] [1] : {T} to {PART}
      %unused = tensor.extract_slice %s[4] [2] [1] : {T} to {PART}
      %one = linalg.fill ins(%k : i32) outs(%old : {PART}) -> {PART}
      %two = linalg.fill ins(%x : i32) outs(%old : {PART}) -> {PART}
      %half = tensor.insert_slice %one into %s[0] [2] [1] : {PART} into {T}
      %next = tensor.insert_slice %two into %half[4] [2] [1] : {PART} into {T}""",
    "vector": f"""
      %old = vector.transfer_read %s[%c1], %x : {T}, vector<2xi32>
      %new = arith.addi %old, %old : vector<2xi32>
      %next = vector.transfer_write %new, %s[%c1] : vector<2xi32>, {T}""",
    "invariant_accumulator": f"""{fill("%x", "%f")}
      %changed = tensor.insert %k into %f[%c1] : {T}
      %next = linalg.copy ins(%changed : {T}) outs(%s : {T}) -> {T}""",
    "invariant_yield": fill("%x", "%next"),
    "invariant_input": f"""{fill("%x", "%f")}
      %next = linalg.copy ins(%f : {T}) outs(%s : {T}) -> {T}""",
}


def nest(body):
    """The inner loop runs %n times. The outer one needs the whole tensor, and runs %m times."""
    return f"""func.func @main(%m: index, %n: index, %x: i32) -> {T} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {fill("%x", "%start")}
      %r = scf.for %i = %c0 to %m step %c1 iter_args(%whole = %start) -> {T} {{
        %inner = scf.for %j = %c0 to %n step %c1 iter_args(%s = %whole) -> {T} {{
          %k = arith.index_cast %j : index to i32
          {body}
          scf.yield %next : {T}
        }}
        %marked = tensor.insert %x into %inner[%i] : {T}
        scf.yield %marked : {T}
      }}
      return %r : {T}
    }}"""


def bufferized(source, *passes):
    module = parse(source)
    run_passes(module, solver(), [*passes, "bufferize"])
    return module


def run(module, inputs):
    return run_module(module, "main", inputs, overwrite_resources=False)


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.sampled(4)
def test_no_iteration_gains_a_copy(name):
    plain, moved = bufferized(nest(BODIES[name])), bufferized(nest(BODIES[name]), "hoist")
    for trips in ((3, 4), (3, 0)):
        before, after = (run(each, [*map(np.int64, trips), np.int32(5)]) for each in (plain, moved))
        np.testing.assert_array_equal(after.results, before.results)
        assert after.copies <= before.copies


@pytest.mark.parametrize(
    "name", ["one_slice", "two_slices", "slice_is_an_input", "slice_beside_a_sum"]
)
def test_the_slices_do_leave_the_inner_loop(name):
    assert set(depths(hoisted(nest(BODIES[name])), "tensor.insert_slice")) == {1}


@pytest.mark.sampled(8)
@pytest.mark.parametrize("folder", MODELS, ids=lambda folder: folder.name)
def test_a_model_stays_right_and_copies_no_more(folder):
    given, expected = (np.load(folder / f"{name}.npz") for name in ("inputs", "expected"))
    inputs = [given[f"arg{k}"] for k in range(len(given))]
    before = run(bufferized(folder / "tensor.mlir"), inputs)
    after = run(bufferized(folder / "tensor.mlir", "hoist"), inputs)
    assert len(after.results) == len(expected)
    for k, result in enumerate(after.results):
        np.testing.assert_allclose(result, expected[f"result{k}"], rtol=1e-4, atol=1e-4)
    assert after.copies <= before.copies
    assert after.copied_bytes <= before.copied_bytes
