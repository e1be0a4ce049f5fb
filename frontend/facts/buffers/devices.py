"""Which device each stream resource is on, and which devices share memory."""

import re

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.attributes import symbols_in
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func, stream
from lastuse.ir.ops import record_of

_AFFINITY = re.compile(r"#hal\.device\.(?:affinity|promise)<(@[^,>]+)|#hal\.device\.optimal<.*")
_LINK = re.compile(r"\((@\S+) -> (@\S+) = \{([^}]*)\}")
_PASS_THROUGH = frozenset({stream.CAST, stream.SUBVIEW, "stream.timepoint.await"})
_ANYWHERE = "unknown"


def _device(affinity: str) -> str:
    """Queues of one device share its memory, so only the device counts."""
    named = _AFFINITY.match(affinity)
    return named[1] if named and named[1] else affinity


@provides("placed_on", "copies_to", "copies_from", "shares_memory", "relocates")
def devices(request: Request) -> None:
    ops, rows = request.program.ops, request.rows
    texts = {text for op in ops for text in (op.properties, op.attributes)}
    if len({found[1] or found[0] for text in texts for found in _AFFINITY.finditer(text)}) < 2:
        return
    for op in ops:
        for owner, user, flags in _LINK.findall(op.attr_text("stream.topology") or ""):
            if re.search(r"(unified_memory|transparent_access) = true", flags):
                rows["shares_memory"].append((owner, user))
        is_copy = record_of(op).copies and op.result.type.kind == "resource"
        if is_copy:
            _copy(request, op)
        if op.name in func.FUNCTIONS and func.has_body(op) and func.is_public(op):
            for parameter in op.body.arguments:
                stated = func.argument_attributes(op, parameter.index).get("stream.affinity")
                device = str(symbols_in(stated.body)[0]) if stated else _ANYWHERE
                rows["placed_on"].append((parameter.id, device))
        elif op.name.startswith("stream.") and op.name not in _PASS_THROUGH:
            is_partial_slice = op.name == stream.SLICE
            if not is_copy or is_partial_slice or _is_staged(op):
                affinity = op.attr_text("target_affinity") or stream.inherited_affinity(op)
                device = _device(affinity) if affinity else _ANYWHERE
                rows["placed_on"] += [(result.id, device) for result in op.results]


def _is_staged(copy: Operation) -> bool:
    return "staging" in (stream.lifetime(copy.operands[0]), stream.lifetime(copy.result))


def _copy(request: Request, op: Operation) -> None:
    target = stream.own_affinity(op)
    if op.name == stream.TRANSFER:
        request.rows["relocates"].append((op.id,))
        source = op.attr_text("source_affinity")
        target = op.attr_text("target_affinity") or (source and stream.inherited_affinity(op))
        if source:
            request.rows["copies_from"].append((op.id, _device(source)))
            target = target or _ANYWHERE
    if target:
        request.rows["copies_to"].append((op.id, _device(target)))
