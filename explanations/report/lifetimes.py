"""When each buffer of a function is live, in the order of the text. For plots: it decides nothing.

The two sides of a branch count one after the other, and a loop counts as one iteration.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from lastuse.analysis.sizes import byte_size
from lastuse.explanations.findings.given import Given
from lastuse.explanations.passes.leftovers import is_explicit_copy, is_stream_copy
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, func, stream

Kind = Literal["allocation", "copy", "borrowed"]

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


class Lifetime(NamedTuple):
    name: str
    kind: Kind
    bytes: int | None
    #: Positions in `Timeline.lines`.
    first: int
    last: int


class Timeline(NamedTuple):
    function: str
    #: The source line of each op of the function.
    lines: list[int]
    buffers: list[Lifetime]

    def live_bytes(self, *kinds: Kind) -> list[int]:
        """At each op, the bytes of the live buffers of these kinds."""
        changes = [0] * (len(self.lines) + 1)
        for buffer in self.buffers:
            if buffer.kind in kinds:
                changes[buffer.first] += buffer.bytes or 0
                changes[buffer.last + 1] -= buffer.bytes or 0
        return list(accumulate(changes[:-1]))

    @property
    def peak(self) -> int:
        return max(self.live_bytes("allocation", "copy", "borrowed"))


def timeline(function: Operation, given: Given) -> Timeline:
    """`function` is optimised, and `given` has the names of the buffers that the passes made."""
    ops = list(function.walk())
    place = {op: position for position, op in enumerate(ops)}
    born = {value: at for op in ops for value, at in _defined(op, place)}
    sources: dict[Value, list[Value]] = defaultdict(list)
    for op in ops:
        for source, target in _flows(op):
            sources[target].append(source)
    loops = _loops_around(ops, place)

    def needed_until(value: Value) -> int:
        at = max((place.get(user, 0) for user, _ in value.uses), default=born[value])
        ends = (end for start, end in loops[at] if born[value] <= start < at)
        return max([at, born[value], *ends])

    # Storage is needed as long as any of its later names, so the longest-lived go first.
    last: dict[Value, int] = {}
    for end, name in sorted(((needed_until(v), v) for v in born), key=lambda pair: -pair[0]):
        pending = [name]
        while pending:
            if (value := pending.pop()) not in last:
                last[value] = end
                pending += sources.get(value, ())
    copies = (op for op in ops if is_explicit_copy(op) or is_stream_copy(op))
    copied = {(op.results or op.operands[1:])[0]: op.operands[0] for op in copies}
    buffers = [
        Lifetime(*_described(value, copied.get(value), given), byte_size(value), at, last[value])
        for value, at in born.items()
        if value not in sources and (value.producer or value.owner is function.body)
    ]
    return Timeline(func.function_name(function), [op.line for op in ops], buffers)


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


def _described(value: Value, copy_of: Value | None, given: Given) -> tuple[str, Kind]:
    if value.producer is None or value.producer.name in _BORROWING:
        return _name(value, given), "borrowed"
    if copy_of is None:
        return _name(value, given), "allocation"
    return value.name or f"copy of {_name(copy_of, given)}", "copy"


def _name(value: Value, given: Given) -> str:
    """A buffer that a pass has made is named after the op that it was made for."""
    if value.name or value.producer is None:
        return value.name or "argument"
    op = given.original(value.producer)
    return next((result.name for result in op.results if result.name), f"for {op.name}")
