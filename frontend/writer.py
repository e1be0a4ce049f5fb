"""From a Module to the bytes of a file."""

from collections.abc import Iterator

from lastuse.frontend.printer import Suffix, print_generic
from lastuse.frontend.spelling import name_parameters, name_suffix
from lastuse.frontend.translator import Rejected, choose_translator
from lastuse.frontend.units import is_partial_dump
from lastuse.frontend.untranslated import lacks_symbol
from lastuse.frontend.weights import restore_weights, split_metadata
from lastuse.ir.core import Operation, Value
from lastuse.ir.module import Module
from lastuse.ir.syntax import quote
from lastuse.support.errors import LastuseError, Place
from lastuse.support.timing import Timer


def write_module(
    module: Module,
    syntax_tool: str | None = None,
    timer: Timer | None = None,
    *,
    generic: bool = False,
    locations: bool = False,
) -> Iterator[bytes | memoryview]:
    """Return the module as pieces of text, verified and in its usual syntax unless `generic`.

    Values keep their names, except that MLIR renumbers those like `%0`. With `locations`, each op
    carries its `loc(...)`, or else its position in the file that it was read from.
    """
    timer = timer or Timer()
    with timer.phase("print"):
        custom = module.translatable and not generic
        suffix = _location_suffix(module) if locations else name_suffix if custom else _no_suffix
        text = print_generic(module.root, suffix, aliases=custom)
        if locations:
            aliases = "".join(f"{name} = loc({it})\n" for name, it in module.locations.items())
            text = aliases + text
        if custom:
            with timer.phase("translate"):
                text = _pretty(text, module, syntax_tool, locations)
        text = "\n\n".join(filter(None, (text.rstrip(), module.metadata))) + "\n"
        return restore_weights(text, module.weights)


def _pretty(text: str, module: Module, syntax_tool: str | None, locations: bool) -> str:
    translator, flags = (
        choose_translator(syntax_tool),
        {"names": not locations, "locations": locations},
    )
    try:
        try:
            printed = translator.to_custom(text.encode(), **flags)
        except Rejected as refusal:
            if not (lacks_symbol(refusal) and is_partial_dump(module.source.text)):
                raise
            printed = translator.without_verifier().to_custom(text.encode(), **flags)
    except Rejected as rejection:
        message = f"the rewritten module does not verify: {rejection.message}"
        raise LastuseError(message, Place(module.source.name)) from None
    printed = split_metadata(printed)[0]
    return printed if locations else name_parameters(printed, module.root)


def _no_suffix(item: Operation | Value) -> str:
    return ""


def _location_suffix(module: Module) -> Suffix:
    file = quote(module.source.name)

    def suffix(item: Operation | Value) -> str:
        op = item.block.parent_op if isinstance(item, Value) else item
        return f" loc({op.origin or f'{file}:{op.line}:{op.column}'})"

    return suffix
