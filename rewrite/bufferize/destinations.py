"""Gives each `materialize_in_destination` the memref that its tensor destination stands for."""

from lastuse.analysis.solver import Solver
from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import memref, tensor
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.module import Module
from lastuse.rewrite import views

_RELATIONS = ("named_destination", "named_view", "unclear_destination")
_UNCLEAR = (
    f"{tensor.MATERIALIZE} must write a memref, but {{}}; give it that memref as its destination"
)


def name_destinations(module: Module, solver: Solver) -> None:
    names = {op.name for op in module.root.walk(EXECUTABLES) if op.results}
    if not names >= {tensor.MATERIALIZE, tensor.TO_TENSOR}:
        return
    solution = solver.solve(module, _RELATIONS)
    for op in solution.members("unclear_destination"):
        raise module.error(op, _UNCLEAR.format("a branch or call hides which"))
    buffers: dict[Value, Value] = {}

    def buffer_of(place: Value) -> Value:
        return buffers.get(place) or _maker(place).operands[0]

    for view, place in solution.rows("named_view"):
        buffers[view] = _view(module, _maker(view), buffer_of(place))
    rows = [(op, buffer_of(place)) for op, place in solution.rows("named_destination")]
    # The promise of the tensor holds for the op that takes its place, if there is just one.
    tensors = [op for op in solution.program.ops if op.name == tensor.TO_TENSOR]
    is_alone = len(rows) == 1 and all(op.attr("restrict") for op in tensors)
    promises = dict.fromkeys(("writable", "restrict")[: 1 + is_alone], "unit")
    for op, buffer in rows:
        at, source = Builder.before(op), op.operands[0]
        if source.type is not op.result.type:
            source = at.create("tensor.cast", [source], [op.result.type]).result
        target = views.shaped_like(at, buffer, source.type)
        at.create(op.name, [source, target], (), promises)
        op.result.replace_uses(source)
        op.erase()
    for view in reversed(buffers):
        if not view.uses:
            _maker(view).erase()


def _maker(place: Value) -> Operation:
    assert place.producer is not None
    return place.producer


def _view(module: Module, op: Operation, buffer: Value) -> Value:
    at, like = Builder.before(op), op.result.type
    buffer = views.shaped_like(at, buffer, op.operands[0].type)
    if op.name == tensor.CUT:
        return views.subview(at, buffer, op, like)
    if op.name == "tensor.cast":
        return views.recast(at, buffer, like)
    is_collapse = op.name == "tensor.collapse_shape"
    may_need_copy = is_collapse and tensor.merges_axes(op) and memref.stated_layout(buffer.type)
    if op.name == "tensor.reshape" or may_need_copy:
        raise module.error(op, _UNCLEAR.format(f"this {op.name} may give a copy of it"))
    made = at.insert(clone(op))
    made.set_operand(0, buffer)
    views.reshape_on_memrefs(made)
    return made.result
