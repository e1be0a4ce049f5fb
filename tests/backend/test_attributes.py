"""An attribute that the backend does not know stops it. A tool's mark does not."""

import re
from pathlib import Path

import iree.compiler
import numpy as np
import pytest

from lastuse.backend.attributes import is_understood
from lastuse.backend.translate import TRANSLATORS
from lastuse.support.errors import LastuseError
from tests.backend.running import results
from tests.support import count_ops, optimized

SCALAR = """func.func @main() -> f32 {
  %one = arith.constant 1.0 : f32
  %r = arith.addf %one, %one {MARK} : f32
  return %r : f32
}"""
IN_A_BODY = """func.func @main(%x: tensor<2xf32>, %out: tensor<OUTf32>) -> tensor<OUTf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (INDEX)>],
      iterator_types = ["KIND"]} ins(%x : tensor<2xf32>) outs(%out : tensor<OUTf32>) {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b {saturating} : f32
      linalg.yield %sum : f32
  } -> tensor<OUTf32>
  return %r : tensor<OUTf32>
}"""


def test_an_unknown_attribute_blocks_running_and_folding():
    text = SCALAR.replace("MARK", "saturating")
    with pytest.raises(LastuseError, match=r"3:\d+: arith\.addf: the attribute `saturating`"):
        results(text)
    assert count_ops(optimized(text, ["cleanup"]), "arith.addf") == 1


@pytest.mark.parametrize(
    ("shape", "index", "kind"), [((2,), "i", "parallel"), ((), "", "reduction")]
)
def test_also_where_numpy_would_run_the_whole_loop(shape, index, kind):
    text = IN_A_BODY.replace("OUT", "2x" * len(shape)).replace("INDEX", index).replace("KIND", kind)
    with pytest.raises(LastuseError, match="`saturating`"):
        results(text, np.ones(2, "f"), np.ones(shape, "f"))


def test_an_attribute_is_known_only_on_the_ops_that_honour_it():
    text = SCALAR.replace("addf", "remf").replace("MARK", "roundingmode = 2 : i32")
    with pytest.raises(LastuseError, match="`roundingmode`"):
        results(text)


@pytest.mark.parametrize(
    "mark", ["my.hint = 3", "lowering_config = {}", '__inplace_operands_attr__ = ["none", "none"]']
)
def test_marks_run(mark):
    assert results(SCALAR.replace("MARK", mark)) == [2]


def test_every_attribute_of_irees_definitions_is_known():
    checked = 0
    for path in Path(iree.compiler.__path__[0], "dialects").glob("_*_ops_gen.py"):
        for definition in path.read_text().split("\nclass "):
            op = re.search(r'OPERATION_NAME = "(.*)"', definition)
            if op and op[1] in TRANSLATORS:
                for name in re.findall(r'attributes\["(\w+)"\]', definition):
                    assert is_understood(op[1], name), (op[1], name)
                    checked += 1
    assert checked > 500
