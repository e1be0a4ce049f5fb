"""What ops do with buffers. Most say it by their records; control flow and a few have handlers."""

from collections import defaultdict
from functools import cache
from itertools import count
from operator import attrgetter
from typing import cast

from lastuse.frontend.facts.buffers import bufferization, control, func, stream, tensor
from lastuse.frontend.facts.buffers.boxes import boxes
from lastuse.frontend.facts.buffers.described import described
from lastuse.frontend.facts.buffers.devices import devices
from lastuse.frontend.facts.buffers.motion import motion
from lastuse.frontend.facts.buffers.sink import Handler, Sink, born, is_buffer
from lastuse.frontend.facts.buffers.sizes import known_sizes, turns
from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Block, Operation
from lastuse.ir.dialects.control import SEQUENTIAL_LOOPS
from lastuse.ir.dialects.effects import awaiting_op, may_run_later
from lastuse.ir.dialects.func import FUNCTIONS, enclosing_function
from lastuse.ir.dialects.tensor import has_memref
from lastuse.ir.ops import BUILT_IN, record_of
from lastuse.ir.ops.record import Effect
from lastuse.ir.types import Type, parse_type

_HANDLERS = {**control.HANDLERS, **func.HANDLERS, **stream.HANDLERS}
_TENSOR_HANDLERS = {**tensor.HANDLERS, **bufferization.HANDLERS}
_CONSTANT_RESOURCE = parse_type("!stream.resource<constant>")
_EXTERNAL_RESOURCE = parse_type("!stream.resource<external>")
_type_of = attrgetter("type")

_STATED_BY_HANDLERS = """
    accepts_range apart borrowed branch_edge carries consuming_import converts copies donated
    counted fixed_lifetime global_copy import_form writes_named
    optional_write whole_update writes_with
    escapes extent fixed_global generates hands_over imports loads next_access opaque passes
    passes_handle reads replaces_range result_slot returns_to same_elements same_range selects
    shifted_view slices sole_handle stores tie unknown_region updates views writes
    buffer convertible could_overwrite cuts delivers duplicates fixed_memory gathers inflow makes
    may_repeat needs_buffer needs_contiguous needs_dense parallel_paste partial pastes
    private_parameter replaces_all sequential shared_output stays_on_tensors tensor undefined
    unranked buffer_of_tensor in_memory_space leaves_as_tensor materializes tensor_of_buffer
    restricted_output restricted_tensor used_later writable_tensor
"""


@provides(*_STATED_BY_HANDLERS.split())
def _uses(request: Request) -> None:
    sink = Sink(request)
    for op in request.program.ops:
        if handler := _HANDLERS.get(op.name) or _other_handler(op):
            handler(sink, op)
    sink.finish()
    _late_uses(request)
    _definitions(request)
    for value in request.program.values:
        if value.type is _CONSTANT_RESOURCE:
            sink.borrowed(value, "constant", value.producer or value.block.parent_op)
            sink.state("fixed_lifetime", value.id, "constant")
        elif value.type is _EXTERNAL_RESOURCE:
            sink.state("fixed_lifetime", value.id, "external")
    _chain_accesses(request)
    received = {int(row[-1]) for name in ("passes", "returns_to") for row in request.rows[name]}
    request.rows["counted"] += [
        (value,) for value in received if request.program.values[value].type.kind == "resource"
    ]


@cache
def _storage_kind(type: Type) -> str:
    if type.kind == "tensor":
        return "tensor" if has_memref(type) else "encoded"
    return "resource" if type.kind == "resource" else ""


def _other_handler(op: Operation) -> Handler | None:
    kinds = set(map(_storage_kind, map(_type_of, op.operands + op.results)))
    kinds.discard("")
    if not kinds:
        is_known = not (op.regions or op.successors) or Effect.REGIONS in record_of(op).effects
        return None if is_known else Sink.unknown
    if "encoded" in kinds:
        return Sink.unknown
    if op.name in BUILT_IN and "tensor" not in kinds:
        return stream.described
    return _TENSOR_HANDLERS.get(op.name, described)


def _late_uses(request: Request) -> None:
    """A tensor that an op may use after it has ended is read by the wait for that op, if any."""
    program, rows = request.program, request.rows
    late = {op: awaiting_op(op) for op in program.ops if may_run_later(op)}
    if not late:
        return
    around: dict[Block | None, Operation | None] = {None: None}
    for block in program.blocks:
        owner = block.parent_op
        around[block] = owner if owner in late else around[owner.parent]
    for value in program.defined:
        holders: dict[Operation, None] = {}
        for user, _ in value.uses if has_memref(value.type) else ():
            op = user if user in late else around.get(user.parent)
            while op and op is not around[value.block] and op not in holders:
                holders[op] = None
                op = around[op.parent]
        for op in holders:
            if wait := late[op]:
                rows["reads"].append((wait.id, len(wait.operands), value.id))
            else:
                rows["used_later"].append((op.id, value.id))


def _chain_accesses(request: Request) -> None:
    latest: dict[tuple[Operation | None, int | str], int | str] = {}
    for access, variable, _ in sorted(request.rows["loads"] + request.rows["stores"]):
        key = enclosing_function(request.program.ops[int(access)]), variable
        if key in latest:
            request.rows["next_access"].append((latest[key], access))
        latest[key] = access


def _definitions(request: Request) -> None:
    rows, values = request.rows, request.program.values
    buffers = list(filter(is_buffer, request.program.defined))
    rows["buffer"] += [(value.id, value.block.id, born(value)) for value in buffers]
    rows["tensor"] += [(value.id,) for value in buffers if value.type.kind == "tensor"]
    rows["unranked"] += [(v.id,) for v in buffers if v.type.kind == "tensor" and not v.type.ranked]
    inflows: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for op, index, _, target in cast(list[tuple[int, ...]], rows["passes"]):
        owner = values[target].producer
        if owner and values[target].type.kind == "tensor":
            inflows[target] += [(op, index)] * (owner.name not in SEQUENTIAL_LOOPS)
    for target, edges in inflows.items():
        rows["inflow"] += [(target, at, len(edges) - 1, *edge) for at, edge in enumerate(edges)]
        if (owner := values[target].producer) and owner.name not in FUNCTIONS:
            rows["gathers"].append((owner.id, target))
    rows["gathers"] += [
        (op, result) for op, _, result in rows["returns_to"] if has_memref(values[int(result)].type)
    ]


@provides("block_region")
def _regions(request: Request) -> None:
    program = request.program
    request.rows["block_region"] += [(b.id, b.region.blocks[0].id) for b in program.blocks]


@provides("buffer_type")
def _types(request: Request) -> None:
    numbers: dict[object, int] = defaultdict(count().__next__)
    buffers = filter(is_buffer, request.program.defined)
    request.rows["buffer_type"] += [(value.id, numbers[value.type]) for value in buffers]


PROVIDERS = [_uses, _regions, _types, boxes, known_sizes, turns, devices, motion]
