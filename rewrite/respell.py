"""Applies the rows of `rules/copies/spelling.dl`."""

from lastuse.analysis.solver import Solver
from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.module import Module


def keep_copies_and_ties(module: Module, solver: Solver) -> None:
    if not any(map(_may_be_respelled, module.root.walk(EXECUTABLES))):
        return
    solution = solver.solve(module, ["renamed_binding", "spelled_as_clone"])
    for op, index in solution.rows("renamed_binding"):
        value, size = op.operands[index], stream.operand_size(op, index)
        assert size is not None
        cast = Builder.before(op).create(stream.CAST, [value, size, size], [value.type])
        op.set_operand(index, cast.result)
    for op in solution.members("spelled_as_clone"):
        if op.name == stream.SLICE:
            op.name = stream.CLONE
            op.set_operands([*op.operands[:2], op.operands[-1]])
        else:
            target, size, _, _, source, length = op.operands
            target.producer.move_before(op)
            target.producer.set_operands([source, length, size])
            op.result.replace_uses(target)
            op.erase()


def _may_be_respelled(op: Operation) -> bool:
    """Few programs have such an op, and a solve costs more than this walk."""
    if op.name in stream.DISPATCHES:
        return any(op.operands.count(op.operands[at]) > 1 for at in stream.ties(op).values())
    if op.name == stream.SLICE:
        return stream.is_whole_slice(op)
    return op.name == stream.UPDATE and stream.replaces_all(op)


def keep_reading_early(module: Module, solver: Solver) -> None:
    solution = solver.solve(module, ["early_clone", "spelled_as_copy"])
    for op, copy in solution.rows("early_clone"):
        op.move_before(copy)
        op.set_operands(copy.operands)
    for cut in solution.members("spelled_as_copy"):
        spell_slice_as_copy(cut)


def spell_slice_as_copy(cut: Operation) -> None:
    at, (source, size, offset, end, length) = Builder.before(cut), cut.operands
    affinity = {"affinity": it} if (it := stream.own_affinity(cut)) else None
    storage = at.create(stream.ALLOCA, [length], [cut.result.type], affinity).result
    cut.name = "stream.async.copy"
    cut.set_operands([storage, length, at.integer(0), length, source, size, offset, end, length])
