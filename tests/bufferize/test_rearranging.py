"""Packing, gathering, scattering and IREE's own ops leave no tensor, and give what they gave."""

import pytest

from tests.bufferize.running import checked
from tests.support import optimized, printed

ADD = """{ ^bb0(%p: i32, %q: i32):
  %s = arith.addi %p, %q : i32
  iree_linalg_ext.yield %s : i32 }"""
#: The types of %x and of the donated %y, which the result has too, and what gives %r.
OPS = {
    "pack": (
        "4x6",
        "3x2x2x2",
        "linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 2] into %y : !x -> !y",
    ),
    "padded pack": (
        "5",
        "2x3",
        "linalg.pack %x padding_value(%v : i32) inner_dims_pos = [0] inner_tiles = [3] into %y : !x -> !y",
    ),
    "partial unpack": (
        "3x2x4",
        "7x3",
        "linalg.unpack %x outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4] into %y : !x -> !y",
    ),
    "gather": (
        "4x3x3",
        "1x2x1x3x1",
        "tensor.gather %x[%j] gather_dims([0, 2]) : (!x, tensor<1x2x2xindex>) -> !y",
    ),
    "reducing gather": (
        "3x4x5",
        "1x2x5",
        "tensor.gather %x[%i] gather_dims([0, 1]) : (!x, tensor<1x2x2xi32>) -> !y",
    ),
    "scatter": (
        "1x2x1x1x5",
        "3x4x5",
        "tensor.scatter %x into %y[%i] scatter_dims([0, 1]) unique : (!x, !y, tensor<1x2x2xi32>) -> !y",
    ),
    "reducing scatter": (
        "1x2x5",
        "3x5x4",
        "tensor.scatter %x into %y[%i] scatter_dims([0, 2]) unique : (!x, !y, tensor<1x2x2xi32>) -> !y",
    ),
    "iree scatter": (
        "1x2",
        "3x4",
        f"iree_linalg_ext.scatter dimension_map = [0, 1] unique_indices(true) ins(%x, %i : !x, tensor<1x2x2xi32>) outs(%y : !y) {ADD} -> !y",
    ),
    "iree gather": (
        "3x4",
        "1x2",
        "iree_linalg_ext.gather dimension_map = [0, 1] ins(%x, %i : !x, tensor<1x2x2xi32>) outs(%y : !y) -> !y",
    ),
    "iree sort": (
        "6",
        "6",
        """iree_linalg_ext.sort dimension(0) ins(%x : !x) outs(%y : !y) { ^bb0(%p: i32, %q: i32):
        %s = arith.cmpi slt, %p, %q : i32
        iree_linalg_ext.yield %s : i1 } -> !y""",
    ),
}


def program(name, keeps_old=False):
    source, target, line = OPS[name]
    types, values = ("!y, !y", "%r, %y") if keeps_old else ("!y", "%r")
    return f"""!x = tensor<{source}xi32>
    !y = tensor<{target}xi32>
    func.func @main(%x: !x, %y: !y {{bufferization.writable = true}}, %v: i32) -> ({types}) {{
      %i = arith.constant dense<[[[2, 0], [0, 3]]]> : tensor<1x2x2xi32>
      %j = arith.constant dense<[[[3, 0], [1, 2]]]> : tensor<1x2x2xindex>
      %r = {line}
      return {values} : {types}
    }}"""


@pytest.mark.sampled(2)
@pytest.mark.parametrize("name", OPS)
def test_op_writes_in_place(name):
    assert checked(program(name)).copies == 0
    assert "tensor" not in printed(optimized(program(name), ["bufferize"]))


@pytest.mark.parametrize("name", OPS)
def test_destination_that_is_used_again_keeps_its_contents(name):
    assert checked(program(name, keeps_old=True)).allocations == 1
