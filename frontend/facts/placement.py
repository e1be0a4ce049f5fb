"""Where the results of dispatches could be put, as `rules/schema/placement.dl` describes."""

from collections.abc import Iterator

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.dialects.kernels import Kernel, kernel_of, result_positions

#: Below this many bytes, a buffer stays in the first cache wherever it lies.
SMALL_BYTES = 1 << 12

_MAKERS = frozenset({stream.ALLOCA, stream.CLONE, stream.DISPATCH, stream.SLICE, stream.SPLAT})
_PREPARING = frozenset(
    {
        stream.ALLOCA,
        stream.AWAIT,
        stream.CAST,
        stream.IMPORT,
        stream.SPLAT,
        "stream.timepoint.import",
    }
)


def _dispatches(request: Request) -> Iterator[tuple[Operation, Kernel]]:
    for op in request.program.ops:
        if op.name == stream.DISPATCH and (kernel := kernel_of(op, request.program.symbols)):
            yield op, kernel


@provides("could_reuse", "small")
def _reuse(request: Request) -> None:
    for op, kernel in _dispatches(request):
        first, tied = stream.first_argument(op), stream.ties(op).values()
        whole = [it for it in stream.bindings(op) if stream.is_whole(it) and it.operand not in tied]
        for result, position in result_positions(op).items():
            size = stream.result_sizes(op)[result.index]
            request.rows["could_reuse"] += [
                (op.id, each.operand, result.id)
                for each in whole
                if stream.same_size(each.size, size)
                and kernel.could_reuse(each.operand - first, position)
            ]
            if (number := constant_integer(size)) is not None and number < SMALL_BYTES:
                request.rows["small"].append((result.id,))


@provides("reads_while_writing")
def _races(request: Request) -> None:
    for op, kernel in _dispatches(request):
        request.rows["reads_while_writing"] += [
            (op.id, index)
            for index in stream.ties(op).values()
            if kernel.racing_loads(index - stream.first_argument(op))
        ]


@provides("accepts_destination", "prepares", "next_range")
def _destinations(request: Request) -> None:
    rows = request.rows
    for op in request.program.ops:
        if op.name in _MAKERS:
            tied = stream.ties(op)
            rows["accepts_destination"] += [
                (op.id, result.id)
                for result in op.results
                if result.index not in tied and stream.lifetime(result) in ("*", "external")
            ]
        is_scalar = not op.regions and not effects_of(op) & ~Effect.CONSTANT
        if op.name in _PREPARING or (is_scalar and not op.name.startswith("stream.")):
            rows["prepares"].append((op.id,))
        earlier = op.operands[0].producer if op.name == stream.UPDATE else None
        if earlier and earlier.name == op.name and _at_most(earlier.operands[3], op.operands[2]):
            rows["next_range"].append((op.id, earlier.id))


def _at_most(first: Value, second: Value) -> bool:
    low, high = constant_integer(first), constant_integer(second)
    return first is second or (low is not None and high is not None and low <= high)


@provides("stated_lifetime")
def _lifetimes(request: Request) -> None:
    resources = (value for value in request.program.values if value.type.kind == "resource")
    request.rows["stated_lifetime"] += [(value.id, stream.lifetime(value)) for value in resources]


PROVIDERS = [_reuse, _races, _destinations, _lifetimes]
