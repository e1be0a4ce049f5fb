"""Which constants may be looked at, and which values an op is computed from."""

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.identities import DIMS, SELECTORS
from lastuse.ir.types import Type

#: No larger constant is made or decoded: it would be a weight.
LARGEST_FOLDED_BYTES = 1024

_CONSTANTS = frozenset({"arith.constant", "index.bool.constant", "index.constant"})


def is_small(type: Type) -> bool:
    """Whether a constant of this type is a plain number, or a few of them."""
    if type.kind == "memref" or type.parameters or "[" in type.text:
        return False
    is_number = type.element.kind in ("index", "integer", "float")
    return is_number and 0 < (type.byte_size or 0) <= LARGEST_FOLDED_BYTES


def literal(value: Value) -> str | None:
    """The attribute of a constant that is small or a splat."""
    op = value.producer
    if op is None or op.name not in _CONSTANTS:
        return None
    text = op.attr_text("value") or ""
    if not value.type.is_shaped:
        return text
    if not text.startswith("dense<"):
        return None
    return text if is_small(value.type) or text[6] not in '[">' else None


def fold_inputs(op: Operation) -> list[Value]:
    """The values that must be constants for `op` to be folded."""
    if op.name in DIMS:
        return op.operands[1:]
    return op.operands[: SELECTORS.get(op.name)]
