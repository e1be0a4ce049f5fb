"""Which constants may be looked at, and which values an op is computed from."""

from collections.abc import Sequence

from lastuse.ir.attributes import entries, parse_attribute
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.identities import DIMS, SELECTORS
from lastuse.ir.types import Type

#: No larger constant is made or decoded: it would be a weight.
LARGEST_FOLDED_BYTES = 1024

_CONSTANTS = frozenset({"arith.constant", "index.bool.constant", "index.constant"})
#: Folding honours these, or they only promise something about the operands.
_UNDERSTOOD = frozenset(
    """fastmath isExact map nonNeg operandSegmentSizes overflowFlags pred predicate reassociation
    static_offsets static_output_shape static_sizes static_strides""".split()  # noqa: SIM905
)
#: The low bits of their results depend only on the low bits of their operands.
_WRAPPING = frozenset(f"index.{name}" for name in ("add", "and", "mul", "or", "sub", "xor"))
_UNSIGNED = frozenset(f"index.{name}" for name in ("castu", "ceildivu", "divu", "remu", "shru"))


def is_understood(op: Operation) -> bool:
    """Whether no attribute, such as a rounding mode, may change what `op` computes."""
    return all(entries(text).keys() <= _UNDERSTOOD for text in (op.properties, op.attributes))


def depends_on_index_width(op: Operation, constants: Sequence[str]) -> bool:
    """Whether an op of `index` may give another value at 32 bits than at 64. Errs towards yes."""
    if not op.name.startswith("index.") or op.name in _WRAPPING:
        return False
    if op.name.startswith("index.cast") and op.result.type.width <= 32:
        return False
    pairs = zip(constants, op.operands, strict=True)
    numbers = [parse_attribute(text) for text, value in pairs if value.type.kind == "index"]
    least = 0 if op.name in _UNSIGNED else 1 - 2**31
    if op.name.startswith("index.sh") and not 0 <= numbers[1] < 32:
        return True
    return not all(least <= number < 2**31 for number in numbers)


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
