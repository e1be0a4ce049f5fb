"""Packed elements, tensor encodings and external parameters give what IREE's runtime gives."""

import iree.runtime as runtime
import numpy as np
import pytest

from lastuse.backend import read_archive
from lastuse.support.errors import LastuseError
from tests.backend.running import results
from tests.backend.with_iree import iree_compile, load
from tests.compile.running import GENERIC_CPU, VMVX
from tests.support import parse

BYTES = np.random.default_rng(0).integers(-128, 128, 8).astype(np.int8)
THROUGH_BITS = """
func.func @unpack_NAME(%bytes: tensor<8xi8>) -> tensor<COUNTxWIDE> {
  %packed = flow.tensor.bitcast %bytes : tensor<8xi8> -> tensor<COUNTxTYPE>
  %empty = tensor.empty() : tensor<COUNTxWIDE>
  %wide = linalg.map ins(%packed : tensor<COUNTxTYPE>) outs(%empty : tensor<COUNTxWIDE>)
    (%x: NAME, %old: WIDE) {
      %y = arith.EXTEND %x : NAME to WIDE
      linalg.yield %y : WIDE
    }
  return %wide : tensor<COUNTxWIDE>
}"""
PACKS = """
func.func @pack(%x: tensor<8xi8>) -> tensor<4xi8> {
  %narrow = arith.trunci %x : tensor<8xi8> to tensor<8xi4>
  %bytes = flow.tensor.bitcast %narrow : tensor<8xi4> -> tensor<4xi8>
  return %bytes : tensor<4xi8>
}
func.func @constant(%x: tensor<8xi8>) -> (tensor<8xi8>, tensor<8xi8>) {
  %four = util.unfoldable_constant dense<[1, -2, 3, -4, 5, -6, 7, -8]> : tensor<8xi4>
  %three = util.unfoldable_constant dense<[1, -2, 3, -4, 0, -1, 2, -3]> : tensor<8xi3>
  %a = arith.extsi %four : tensor<8xi4> to tensor<8xi8>
  %b = arith.extsi %three : tensor<8xi3> to tensor<8xi8>
  return %a, %b : tensor<8xi8>, tensor<8xi8>
}"""
TYPES = {
    "i4": ("16", "i4", "i8", "extsi"),
    "i2": ("32", "i2", "i8", "extui"),
    "i1": ("64", "i1, #iree_encoding.packed_storage", "i8", "extui"),
    "f4E2M1FN": ("16", "f4E2M1FN", "f32", "extf"),
}


@pytest.mark.thorough
def test_packed_elements():
    text = PACKS
    for name, parts in TYPES.items():
        function = THROUGH_BITS.replace("NAME", name)
        for placeholder, part in zip(("COUNT", "TYPE", "WIDE", "EXTEND"), parts, strict=True):
            function = function.replace(placeholder, part)
        text += function
    flatbuffer, stream = iree_compile(text, *GENERIC_CPU)
    call, modules = load(flatbuffer), (parse(text), parse(stream))
    for entry in ("pack", "constant", *(f"unpack_{name}" for name in TYPES)):
        expected = [result.tolist() for result in call(entry, BYTES)]
        assert [results(module, BYTES, entry=entry) for module in modules] == [expected] * 2, entry


def test_a_constant_resource_has_two_i4_in_a_byte():
    text = """util.func public @main() -> i8 {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %packed = stream.async.constant : !stream.resource<constant>{%c2}
        = dense<[1, 2, 3, 4]> : tensor<4xi4>
      %host = stream.async.transfer %packed
        : !stream.resource<constant>{%c2} -> !stream.resource<staging>{%c2}
      %byte = stream.async.load %host[%c0] : !stream.resource<staging>{%c2} -> i8
      util.return %byte : i8
    }"""
    assert results(text) == [0x21]


def test_a_vector_of_booleans_is_bits():
    text = """func.func @main(%x: vector<1xi8>) -> vector<8xi1> {
      %bits = vector.bitcast %x : vector<1xi8> to vector<8xi1>
      return %bits : vector<8xi1>
    }"""
    assert results(text, np.int8([6])) == [[0, 1, 1, 0, 0, 0, 0, 0]]


def test_tiled_encodings():
    """IREE tiles the weights while it compiles, so the bytes of that constant are its own."""
    weights = np.arange(70, dtype=np.float32).reshape(7, 10)
    text = f"""func.func @main(%x: tensor<9x7xf32>, %sum: tensor<9x10xf32>) -> tensor<9x10xf32> {{
      %w = arith.constant dense<{weights.tolist()}> : tensor<7x10xf32>
      %r = linalg.matmul ins(%x, %w : tensor<9x7xf32>, tensor<7x10xf32>)
        outs(%sum : tensor<9x10xf32>) -> tensor<9x10xf32>
      return %r : tensor<9x10xf32>
    }}"""
    _, stream = iree_compile(text, *GENERIC_CPU, "--iree-opt-data-tiling", "--compile-to=stream")
    assert "innerTileSizes" in stream
    x, total = np.arange(63, dtype="f").reshape(9, 7), np.ones((9, 10), "f")
    assert results(stream, x, total) == [(x @ weights + total).tolist()]


WITH_PARAMETERS = """
util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<4xi32>
util.global private mutable @sum = #flow.parameter.named<"sum"> : tensor<4xi32>
func.func @main() -> tensor<4xi32> {
  %w = util.global.load @w : tensor<4xi32>
  %old = util.global.load @sum : tensor<4xi32>
  %scale = flow.tensor.constant #flow.parameter.named<"model"::"scale"> : tensor<4xi32>
  %term = arith.muli %w, %scale : tensor<4xi32>
  %new = arith.addi %old, %term : tensor<4xi32>
  util.global.store %new, @sum : tensor<4xi32>
  return %new : tensor<4xi32>
}"""


def test_parameters_from_an_archive(tmp_path):
    index, start = runtime.ParameterIndex(), np.int32([10, 20, 30, 40])
    index.add_buffer("w", np.int32([1, 2, 3, 4]))
    index.add_splat("scale", np.int32([3]), 16)
    index.create_archive_file(str(tmp_path / "model.irpa"))
    parameters = {"model": read_archive(tmp_path / "model.irpa"), "": {"sum": start}}
    _, stream = iree_compile(WITH_PARAMETERS, *VMVX, "--compile-to=stream")
    for text in (WITH_PARAMETERS, stream):
        assert results(text, parameters=parameters) == [[13, 26, 39, 52]]
    assert start.tolist() == [10, 20, 30, 40]


@pytest.mark.parametrize(
    ("given", "message"), [({}, "model::w is outside"), ({"w": b"12"}, "model::w has 2 bytes")]
)
def test_a_parameter_that_is_missing_or_short_is_named(given, message):
    with pytest.raises(LastuseError, match=message):
        results(WITH_PARAMETERS, parameters={"model": given})


@pytest.mark.parametrize("name", ["missing.irpa", "damaged.irpa"])
def test_an_archive_that_cannot_be_read_is_named(tmp_path, name):
    (tmp_path / "damaged.irpa").write_bytes(b"no archive")
    with pytest.raises(LastuseError, match=f"{name}: cannot read the parameters"):
        read_archive(tmp_path / name)
