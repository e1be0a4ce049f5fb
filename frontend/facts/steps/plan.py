"""Where a plan for tensor IR departs from writes in place and new storage for each new tensor."""

from dataclasses import dataclass, field

from lastuse.frontend.numbering import Numbering
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import tensor

#: An op, and the index of one of its operands.
Site = tuple[Operation, int]

_MARKS = "__inplace_operands_attr__"


@dataclass
class TensorPlan:
    #: Operands that get storage of their own, and those among them that start with their contents.
    renewed: set[Site] = field(default_factory=set)
    copied: set[Site] = field(default_factory=set)
    #: The contents are made again by this op, and not copied.
    refilled: dict[Site, Operation] = field(default_factory=dict)
    #: The tensor by which `placed`, `reused` and `lifted` know the storage of a renewed operand.
    cells: dict[Site, Value] = field(default_factory=dict)
    #: The ops whose operand 1 is renewed just before another op.
    renewed_before: dict[Operation, list[Operation]] = field(default_factory=dict)
    #: Destinations that give way to the storage of an input.
    recycled: dict[Site, Value] = field(default_factory=dict)
    #: Slices that get storage of their own, and those among them that start with their contents.
    detached_cuts: set[Operation] = field(default_factory=set)
    copied_cuts: set[Operation] = field(default_factory=set)
    #: Pastes that move nothing.
    idle_pastes: set[Operation] = field(default_factory=set)
    #: New storage that is the box of a cut or paste in another tensor.
    placed: dict[Value, tuple[Operation, Value]] = field(default_factory=dict)
    #: New storage that is that of an earlier tensor.
    reused: dict[Value, Value] = field(default_factory=dict)
    #: New storage that is made once, before this loop.
    lifted: dict[Value, Operation] = field(default_factory=dict)
    #: The `to_tensor`s that copy their memref.
    snapshots: set[Operation] = field(default_factory=set)
    #: The results of functions, by position, that the caller will free.
    owned_results: set[tuple[Operation, int]] = field(default_factory=set)
    #: Resources that must lie in the storage of a handle, since the op that put them there is gone.
    delivered: dict[Value, list[tuple[Operation, Value]]] = field(default_factory=dict)
    #: One-Shot Bufferize made the plan. It overwrites arguments, and knows ops that we do not.
    is_one_shot: bool = False


def marked_plan(program: Numbering) -> TensorPlan:
    """The plan that `one-shot-bufferize="test-analysis-only"` has left in the program, if any."""
    plan = TensorPlan()
    for op in program.ops:
        if _MARKS in op.attributes:
            plan.is_one_shot = True
            for index, mark in enumerate(op.attr(_MARKS, ())):
                if mark == "false" and op.name == tensor.CUT:
                    plan.detached_cuts.add(op)
                elif mark == "false" and index < len(op.operands):
                    plan.renewed.add((op, index))
    plan.copied, plan.copied_cuts = plan.renewed, plan.detached_cuts
    return plan
