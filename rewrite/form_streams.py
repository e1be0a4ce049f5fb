"""`form-streams`: puts device work into `stream.async.execute` regions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from lastuse.analysis.solver import Solution, Solver
from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import streamable
from lastuse.ir.module import Module
from lastuse.rewrite.timeline import TIMEPOINT, join

RELATIONS = (
    "in_stream",
    "stream_capture",
    "stream_defers",
    "stream_drops",
    "stream_follows",
    "stream_place",
    "stream_result",
    "stream_tie",
    "stream_wait",
)
_EXECUTE = "stream.async.execute"


@dataclass(eq=False)
class _Stream:
    """The rows about one stream. Ops and values are in the order of the text."""

    members: list[Operation] = field(default_factory=list)
    captures: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    ties: dict[Value, Value] = field(default_factory=dict)
    deferred: list[Operation] = field(default_factory=list)
    follows: list[Operation] = field(default_factory=list)
    waiters: list[Operation] = field(default_factory=list)
    blocks_host: bool = False


def run(module: Module, solver: Solver) -> None:
    solution = solver.solve(module, [*RELATIONS, "stream_blocks_host"])
    apply(solution, solution.members("stream_blocks_host"))


def apply(solution: Solution, blocking: Iterable[Operation]) -> None:
    """The host's wait for each of the `blocking` streams is marked so that IREE cannot move it."""
    streams = _read_streams(solution)
    for name in blocking:
        streams[name].blocks_host = True
    affinities = streamable.Affinities()
    regions: dict[Operation, Operation] = {}
    anchors = dict(solution.rows("stream_place"))
    # An anchor moves into its region, so a marker holds its place.
    markers = {op: Builder.after(op).create("marker") for op in dict.fromkeys(anchors.values())}
    for name, stream in streams.items():
        timepoints = [regions[earlier].results[-1] for earlier in stream.follows]
        builder = Builder.before(markers[anchors[name]], name)
        regions[name] = _form_region(builder, stream, timepoints, affinities.of(name))
    for marker in markers.values():
        marker.erase()
    dropped = solution.members("stream_drops")
    for op in reversed(dropped):
        if op.name != streamable.BARRIER:
            op.erase()
    formed = set(regions.values())
    blocks = dict.fromkeys(region.block for region in regions.values())
    positions = {op: position for block in blocks for position, op in enumerate(block)}
    for name, stream in streams.items():
        first_waiter = min(stream.waiters, key=positions.__getitem__, default=None)
        _connect_results(stream, regions[name], first_waiter, formed)
    for op in dropped:
        if op.name == streamable.BARRIER:
            op.result.replace_uses(op.operands[0])
            op.erase()


def _read_streams(solution: Solution) -> dict[Operation, _Stream]:
    streams: dict[Operation, _Stream] = {}
    for name, op in solution.rows("in_stream"):
        if name not in streams:
            streams[name] = _Stream()
        streams[name].members.append(op)
    for name, value in solution.rows("stream_capture"):
        streams[name].captures.append(value)
    for name, value in solution.rows("stream_result"):
        streams[name].results.append(value)
    for name, value, capture in solution.rows("stream_tie"):
        streams[name].ties[value] = capture
    for name, op in solution.rows("stream_defers"):
        streams[name].deferred.append(op)
    for name, earlier in solution.rows("stream_follows"):
        streams[name].follows.append(earlier)
    for name, op in solution.rows("stream_wait"):
        streams[name].waiters.append(op)
    return streams


def _form_region(
    builder: Builder, stream: _Stream, timepoints: list[Value], affinity: str | None
) -> Operation:
    """Move the members into a new region, and what is put off to just after it."""
    sizes: dict[Value, Value] = {}
    for op in stream.members:
        sizes |= streamable.operand_sizes(op)
        if op.operands and op.operands[0].type is TIMEPOINT:
            timepoints.append(op.operands[0])
            op.set_operands(op.operands[1:])
    awaited = [join(builder, timepoints)] if timepoints else []
    captures = {value: sizes[value] for value in stream.captures}
    region = wrap(builder, _EXECUTE, stream.members, captures, stream.results, stream.ties, awaited)
    region.add_result(TIMEPOINT)
    if affinity:
        region.set_attr("affinity", affinity)
    for op in stream.deferred:
        op.detach()
        builder.insert(op)
    return region


def wrap(
    builder: Builder,
    name: str,
    members: list[Operation],
    captures: dict[Value, Value],
    results: list[Value],
    ties: dict[Value, Value],
    *more_operands: list[Value],
) -> Operation:
    """Move `members` into a new op. `captures` gives their sizes, and `ties` the results' ties."""
    result_sizes = [streamable.result_size(value) for value in results]
    groups = [list(captures), list(captures.values()), result_sizes, *more_operands]
    region = builder.create_segmented(name, groups, [value.type for value in results])
    if ties:
        places = {value: place for place, value in enumerate(captures)}
        tied = (places[ties[value]] if value in ties else -1 for value in results)
        region.set_attr("tied_operands", f"[{', '.join(f'{at} : index' for at in tied)}]")
    body = region.add_region().add_block(value.type for value in captures)
    inside = dict(zip(captures, body.arguments, strict=True))
    for op in members:
        if op.name in streamable.METADATA:
            body.insert(clone(op, inside))
            continue
        op.detach()
        body.insert(op)
        for index, value in enumerate(op.operands):
            if value in inside:
                op.set_operand(index, inside[value])
    Builder.at_end(body).create("stream.yield", [*results, *result_sizes])
    return region


def _connect_results(
    stream: _Stream, region: Operation, waiter: Operation | None, formed: set[Operation]
) -> None:
    """Later streams of the block take the results as they are. All else takes them after a wait."""
    pending = dict(zip(stream.results, region.results, strict=False))
    awaited: dict[Value, list[tuple[Operation, int]]] = {}
    for value, result in pending.items():
        for user, index in list(value.uses):
            if user in formed and user.parent is region.parent:
                user.set_operand(index, result)
            elif user.parent is not region.body:
                awaited.setdefault(result, []).append((user, index))
    captures, capture_sizes, result_sizes, _ = region.segments()
    sizes = dict(zip([*pending.values(), *captures], [*result_sizes, *capture_sizes], strict=True))
    # A wait must name a resource, even where the host needs only the order.
    resources = list(awaited) or list(sizes)[:1]
    if waiter is None or not resources:
        return
    wait = Builder.before(waiter, region).create_segmented(
        "stream.timepoint.await",
        [resources, [sizes[value] for value in resources], region.results[-1:]],
        [value.type for value in resources],
    )
    if stream.blocks_host:
        wait.set_attr("sync", "unit")
    for uses, ready in zip(awaited.values(), wait.results, strict=False):
        for user, index in uses:
            user.set_operand(index, ready)
