"""Changes the operands and ties of a dispatch."""

from collections.abc import Mapping
from typing import NamedTuple

from lastuse.ir.builder import Builder, set_segments
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.kernels import result_positions


class Part(NamedTuple):
    """A range of a resource, in the order in which a dispatch lists its operands."""

    resource: Value
    size: Value
    offset: Value
    end: Value
    length: Value


def whole(at: Builder, resource: Value, size: Value) -> Part:
    return Part(resource, size, at.integer(0), size, size)


def part_at(dispatch: Operation, index: int) -> Part:
    position = [binding.operand for binding in stream.bindings(dispatch)].index(index)
    return Part(dispatch.operands[index], *(group[position] for group in dispatch.segments()[2:6]))


def append_operand(dispatch: Operation, part: Part) -> int:
    """Returns its index."""
    groups = dispatch.segments()
    for group, value in zip(groups[1:6], part, strict=True):
        group.append(value)
    set_segments(dispatch, groups)
    return len(groups[0]) + len(groups[1]) - 1


def set_part(dispatch: Operation, index: int, part: Part) -> None:
    position = [binding.operand for binding in stream.bindings(dispatch)].index(index)
    groups = dispatch.segments()
    groups[1][index - len(groups[0])] = part.resource
    for group, value in zip(groups[2:6], part[1:], strict=True):
        group[position] = value
    for result, tied in stream.ties(dispatch).items():
        if tied == index:
            groups[-1][result], dispatch.results[result].type = part.size, part.resource.type
    set_segments(dispatch, groups)


def add_ties(dispatch: Operation, added: Mapping[int, int]) -> None:
    """Tie results to operands, both by index."""
    tied, first = {**stream.ties(dispatch), **added}, stream.first_argument(dispatch)
    listed = (tied[at] - first if at in tied else -1 for at in range(len(dispatch.results)))
    dispatch.set_attr("tied_operands", f"[{', '.join(f'{at} : index' for at in listed)}]")


def tie_to_allocation(result: Value) -> Operation:
    """Let an op of its own allocate `result`, and return that op. The kernel stays as it is.

    Tied bindings come before the others, so each untied result before this one is tied too.
    """
    dispatch = result.producer
    assert dispatch is not None
    at = Builder.before(dispatch)
    affinity = {"affinity": it} if (it := stream.own_affinity(dispatch)) else None
    for each in [untied for untied in result_positions(dispatch) if untied.index <= result.index]:
        size = stream.result_sizes(dispatch)[each.index]
        storage = at.create(stream.ALLOCA, [size], [each.type], affinity).result
        add_ties(dispatch, {each.index: append_operand(dispatch, whole(at, storage, size))})
    allocation = dispatch.operands[stream.ties(dispatch)[result.index]].producer
    assert allocation is not None
    return allocation
