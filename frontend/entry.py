"""Finds the entry function, and checks what the user says about its arguments."""

from collections.abc import Iterable
from dataclasses import replace

from lastuse.frontend.settings import Settings
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func
from lastuse.ir.module import Module
from lastuse.ir.types import Type
from lastuse.support.errors import LastuseError, Place

_BUFFER_KINDS = ("tensor", "memref", "resource")
_HANDLES = ("!hal.buffer", "!hal.buffer_view", "!util.buffer")
_NAMES_LISTED = 8
_ASYNC = "$async"


def find_entry(module: Module, name: str | None = None) -> Operation:
    """The function called `name`. Without a name: `main`, or else the only public function."""
    wanted = "main" if name is None else name.removeprefix("@")
    if named := entry_functions(module, wanted):
        return named[0]
    public = [function for function in _functions(module) if func.is_public(function)]
    # The twin of a function is no second choice.
    twins = {f"{func.function_name(function)}{_ASYNC}" for function in public}
    public = [function for function in public if func.function_name(function) not in twins]
    if name is None and len(public) == 1:
        return public[0]
    names = [f"@{func.function_name(function)}" for function in public[:_NAMES_LISTED]]
    listed = ", ".join(names) + ", ..." * (len(public) > len(names))
    advice = f"; choose one with --entry: {listed}" if public else ", and no public function"
    place = Place(module.source.name, module.root.line or min((f.line for f in public), default=0))
    raise LastuseError(f"there is no function @{wanted} with a body{advice}", place)


def entry_functions(module: Module, name: str) -> list[Operation]:
    """The outermost function called `name`, and the twin with fences that holds its body."""
    functions = _functions(module)
    named = [function for function in functions if function.attr("sym_name") == name]
    if not named:
        return []
    entry = min(named, key=lambda function: sum(1 for _ in function.ancestors()))
    beside = (function for function in functions if function.parent is entry.parent)
    return [entry, *(twin for twin in beside if twin.attr("sym_name") == name + _ASYNC)]


def _functions(module: Module) -> list[Operation]:
    ops = module.root.walk(func.FUNCTIONS | func.EXECUTABLES)
    return [op for op in ops if op.name in func.FUNCTIONS and func.has_body(op)]


def with_entry(settings: Settings, module: Module, name: str | None) -> Settings:
    """`settings` for the entry function that `find_entry` gives, if its donations suit that."""
    entry = find_entry(module, name)
    check_donations(module, entry, settings.donate)
    return replace(settings, entry=func.function_name(entry))


def check_donations(module: Module, entry: Operation, donate: Iterable[int]) -> None:
    """Each donated argument must exist and be a buffer."""
    arguments, name = entry.body.arguments, func.function_name(entry)
    for index in donate:
        if not 0 <= index < len(arguments):
            held = f"arguments 0 to {len(arguments) - 1}" if arguments else "no arguments"
            raise module.error(entry, f"--donate {index}: @{name} has {held}")
        if not _is_buffer(type := arguments[index].type):
            cause = f"argument {index} of @{name} is {type}, not a buffer"
            raise module.error(entry, f"--donate {index}: {cause}")


def _is_buffer(type: Type) -> bool:
    return type.kind in _BUFFER_KINDS or type.text in _HANDLES
