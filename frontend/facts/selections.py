"""Choices between a tensor and its update, as `rules/schema/selections.dl` describes."""

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.dialects import elementwise, linalg, tensor


@provides("chooses_elements", "condition_varies")
def _selections(request: Request) -> None:
    for op in request.program.ops:
        if found := elementwise.selection(op):
            condition, *sides = found
            first, second = (op.operands[index].id for index in sides)
            request.rows["chooses_elements"] += [
                (op.id, first, second, 1),
                (op.id, second, first, 0),
            ]
            axes = sorted(elementwise.varying_axes(op, condition))
            request.rows["condition_varies"] += [(op.id, axis) for axis in axes]


@provides("changes_part", "guarded_as_one")
def _updates(request: Request) -> None:
    for op in request.program.ops:
        if op.name == tensor.PASTE:
            old = op.operands[1]
        elif op.name == linalg.SCATTER and len(op.operands) == 3 and op.results:
            old = op.operands[2]
            window = range(len(op.attr("dimension_map")), len(old.type.shape))
            request.rows["guarded_as_one"] += [(op.id, axis) for axis in window]
        else:
            continue
        request.rows["changes_part"].append((op.id, old.id, op.result.id))


PROVIDERS = [_selections, _updates]
