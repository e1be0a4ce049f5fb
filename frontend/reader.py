"""From the bytes of a file, in any of MLIR's three forms, to a Module."""

import codecs
import re

from lastuse.frontend.locations import blank_locations
from lastuse.frontend.names import recover_names
from lastuse.frontend.parser import Parsed, parse_generic
from lastuse.frontend.translator import BYTECODE_MAGIC, Rejected, Translator, choose_translator
from lastuse.frontend.weights import lift_weights, split_metadata
from lastuse.ir.errors import LastuseError
from lastuse.ir.module import Module, Source
from lastuse.ir.timing import Timer

# What the translator says of an op that it knows. Other complaints may mean another version.
_INVALID = re.compile(
    r"'[\w.]+' op (?!attribute|requires attribute)|dominate|terminator|different type"
)


def read_module(
    data: bytes,
    name: str,
    syntax_tool: str | None = None,
    timer: Timer | None = None,
    *,
    first_line: int = 1,
) -> Module:
    """Read custom syntax, generic syntax or bytecode. `name` is the file to name in messages.

    Bytecode has no lines, so its lines and names are those of the module as `iree-opt` prints it.
    """
    timer = timer or Timer()
    translator = choose_translator(syntax_tool)
    with timer.phase("parse"):
        try:
            return _read(b"\n" * (first_line - 1) + data, name, translator, timer)
        except Rejected as rejection:
            raise rejection.in_file(name) from None


def _read(data: bytes, name: str, translator: Translator, timer: Timer) -> Module:
    bytecode = data if data.startswith(BYTECODE_MAGIC) else None
    if bytecode:
        with timer.phase("translate"):
            data = translator.to_custom(bytecode).encode()
    lifted, weights = lift_weights(data)
    lifted = lifted.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    source = Source(name, lifted.decode(errors="replace"))
    text, metadata = split_metadata(source.text)
    located = text.encode() if metadata else lifted
    plain = blank_locations(located)
    try:
        with timer.phase("translate"):
            generic = translator.to_generic(plain)
    except (Rejected, ImportError) as refusal:
        parsed = _parse_untranslated(text, name, refusal)
        return Module(parsed.root, source, weights, metadata, parsed.locations, translatable=False)
    parsed = parse_generic(split_metadata(generic)[0], name, translated=True)
    recover_names(parsed, plain)
    module = Module(parsed.root, source, weights, metadata)
    if bytecode or plain is not located:
        with timer.phase("translate"):
            generic = translator.to_generic(bytecode or located, aliases=True)
        _copy_origins(module, parse_generic(split_metadata(generic)[0], name))
    return module


def _parse_untranslated(text: str, name: str, refusal: Rejected | ImportError) -> Parsed:
    """Generic text may come from any version or dialect, so the translator need not know it."""
    if isinstance(refusal, Rejected) and _INVALID.search(refusal.message):
        raise refusal
    try:
        return parse_generic(text, name)
    except LastuseError:
        if isinstance(refusal, Rejected):
            raise refusal from None
        raise


def _copy_origins(module: Module, located: Parsed) -> None:
    module.locations = located.locations
    for op, twin in zip(module.root.walk(), located.root.walk(), strict=True):
        op.origin = twin.origin
