"""Carries SSA names through the translator's printer, which takes them from named locations."""

import re

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.func import has_body
from lastuse.ir.syntax import STRING

# IREE prints the parameters of these as `%arg0`, `%arg1`, ... whatever their uses are called.
_NUMBERS_ITS_PARAMETERS = "util.func"
_SIGNATURE = re.compile(r"^ *util\.func .*\{$", re.MULTILINE)
_PARAMETER = re.compile(rf"{STRING}|%arg(\d+)")


def name_suffix(item: Operation | Value) -> str:
    """The location that makes the printer call `item`, or its results, by their name."""
    if isinstance(item, Value):
        name = _parameter_name(item) if _is_parameter(item) else item.name
    else:
        name = item.results[0].name if item.results else ""
    if not name or name[1].isdigit():
        return " loc(unknown)"
    return f' loc("{name[1:].partition("#")[0]}")'


def name_parameters(printed: str, root: Operation) -> str:
    """Make each `util.func` signature agree with the names that its body uses."""
    if _NUMBERS_ITS_PARAMETERS not in printed:
        return printed
    functions = (
        op
        for op in root.walk({_NUMBERS_ITS_PARAMETERS})
        if op.name == _NUMBERS_ITS_PARAMETERS and has_body(op)
    )

    def rename(signature: re.Match[str]) -> str:
        parameters = next(functions).body.arguments
        return _PARAMETER.sub(
            lambda use: _parameter_name(parameters[int(use[1])]) if use[1] else use[0], signature[0]
        )

    return _SIGNATURE.sub(rename, printed)


def _is_parameter(argument: Value) -> bool:
    block = argument.block
    return block.parent_op.name == _NUMBERS_ITS_PARAMETERS and block is block.region.blocks[0]


def _parameter_name(parameter: Value) -> str:
    """A name that no other parameter has, so that the printer leaves it as it is."""
    is_plain = re.fullmatch(r"%(?!arg\d+$)[A-Za-z_]\w*", parameter.name)
    return parameter.name if is_plain else f"%arg{parameter.index}"
