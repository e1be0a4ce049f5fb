"""Which uses may overwrite a value, and which values share storage."""

from collections import defaultdict

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.ops import record_of
from lastuse.ir.types import Type

STORED_KINDS = ("tensor", "resource", "binding")


@provides("storage_claim", "storage_view", "storage_copy", "inserted_value")
def _claims(request: Request) -> None:
    rows = request.rows
    for op in request.program.ops:
        stored = {at: v.id for at, v in enumerate(op.operands) if v.type.kind in STORED_KINDS}
        if not stored:
            continue
        record = record_of(op)
        claimed = set(record.claimed(op))
        rows["storage_claim"] += [(op.id, stored[at]) for at in stored if at in claimed]
        # Once a write to a resource is in place, its result is the same storage.
        ties = {r: at for r, at in record.tied(op).items() if op.results[r].type.kind == "resource"}
        sources = {} if record.keeps else record.viewed(op) | ties
        rows["storage_view"] += [
            (op.results[r].id, stored[at]) for r, at in sources.items() if at in stored
        ]
        if op.name in stream.REGIONS:
            pairs = zip(op.body.arguments, op.operands, strict=False)
            rows["storage_view"] += [(inner.id, outer.id) for inner, outer in pairs]
        if record.copies:
            rows["storage_copy"].append((op.result.id, stored[0]))
        if record.inserts:
            rows["inserted_value"] += [(stored[at],) for at in stored if at not in claimed]


@provides("fresh_resource")
def _fresh_resources(request: Request) -> None:
    for op in request.program.ops:
        gives_resource = any(value.type.kind == "resource" for value in op.results)
        if gives_resource and not op.regions and effects_of(op) & Effect.ALLOCATES:
            request.rows["fresh_resource"] += [(value.id,) for value in record_of(op).made(op)]


@provides("reused_resource")
def _reused_resources(request: Request) -> None:
    resources = (value for value in request.program.values if value.type.kind == "resource")
    request.rows["reused_resource"] += [(value.id,) for value in resources if len(value.uses) > 1]


@provides("tie_rival")
def _tie_rivals(request: Request) -> None:
    for op in request.program.ops:
        if "tied_operands" not in op.properties or max(op.attr("tied_operands") or (-1,)) < 0:
            continue
        claimed = record_of(op).claimed(op)
        earlier: dict[Type, list[Value]] = defaultdict(list)
        for at, value in enumerate(op.operands):
            rivals = earlier[value.type]
            rivals.append(value)
            if len(rivals) > 1 and at in claimed and value.type.kind in STORED_KINDS:
                request.rows["tie_rival"] += [(rival.id,) for rival in rivals]
                del rivals[:-1]


PROVIDERS = [_claims, _tie_rivals, _fresh_resources, _reused_resources]
