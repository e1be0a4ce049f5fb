"""Transposes that cost no pass. A view stands for one only while its source is unchanged."""

import numpy as np
import pytest

from tests.backend.running import results

TYPE = "memref<2x2xf32>"
PROGRAM = """func.func @main(%x: T) -> T {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %source = memref.alloc() : T
  %scratch = memref.alloc() : T
  %other = memref.alloc() : T
  %sum = memref.alloc() : T
  memref.copy %x, %source : T to T
  linalg.fill ins(%zero : f32) outs(%sum : T)
  linalg.transpose ins(%source : T) outs(%scratch : T) permutation = [1, 0]
  BETWEEN
  linalg.matmul ins(%scratch, %x : T, T) outs(%sum : T)
  memref.dealloc %scratch : T
  return %sum : T
}"""
CLEAR = "linalg.fill ins(%zero : f32) outs(%source : T)"
TRANSPOSE = "linalg.transpose ins(%{} : T) outs(%{} : T) permutation = [1, 0]\n".format
BETWEEN = {
    "nothing": "",
    "fill": CLEAR,
    "store": "memref.store %zero, %source[%c0, %c1] : T",
    "view": "%v = memref.cast %source : T to T\n" + CLEAR.replace("source", "v"),
    "loop": f"scf.for %i = %c0 to %c1 step %c1 {{ {CLEAR} }}",
    "free": "memref.dealloc %source : T",
    "back_into_the_source": TRANSPOSE("scratch", "source"),
    "chain": TRANSPOSE("scratch", "other") + TRANSPOSE("other", "scratch") + CLEAR,
}


@pytest.mark.parametrize("name", BETWEEN)
def test_the_reader_sees_what_was_transposed(name):
    text = PROGRAM.replace("BETWEEN", BETWEEN[name]).replace("T", TYPE)
    x = np.float32([[1, 2], [3, 4]])
    assert results(text, x) == [(x.T @ x).tolist()]


READ_ACROSS = """func.func @main(%a: tensor<2x4xf32>, %b: tensor<4x3xf32>, %c: tensor<2x3xf32>,
                                 %d: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %product = linalg.matmul ins(%a, %b : tensor<2x4xf32>, tensor<4x3xf32>)
                           outs(%c : tensor<2x3xf32>) -> tensor<2x3xf32>
  %result = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]
  } ins(%product : tensor<2x3xf32>) outs(%d : tensor<3x2xf32>) {
  ^bb0(%x: f32, %y: f32):
    %difference = arith.subf %x, %y : f32
    linalg.yield %difference : f32
  } -> tensor<3x2xf32>
  return %result : tensor<3x2xf32>
}"""


def test_a_product_that_is_made_in_its_readers_layout_has_the_same_elements():
    shapes = (2, 4), (4, 3), (2, 3), (3, 2)
    a, b, c, d = (np.arange(m * n, dtype=np.float32).reshape(m, n) ** 2 for m, n in shapes)
    assert results(READ_ACROSS, a, b, c, d) == [((a @ b + c).T - d).tolist()]
