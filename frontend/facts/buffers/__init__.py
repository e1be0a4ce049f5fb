"""What ops do with buffers. A file per dialect has a handler for each op that we model."""

from collections import defaultdict

from lastuse.frontend.facts.buffers import control, func, stream
from lastuse.frontend.facts.buffers.devices import devices
from lastuse.frontend.facts.buffers.motion import motion
from lastuse.frontend.facts.buffers.sink import Sink, is_buffer
from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.func import enclosing_function
from lastuse.ir.types import parse_type

_HANDLERS = {**control.HANDLERS, **func.HANDLERS, **stream.HANDLERS}
_CONSTANT_RESOURCE = parse_type("!stream.resource<constant>")

_STATED_BY_HANDLERS = """
    accepts_range apart borrowed branch_edge carries consuming_import converts copies donated
    escapes extent fixed_global generates hands_over imports loads next_access opaque passes
    passes_handle reads replaces_range result_slot returns_to same_elements same_range selects
    shifted_view slices sole_handle stores tie unknown_region updates views writes
"""


@provides(*_STATED_BY_HANDLERS.split())
def _uses(request: Request) -> None:
    sink, unknown = Sink(request), Sink.unknown
    for op in request.program.ops:
        _HANDLERS.get(op.name, unknown)(sink, op)
    sink.finish()
    for value in request.program.values:
        if value.type is _CONSTANT_RESOURCE:
            sink.borrowed(value, "constant", value.producer or value.block.parent_op)
    _chain_accesses(request)


def _chain_accesses(request: Request) -> None:
    latest: dict[tuple[Operation | None, int | str], int | str] = {}
    for access, variable, _ in sorted(request.rows["loads"] + request.rows["stores"]):
        key = enclosing_function(request.program.ops[int(access)]), variable
        if key in latest:
            request.rows["next_access"].append((latest[key], access))
        latest[key] = access


def _born(value: Value) -> int:
    """The last op that runs before `value` exists."""
    owner = value.owner
    if not isinstance(owner, Operation):
        return owner.first.id - 1 if owner.first else owner.parent_op.id
    return owner.next.id - 1 if owner.regions and owner.next else owner.id


@provides("buffer", "block_region")
def _definitions(request: Request) -> None:
    program = request.program
    request.rows["buffer"] += [
        (value.id, value.block.id, _born(value)) for value in program.defined if is_buffer(value)
    ]
    request.rows["block_region"] += [(b.id, b.region.blocks[0].id) for b in program.blocks]


@provides("buffer_type")
def _types(request: Request) -> None:
    numbers: dict[object, int] = defaultdict(lambda: len(numbers))
    buffers = filter(is_buffer, request.program.defined)
    request.rows["buffer_type"] += [(value.id, numbers[value.type]) for value in buffers]


PROVIDERS = [_uses, _definitions, _types, devices, motion]
