"""`bufferize` asks about motion only where a use may be late, or where a user's rule may care."""

import lastuse
from lastuse.analysis.solver import Solver
from lastuse.rewrite.pipeline import run_passes
from tests.ownership.shapes import TENSORS, slice_chain
from tests.support import parse, rules_of

EARLIER = """.comp Earlier : Variant {
    .override early_offset
    early_offset(source, start) :- op_name(source, "arith.muli"), op_name(start, "arith.addi").
}
.init analysis = Earlier
"""
PROGRAM = """func.func @main(%x: tensor<4xindex>, %n: index) -> tensor<4xindex> {
  %sum = arith.addi %n, %n : index
  %product = arith.muli %n, %n : index
  %y = tensor.insert %sum into %x[%product] : tensor<4xindex>
  return %y : tensor<4xindex>
}"""


def test_a_program_without_late_uses_is_solved_once_and_without_motion():
    asked = []

    class Recorder(Solver):
        def solve(self, module, relations):
            asked.append(self.rules.inputs_for(relations))
            return super().solve(module, relations)

    run_passes(parse(slice_chain(TENSORS, 9)), Recorder(rules_of("default")), ["bufferize"])
    [inputs] = asked
    assert inputs.isdisjoint(["depends_on", "only_computes", "extent"])


def test_a_users_move_is_made_though_no_use_is_late(tmp_path):
    source, rules = tmp_path / "in.mlir", tmp_path / "earlier.dl"
    source.write_text(PROGRAM)
    rules.write_text(EARLIER)
    text = lastuse.optimize(source, passes="bufferize", rules=[rules])
    assert text.index("arith.muli") < text.index("arith.addi")
