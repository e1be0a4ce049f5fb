"""When each buffer of a function of IR is live, in the order of the text. It decides nothing.

The two sides of a branch count one after the other, and a loop counts as one iteration.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TypeVar

from lastuse.analysis.sizes import byte_size
from lastuse.explanations.findings.given import Given
from lastuse.explanations.findings.memory import bytes_by_step
from lastuse.explanations.passes.leftovers import is_explicit_copy, is_stream_copy
from lastuse.explanations.report.memory import Lifetime, Step, Timeline
from lastuse.explanations.report.sources import Spot
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, func, stream

_End = TypeVar("_End", int, tuple[int, str])

_BUFFERS = ("memref", "resource", "tensor")
_NEW_MEMREFS = frozenset({"bufferization.clone", "memref.realloc", *func.CALLS})
_STREAM_VIEWS = frozenset(
    {stream.CAST, stream.SUBVIEW, "stream.async.barrier"}
    | {"stream.timepoint.await", "stream.timepoint.barrier"}
)
_BORROWING = frozenset(
    {"arith.constant", "memref.get_global", "util.global.load"}
    | {"stream.async.constant", "stream.tensor.import"}
)
_FREES = frozenset({"bufferization.dealloc", "memref.dealloc"})


def timeline(function: Operation, given: Given) -> Timeline:
    """`function` is optimised, and `given` has the names of the buffers that the passes made."""
    ops, file = list(function.walk()), given.module.source.name
    place = {op: position for position, op in enumerate(ops)}
    born = {value: at for op in ops for value, at in _defined(op, place)}
    sources: dict[Value, list[Value]] = defaultdict(list)
    for op in ops:
        for source, target in _flows(op):
            sources[target].append(source)
    loops = _loops_around(ops, place)

    def loop_holding(value: Value, at: int) -> tuple[int, int] | None:
        return next((loop for loop in loops[at] if born[value] <= loop[0] < at), None)

    def needed_until(value: Value) -> int:
        at = max((place.get(user, 0) for user, _ in value.uses), default=born[value])
        return max(at, born[value], *(loop_holding(value, at) or ()))

    @cache
    def lines_of(start: int, end: int) -> tuple[int, int]:
        first = start if ops[start].name in control.LOOPS else start + 1
        return ops[first].line, max(op.line for op in ops[first : end + 1])

    # Passes move ops, and give those that they make the line of another. So the step at which a
    # buffer dies says little about the last line that needs it.
    def last_line(value: Value) -> tuple[int, str]:
        users = [user for user, _ in value.uses if user.name not in _FREES and user in place]
        if not users:
            return 0, "nothing uses it"
        user = max(users, key=lambda each: each.line)
        if loop := loop_holding(value, place[user]):
            start, end = lines_of(*loop)
            return end, f"each iteration of the loop on line {start} needs it, on line {user.line}"
        if user.name in func.RETURNS and user.parent_op is function:
            return user.line, f"it is returned on line {user.line}"
        return user.line, f"{given.original(user).name} on line {user.line} needs it"

    last = _latest({value: needed_until(value) for value in born}, sources)
    uses = _latest({value: last_line(value) for value in born}, sources)
    copied: dict[Value, list[Value]] = defaultdict(list)
    for op in (op for op in ops if is_explicit_copy(op) or is_stream_copy(op)):
        copied[(op.results or op.operands[1:])[0]].append(op.operands[0])
    buffers = []
    for value, at in born.items():
        if value in sources or not (value.producer or value.owner is function.body):
            continue
        (line, kept_by), made, span = uses[value], value.producer or function, (at, last[value])
        if made is function or made.name == stream.IMPORT:
            span, kept_by = (0, len(ops) - 1), "the caller holds it"
        spots = Spot(file, made.line), Spot(file, line and max(line, made.line))
        name, kind = _described(value, copied[value], given)
        buffers.append(Lifetime(name, kind, byte_size(value), *span, *spots, kept_by))
    live = bytes_by_step(((it.first, it.last, it.bytes) for it in buffers), len(ops))
    steps = [Step(op.name, Spot(file, op.line), it, it) for op, it in zip(ops, live, strict=True)]
    unsized = sum(each.bytes is None for each in buffers)
    notes = [f"the bytes leave out {unsized:,} of dynamic size"] * bool(unsized)
    return Timeline(func.function_name(function), steps, buffers, live.index(max(live)), notes)


def _latest(ends: Mapping[Value, _End], sources: Mapping[Value, list[Value]]) -> dict[Value, _End]:
    """Storage is needed as long as any of its later names, so the longest-lived go first."""
    latest: dict[Value, _End] = {}
    for name in sorted(ends, key=ends.__getitem__, reverse=True):
        pending = [name]
        while pending:
            if (value := pending.pop()) not in latest:
                latest[value] = ends[name]
                pending += sources.get(value, ())
    return latest


def _defined(op: Operation, place: dict[Operation, int]) -> Iterator[tuple[Value, int]]:
    """The buffers that `op` and its blocks define, each with the position at which it appears."""
    groups = [(op.results, place[op])]
    blocks = (block for region in op.regions for block in region.blocks)
    groups += [(block.arguments, place[block.first or op]) for block in blocks]
    return ((v, at) for values, at in groups for v in values if v.type.kind in _BUFFERS)


def _flows(op: Operation) -> Iterator[tuple[Value, Value]]:
    """Each operand, with a value that may be its storage under another name."""
    parent = op.block.parent_op.name if op.parent else ""
    transfers: Sequence[control.Transfer] = ()
    if op.name in control.BRANCHES:
        transfers = [transfer for _, transfer in control.branch_transfers(op)]
    elif op.name in control.SEQUENTIAL_LOOPS:
        transfers = control.entry_transfers(op)[:1]
    elif op.next is None and (parent in control.CHOICES or parent in control.SEQUENTIAL_LOOPS):
        transfers = control.yield_transfers(op)
    elif op.name in _STREAM_VIEWS:
        transfers = [control.Transfer(0, op.results)]
    for start, targets in transfers:
        yield from zip(op.operands[start:], targets, strict=False)
    for result, operand in stream.ties(op).items():
        yield op.operands[operand], op.results[result]
    if op.name == "arith.select":
        yield from ((side, op.result) for side in op.operands[1:])
    elif not op.regions and op.name not in _NEW_MEMREFS:
        views = [result for result in op.results if result.type.kind == "memref"]
        yield from ((v, view) for view in views for v in op.operands if v.type.kind == "memref")


def _loops_around(
    ops: list[Operation], place: dict[Operation, int]
) -> list[tuple[tuple[int, int], ...]]:
    """For each op, where the loops that repeat it start and end. They start before their body."""
    ends: dict[int, int] = {}
    last_inside: dict[Operation | None, int] = {}
    for at, op in reversed(list(enumerate(ops))):
        last_inside.setdefault(op.parent_op, last_inside.setdefault(op, at))
        if op.name in control.LOOPS:
            ends.setdefault(at, last_inside[op])
        for block in op.successors:
            if block.first and place[block.first] <= at:
                ends.setdefault(place[block.first] - 1, at)
    around: list[tuple[tuple[int, int], ...]] = []
    loops: tuple[tuple[int, int], ...] = ()
    for at in range(len(ops)):
        if at in ends:
            loops += ((at, ends[at]),)
        around.append(loops)
        if any(end == at for _, end in loops):
            loops = tuple(loop for loop in loops if loop[1] > at)
    return around


def _described(value: Value, copied: Sequence[Value], given: Given) -> tuple[str, str]:
    """A pass may use one buffer for several copies in turn."""
    if value.producer is None or value.producer.name in _BORROWING:
        return _name(value, given), "borrowed"
    if not copied:
        return _name(value, given), "allocation"
    more = f", then of {len(copied) - 1:,} more" * (len(copied) > 1)
    return value.name or f"copy of {_name(copied[0], given)}{more}", "copy"


def _name(value: Value, given: Given) -> str:
    """A buffer that a pass has made is named after the op that it was made for."""
    if value.name or value.producer is None:
        return value.name or "argument"
    op = given.original(value.producer)
    return next((result.name for result in op.results if result.name), f"for {op.name}")
