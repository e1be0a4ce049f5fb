"""The stream ops that move data, whose data they take, and the operands that a dispatch repeats."""

from collections import Counter

from lastuse.frontend.facts.provider import Facts, Request, provides
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream

_MOVERS = {stream.CLONE: "clone", stream.SLICE: "slice", stream.UPDATE: "update"}


@provides("repeated_binding", "moves_data", "takes_data")
def _spellings(request: Request) -> None:
    rows = request.rows
    for op in request.program.ops:
        if op.name in _MOVERS:
            _mover(rows, op)
        elif op.name in stream.DISPATCHES and (tied := stream.ties(op).values()):
            counts = Counter(value for value in op.operands if value.type.kind == "resource")
            rows["repeated_binding"] += [
                (op.id, index, value.id, int(index in tied))
                for index, value in enumerate(op.operands)
                if counts[value] > 1
            ]


def _mover(rows: Facts, op: Operation) -> None:
    is_whole = op.name == stream.SLICE and stream.is_whole_slice(op)
    kind = "whole_slice" if is_whole else _MOVERS[op.name]
    rows["moves_data"].append((op.id, kind, op.block.id, len(op.result.uses)))
    taken: dict[str, Value] = {}
    if op.name == stream.CLONE:
        taken["clones"] = op.operands[0]
    elif op.name == stream.UPDATE:
        target, taken["inserts"] = op.operands[0], op.operands[4]
        if stream.replaces_all(op) and taken["inserts"].type is target.type:
            taken["replaces"] = target
    sources = ((how, value.producer) for how, value in taken.items())
    rows["takes_data"] += [(op.id, how, it.id) for how, it in sources if it and it.name in _MOVERS]


PROVIDERS = [_spellings]
