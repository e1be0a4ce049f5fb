"""Functions, calls and returns, of the `func` and `util` dialects alike."""

from collections.abc import Mapping
from typing import Any

from lastuse.ir.core import Operation

INITIALIZER = "util.initializer"
FUNCTIONS = frozenset({"func.func", "util.func", INITIALIZER})
CALLS = frozenset({"func.call", "util.call"})
RETURNS = frozenset({"func.return", "util.return"})
#: Device code. Host passes and analyses do not look inside.
EXECUTABLES = frozenset({"flow.executable", "hal.executable", "stream.executable"})


def function_name(function: Operation) -> str:
    return str(function.attr("sym_name", "<initializer>"))


def is_public(symbol: Operation) -> bool:
    """Whether code outside the module can name this function or global."""
    return symbol.name != INITIALIZER and symbol.attr("sym_visibility") != "private"


def has_body(function: Operation) -> bool:
    return bool(function.regions and function.regions[0].blocks)


def argument_attributes(function: Operation, index: int) -> Mapping[str, Any]:
    listed = function.attr("arg_attrs")
    return listed[index] if listed else {}


def enclosing_function(op: Operation) -> Operation | None:
    """The function that `op` is, or is inside."""
    if op.name in FUNCTIONS:
        return op
    return next((outer for outer in op.ancestors() if outer.name in FUNCTIONS), None)
