"""Which uses may overwrite a value, and which values share storage."""

from collections import defaultdict

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.claims import (
    COPIES,
    INSERTIONS,
    STORED_KINDS,
    VIEWS,
    claimed_operands,
    inserted_operands,
    resource_ties,
)
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.types import Type


@provides("storage_claim", "storage_view")
def _claims(request: Request) -> None:
    claims, views = request.rows["storage_claim"], request.rows["storage_view"]
    for op in request.program.ops:
        stored = [at for at, value in enumerate(op.operands) if value.type.kind in STORED_KINDS]
        if not stored:
            continue
        claimed = claimed_operands(op)
        claims += [(op.id, op.operands[at].id) for at in stored if at in claimed]
        if op.name in VIEWS:
            views.append((op.result.id, op.operands[0].id))
        elif op.name.startswith("stream."):
            ties = resource_ties(op).items()
            views += [(op.results[index].id, op.operands[at].id) for index, at in ties]
            if op.name in stream.REGIONS:
                pairs = zip(op.body.arguments, op.operands, strict=False)
                views += [(inner.id, outer.id) for inner, outer in pairs]


@provides("storage_copy", "inserted_value")
def _placements(request: Request) -> None:
    rows = request.rows
    for op in request.program.ops:
        if op.name in COPIES:
            rows["storage_copy"].append((op.result.id, op.operands[0].id))
        elif op.name in INSERTIONS:
            rows["inserted_value"] += [(value.id,) for value in inserted_operands(op)]


@provides("fresh_resource")
def _fresh_resources(request: Request) -> None:
    for op in request.program.ops:
        is_candidate = op.name.startswith("stream.") and op.name not in VIEWS and not op.regions
        if is_candidate and effects_of(op) & Effect.ALLOCATES:
            tied = resource_ties(op)
            request.rows["fresh_resource"] += [
                (value.id,) for value in op.results if value.index not in tied
            ]


@provides("reused_resource")
def _reused_resources(request: Request) -> None:
    resources = (value for value in request.program.values if value.type.kind == "resource")
    request.rows["reused_resource"] += [(value.id,) for value in resources if len(value.uses) > 1]


@provides("tie_rival")
def _tie_rivals(request: Request) -> None:
    for op in request.program.ops:
        if "tied_operands" not in op.properties or max(op.attr("tied_operands") or (-1,)) < 0:
            continue
        claimed = claimed_operands(op)
        earlier: dict[Type, list[Value]] = defaultdict(list)
        for at, value in enumerate(op.operands):
            rivals = earlier[value.type]
            rivals.append(value)
            if len(rivals) > 1 and at in claimed and value.type.kind in STORED_KINDS:
                request.rows["tie_rival"] += [(rival.id,) for rival in rivals]
                del rivals[:-1]


PROVIDERS = [_claims, _placements, _tie_rivals, _fresh_resources, _reused_resources]
