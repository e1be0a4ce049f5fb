"""What callers and callees outside the module see of a bufferized function."""

import re

import numpy as np
import pytest

import lastuse
from tests.support import optimized, printed

UPDATE = """
func.func @main(%a: tensor<4xi32> ATTRIBUTES, %v: i32) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %b = tensor.insert %v into %a[%c0] : tensor<4xi32>
  return %b : tensor<4xi32>
}"""


def bufferized(text):
    return printed(optimized(text, ["bufferize"]))


def ops(text):
    return re.findall(r"\b(?:memref\.(?:alloc|copy|dealloc)|call|bufferization\.to_\w+)\b", text)


@pytest.mark.parametrize(
    ("attributes", "donate", "copies"),
    [("", (), 1), ("", (0,), 0), ("{bufferization.writable = true}", (), 0)],
)
def test_argument_is_overwritten_only_if_donated(tmp_path, attributes, donate, copies):
    path = tmp_path / "update.mlir"
    path.write_text(UPDATE.replace("ATTRIBUTES", attributes))
    outcome = lastuse.run(path, inputs=[np.arange(4, dtype=np.int32), 9], donate=donate)
    assert outcome.results[0].tolist() == [9, 1, 2, 3]
    assert (outcome.copies, outcome.allocations, outcome.inputs_intact) == (copies, copies, True)


def test_public_function_keeps_its_results_and_has_identity_layouts():
    text = bufferized(UPDATE.replace("ATTRIBUTES", "{bufferization.writable = true}"))
    assert re.search(r"@main\(%a: memref<4xi32> .*, %v: i32\) -> memref<4xi32> ", text)


def test_private_function_gives_no_result_that_is_its_argument():
    text = bufferized(UPDATE.replace("ATTRIBUTES", "").replace("@main", "private @poke"))
    assert "@poke(%a: memref<4xi32>, %v: i32) {" in text


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('{bufferization.access = "read"}', ["call", "memref.dealloc"]),
        ("", ["memref.alloc", "memref.copy", "call", "memref.dealloc", "memref.dealloc"]),
    ],
)
def test_declared_function_may_overwrite_and_gives_a_buffer_to_free(attributes, expected):
    text = f"""
    func.func private @outside(tensor<4xi32> {attributes}) -> tensor<4xi32>
    func.func @main(%a: tensor<4xi32>) {{
      %b = call @outside(%a) : (tensor<4xi32>) -> tensor<4xi32>
      return
    }}"""
    assert ops(bufferized(text)) == expected


def test_unknown_op_gets_tensors_and_its_results_are_never_overwritten():
    text = """
    func.func @main(%v: i32, %i: index) -> tensor<4xi32> {
      %a = tensor.splat %v : tensor<4xi32>
      %b = "some.op"(%a) : (tensor<4xi32>) -> tensor<4xi32>
      %c = tensor.insert %v into %b[%i] : tensor<4xi32>
      return %c : tensor<4xi32>
    }"""
    around = ["bufferization.to_tensor", "bufferization.to_buffer"]
    expected = ["memref.alloc", *around, "memref.alloc", "memref.copy", "memref.dealloc"]
    assert ops(bufferized(text)) == expected


def test_function_whose_address_is_taken_keeps_its_tensors():
    text = """
    func.func private @poke(%a: tensor<4xi32>, %v: i32, %i: index) -> tensor<4xi32> {
      %b = tensor.insert %v into %a[%i] : tensor<4xi32>
      return %b : tensor<4xi32>
    }
    func.func @main() -> ((tensor<4xi32>, i32, index) -> tensor<4xi32>) {
      %f = func.constant @poke : (tensor<4xi32>, i32, index) -> tensor<4xi32>
      return %f : (tensor<4xi32>, i32, index) -> tensor<4xi32>
    }"""
    expected = ["bufferization.to_buffer", "memref.alloc", "memref.copy", "bufferization.to_tensor"]
    assert ops(bufferized(text)) == [*expected, "memref.dealloc"]


def test_encoded_tensor_is_left_alone():
    text = """
    func.func @main(%a: tensor<4xi32, "packed">, %v: i32, %i: index) -> tensor<4xi32, "packed"> {
      %b = tensor.insert %v into %a[%i] : tensor<4xi32, "packed">
      return %b : tensor<4xi32, "packed">
    }"""
    assert "memref" not in bufferized(text)


def test_result_is_computed_in_the_memref_that_it_is_materialized_in():
    text = """
    func.func @main(%m: memref<4xi32>, %v: i32, %i: index) {
      %a = bufferization.to_tensor %m restrict writable : memref<4xi32> to tensor<4xi32>
      %b = tensor.insert %v into %a[%i] : tensor<4xi32>
      bufferization.materialize_in_destination %b in writable %m : (tensor<4xi32>, memref<4xi32>) -> ()
      return
    }"""
    output = bufferized(text)
    assert ops(output) == []
    assert "memref.store %v, %m[%i]" in output


@pytest.mark.parametrize(("result", "frees"), [("()", 1), ("memref<4xi32>", 0)])
def test_buffer_of_a_tensor_is_freed_unless_a_declared_function_may_give_it_back(result, frees):
    text = f"""
    func.func private @outside(memref<4xi32>) -> {result}
    func.func @main(%v: i32) {{
      %a = tensor.splat %v : tensor<4xi32>
      %m = bufferization.to_buffer %a : tensor<4xi32> to memref<4xi32>
      func.call @outside(%m) : (memref<4xi32>) -> {result}
      return
    }}"""
    assert ops(bufferized(text)) == ["memref.alloc", "call", *["memref.dealloc"] * frees]


@pytest.mark.parametrize(("stored", "copies"), [("%other", 0), ("%m", 1)])
def test_tensor_of_a_new_memref_is_copied_only_if_that_one_changes(stored, copies):
    text = f"""
    func.func @main(%other: memref<4xi32>, %v: i32, %i: index) -> i32 {{
      %m = memref.alloc() : memref<4xi32>
      linalg.fill ins(%v : i32) outs(%m : memref<4xi32>)
      %a = bufferization.to_tensor %m : memref<4xi32> to tensor<4xi32>
      memref.store %v, {stored}[%i] : memref<4xi32>
      %x = tensor.extract %a[%i] : tensor<4xi32>
      return %x : i32
    }}"""
    assert ops(bufferized(text)).count("memref.copy") == copies
