"""Gives every resource a lifetime, and leaves no cast between two."""

from lastuse.analysis.solver import Solver
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func, stream
from lastuse.ir.module import Module
from lastuse.ir.types import parse_type, signature_text
from lastuse.rewrite.respell import keep_reading_early, spell_slice_as_copy


def run(module: Module, solver: Solver) -> None:
    solution = solver.solve(module, ["chosen_lifetime"])
    for value, lifetime in solution.rows("chosen_lifetime"):
        value.type = parse_type(f"!stream.resource<{lifetime}>")
    for op in solution.program.ops:
        if op.name in func.FUNCTIONS and func.has_body(op) and op.name != func.INITIALIZER:
            results = list(op.attr("function_type").results)
            for slot in solution.program.result_slots(op):
                results[slot.index] = slot.type
            op.set_attr(
                "function_type", signature_text([a.type for a in op.body.arguments], results)
            )
        elif op.name in (stream.CAST, stream.SLICE):
            _settle(op)
    keep_reading_early(module, solver)


def _settle(op: Operation) -> None:
    source = op.operands[0]
    if source.type is op.result.type:
        if op.name == stream.CAST:
            op.result.replace_uses(source)
            op.erase()
    elif op.name == stream.CAST:
        op.name = stream.CLONE
    else:
        # A slice has the lifetime of its source, and a copy into new storage need not.
        spell_slice_as_copy(op)
