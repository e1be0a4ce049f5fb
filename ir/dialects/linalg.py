"""The structured ops of `linalg`."""

from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value

FILL = "linalg.fill"
GENERIC = "linalg.generic"


def is_structured(op: Operation) -> bool:
    return op.name.startswith("linalg.") and bool(op.regions)


def destinations(op: Operation) -> list[int]:
    """The last tensors, one for each result. On memrefs the `outs`, or else all of them."""
    if op.results:
        tensors = [at for at, value in enumerate(op.operands) if value.type.kind == "tensor"]
        return tensors[-len(op.results) :]
    first = op.attr("operandSegmentSizes", (0,))[0] if is_structured(op) else 0
    return [at for at in range(first, len(op.operands)) if op.operands[at].type.kind == "memref"]


def create_fill(at: Builder, scalar: Value, target: Value) -> Operation:
    """Insert a `linalg.fill` of a tensor or memref whose elements have the type of `scalar`."""
    results = [target.type] if target.type.kind == "tensor" else []
    op = at.create_segmented(FILL, [[scalar], [target]], results)
    body = op.add_region().add_block([scalar.type] * 2)
    Builder.at_end(body).create("linalg.yield", body.arguments[:1])
    return op
