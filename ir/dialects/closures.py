"""One view of what crosses the border of a dispatch or execution region, and how to change it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lastuse.ir.builder import set_segments
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import flow, stream

CLOSURES = frozenset({flow.WORKGROUPS, flow.REGION, *stream.REGIONS})


class Capture(NamedTuple):
    """An operand that the body sees as an argument."""

    outer: Value
    inner: Value
    #: The index of the operand, then those of its dynamic dimensions or its size.
    operands: list[int]


class Output(NamedTuple):
    """A result other than a timepoint."""

    result: Value
    #: The indices of the operands that give its dynamic dimensions or its size.
    operands: list[int]
    #: The argument of the body that it lives in: a tied capture, or a binding of its own.
    storage: Value | None


class Signature(NamedTuple):
    captures: list[Capture]
    outputs: list[Output]


def signature(op: Operation) -> Signature | None:
    """The border of a closure. None if the body does not fit it, which no verifier checks."""
    if not op.regions or not op.regions[0].blocks:
        return None
    try:
        return _read_signature(op)
    except (IndexError, StopIteration, ValueError):
        return None


def _read_signature(op: Operation) -> Signature | None:
    groups = _operand_groups(op)
    if op.name == flow.REGION:
        dims = iter(groups[0])
        return Signature([], [Output(value, _sizes(value, dims), None) for value in op.results])

    is_dispatch = op.name == flow.WORKGROUPS
    captured, capture_sizes, result_sizes = map(iter, groups[is_dispatch:][:3])
    arguments = iter(op.body.arguments)
    captures = [
        Capture(op.operands[at], next(arguments), [at, *_sizes(op.operands[at], capture_sizes)])
        for at in captured
    ]
    tied = op.attr("tied_operands", ())
    outputs = []
    for value in op.results[: -1 if op.name == "stream.async.execute" else None]:
        if value.index < len(tied) and tied[value.index] >= 0:
            storage: Value | None = captures[tied[value.index]].inner
        else:
            storage = next(arguments) if is_dispatch else None
        if is_dispatch and (storage is None or storage.type.kind != "binding"):
            return None
        outputs.append(Output(value, _sizes(value, result_sizes), storage))
    return Signature(captures, outputs) if next(arguments, None) is None else None


def _operand_groups(op: Operation) -> list[range]:
    groups, start = [], 0
    for size in op.attr("operandSegmentSizes"):
        groups.append(range(start, start + size))
        start += size
    return groups


def _sizes(value: Value, indices: Iterator[int]) -> list[int]:
    count = 1 if value.type.kind == "resource" else value.type.shape.count(None)
    return [next(indices) for _ in range(count)]


def exits(op: Operation) -> list[Operation]:
    """The terminators whose operands become the results. A dispatch of workgroups has none."""
    if op.name == flow.WORKGROUPS:
        return []
    ends = (block.terminator for block in op.regions[0].blocks)
    return [end for end in ends if not end.successors]


def exit_operands(terminator: Operation, result: Value) -> list[int]:
    """The index of the operand of an exit that becomes `result`, then that of its size."""
    if terminator.name == flow.RETURN:
        return [result.index]
    return [result.index, result.index + len(terminator.operands) // 2]


def inputs(op: Operation) -> list[Value]:
    """The operands of `op`, and the outer values that the ops directly inside it use."""
    blocks = [block for region in op.regions for block in region.blocks]
    nested = (value for block in blocks for inner in block for value in inner.operands)
    outer = (value for value in nested if value.block.parent_op is not op)
    return list(dict.fromkeys([*op.operands, *outer]))


def set_signature(op: Operation, captures: Sequence[Capture], outputs: Sequence[Output]) -> None:
    """Keep only these parts of the border. Nothing may use the arguments and results that go."""
    for terminator in exits(op):
        columns = zip(*(exit_operands(terminator, each.result) for each in outputs), strict=True)
        terminator.set_operands([terminator.operands[at] for column in columns for at in column])

    groups = op.segments()
    result_sizes = [op.operands[at] for output in outputs for at in output.operands]
    if op.name == flow.REGION:
        groups[0] = result_sizes
    else:
        first = op.name == flow.WORKGROUPS
        groups[first : first + 3] = [
            [op.operands[capture.operands[0]] for capture in captures],
            [op.operands[at] for capture in captures for at in capture.operands[1:]],
            result_sizes,
        ]
        _set_arguments(op, captures, outputs)
    set_segments(op, groups)

    kept = {output.result for output in outputs}
    if op.name == "stream.async.execute":
        kept.add(op.results[-1])
    op.remove_results({value.index for value in op.results if value not in kept})


def _set_arguments(op: Operation, captures: Sequence[Capture], outputs: Sequence[Output]) -> None:
    position: dict[Value | None, int] = {each.inner: at for at, each in enumerate(captures)}
    if op.attr_text("tied_operands") is not None:
        listed = ", ".join(f"{position.get(output.storage, -1)} : index" for output in outputs)
        op.set_attr("tied_operands", f"[{listed}]" if listed else None)
    kept = {*position, *(output.storage for output in outputs)}
    op.body.remove_arguments({value.index for value in op.body.arguments if value not in kept})
