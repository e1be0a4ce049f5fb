"""The structured ops of `linalg`."""

from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.ops import record_of

FILL = "linalg.fill"
GENERIC = "linalg.generic"
SCATTER = "iree_linalg_ext.scatter"


def is_structured(op: Operation) -> bool:
    return op.name.startswith("linalg.") and bool(op.regions)


def has_destinations(op: Operation) -> bool:
    """Whether `op` reads its first operands and overwrites the last, one for each result."""
    return is_structured(op) or op.name == "linalg.softmax"


def in_step(op: Operation, read: int, written: int) -> bool:
    """Whether one iteration alone touches an element of either operand, at the same indices."""
    test = record_of(op).in_step
    return test is not None and test(op, read, written)


def create_fill(at: Builder, scalar: Value, target: Value) -> Operation:
    """Insert a `linalg.fill` of a tensor or memref whose elements have the type of `scalar`."""
    results = [target.type] if target.type.kind == "tensor" else []
    op = at.create_segmented(FILL, [[scalar], [target]], results)
    body = op.add_region().add_block([scalar.type] * 2)
    Builder.at_end(body).create("linalg.yield", body.arguments[:1])
    return op
