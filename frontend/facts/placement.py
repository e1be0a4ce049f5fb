"""Where the results of dispatches could be put, as `rules/schema/placement.dl` describes."""

from collections.abc import Hashable, Iterator

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.dialects.bounds import resolved
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.dialects.kernels import Kernel, kernel_of, result_positions

#: Below this many bytes, a buffer stays in the first cache wherever it lies.
SMALL_BYTES = 1 << 12

_MAKERS = frozenset({stream.ALLOCA, stream.CLONE, stream.DISPATCH, stream.SLICE, stream.SPLAT})
_RANGED = frozenset(
    {stream.DISPATCH, stream.SLICE, stream.UPDATE, "stream.async.copy", "stream.async.fill"}
)
_BRIEF = frozenset(
    {
        stream.AWAIT,
        stream.DEALLOCA,
        stream.SUBVIEW,
        "stream.cmd.execute",
        "stream.resource.load",
    }
)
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


@provides("could_reuse", "may_give_operand", "reads_rows")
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
        if "reads_rows" in request.wanted:
            rows = (it.operand for it in whole if kernel.row_loads(it.operand - first))
            request.rows["reads_rows"] += [(op.id, index) for index in rows]
        if len(op.results) == 1 and not tied and (selection := kernel.selection()):
            condition, *sides = (first + position for position in selection)
            request.rows["may_give_operand"] += [
                (op.id, index, condition, when) for index, when in zip(sides, (1, 0), strict=True)
            ]


@provides("copies_range")
def _small_copies(request: Request) -> None:
    for op in request.program.ops:
        if op.name == "stream.async.copy":
            size, length = (constant_integer(op.operands[at]) for at in (5, 8))
            if size is not None and length is not None and 2 * length <= size:
                request.rows["copies_range"].append((op.id, 4))


@provides("could_paste")
def _pastes(request: Request) -> None:
    kernels = dict(_dispatches(request))
    for op, kernel in kernels.items():
        if len(op.results) != 1 or not (paste := kernel.paste()):
            continue
        first = stream.first_argument(op)
        source, target = first + paste.source, first + paste.target
        maker = op.operands[source].producer
        if maker not in kernels or len(maker.results) != 1 or stream.ties(maker):
            continue
        is_whole = any(it.operand == source and stream.is_whole(it) for it in stream.bindings(op))
        fits = kernels[maker].could_store_as(paste.store.operands[0].type)
        if is_whole and fits and stream.ties(op) == {0: target}:
            request.rows["could_paste"].append((maker.id, maker.result.id, op.id))


@provides("small", "steady_size")
def _sizes(request: Request) -> None:
    for op in request.program.ops:
        for result in result_positions(op) if op.name == stream.DISPATCH else ():
            size = stream.result_sizes(op)[result.index]
            if (number := constant_integer(size)) is not None and number < SMALL_BYTES:
                request.rows["small"].append((result.id,))
            if size.block is not op.block:
                request.rows["steady_size"].append((result.id,))


@provides("size_number")
def _equal_sizes(request: Request) -> None:
    numbers: dict[Hashable, int] = {}
    for op in request.program.ops:
        for result in op.results if op.name in _MAKERS else ():
            if size := stream.result_size(result):
                number = numbers.setdefault(resolved([size])[0], len(numbers))
                request.rows["size_number"].append((result.id, number))


@provides("takes_range", "range_number")
def _ranges(request: Request) -> None:
    numbers: dict[Hashable, int] = {}
    for op in request.program.ops:
        if op.name in _RANGED:
            resources = (
                at for at, value in enumerate(op.operands) if value.type.kind == "resource"
            )
            request.rows["takes_range"] += [(op.id, index) for index in resources]
        if op.name in (stream.SLICE, stream.UPDATE):
            ends = tuple(resolved(op.operands[2:4]))
            request.rows["range_number"].append((op.id, numbers.setdefault(ends, len(numbers))))


@provides("allocates_storage", "frees_storage", "uses_briefly")
def _commands(request: Request) -> None:
    for op in request.program.ops:
        if op.name == "stream.resource.alloca":
            size = op.operands[0]
            magnitude = (
                64 if (number := constant_integer(size)) is None else (number - 1).bit_length()
            )
            request.rows["allocates_storage"].append((op.id, op.result.id, size.id, magnitude))
        elif op.name in _BRIEF:
            request.rows["uses_briefly"].append((op.id,))
        if op.name == stream.DEALLOCA:
            request.rows["frees_storage"].append((op.id, op.operands[0].id))


@provides("reads_while_writing", "replaces_binding")
def _tied_bindings(request: Request) -> None:
    for op, kernel in _dispatches(request):
        for index in stream.ties(op).values():
            position = index - stream.first_argument(op)
            if kernel.racing_loads(position):
                request.rows["reads_while_writing"].append((op.id, index))
            if size := kernel.replaced_bytes(position):
                start, end = map(constant_integer, stream.ranges(op)[index])
                if start is not None and end == start + size:
                    request.rows["replaces_binding"].append((op.id, index))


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


PROVIDERS = [
    _reuse,
    _small_copies,
    _pastes,
    _sizes,
    _equal_sizes,
    _ranges,
    _commands,
    _tied_bindings,
    _destinations,
    _lifetimes,
]
