"""Constants."""

from lastuse.ir.core import Value

CONSTANTS = frozenset({"arith.constant", "index.constant"})


def constant_integer(value: Value) -> int | None:
    """The integer that `value` is a constant of, or None."""
    op = value.producer
    if op is None or op.name not in CONSTANTS:
        return None
    number = op.attr("value")
    return int(number) if isinstance(number, int) else None
