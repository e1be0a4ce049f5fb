"""The result of a loop or choice may be a buffer that is still in use under another name."""

import numpy as np
import pytest

from tests.compile.running import Instance, compile_vmvx, on_host
from tests.compile.test_placement import MATRIX, program

CHOICE = """%go = arith.cmpi sgt, %n, %zero : i32
  %y = scf.if %go -> $M {
    %turned = stablehlo.transpose %z, dims = [1, 0] : ($M) -> $M
    scf.yield %turned : $M
  } else {
    scf.yield %z : $M
  }"""
LOOP = """%y = scf.for %i = %zero to %n step %one iter_args(%m = %z) -> $M : i32 {
    %turned = stablehlo.transpose %m, dims = [1, 0] : ($M) -> $M
    scf.yield %turned : $M
  }"""


@pytest.mark.parametrize("control", [CHOICE, LOOP], ids=["choice", "loop"])
def test_what_is_passed_through_outlives_the_result(control):
    text = program(f"""
    func.func @main(%x: $M, %n: i32) -> ($M, $M) {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %z = stablehlo.add %x, %x : $M
      {control}
      %square = stablehlo.dot %y, %y : ($M, $M) -> $M
      return %square, %z : $M, $M
    }}""")
    instance, twice = Instance(compile_vmvx(text).vmfb, "local-task"), 2 * MATRIX
    for n, y in enumerate([twice, twice.T]):
        results = instance.call("main", instance.to_device(MATRIX), n)
        np.testing.assert_equal(on_host(results), [y @ y, twice])
