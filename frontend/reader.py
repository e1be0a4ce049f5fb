"""From the bytes of a file, in any of MLIR's three forms, to a Module."""

import codecs

from lastuse.frontend.locations import blank_locations
from lastuse.frontend.names import recover_names
from lastuse.frontend.nesting import NestingLimits, check_nesting
from lastuse.frontend.parser import Parsed, parse_generic
from lastuse.frontend.translator import BYTECODE_MAGIC, Rejected, Translator, choose_translator
from lastuse.frontend.units import is_partial_dump
from lastuse.frontend.untranslated import explained, lacks_symbol, read_untranslated
from lastuse.frontend.weights import lift_weights, split_metadata
from lastuse.ir.module import Module, Source
from lastuse.support.errors import LastuseError, Place
from lastuse.support.timing import Timer


def read_module(
    data: bytes,
    name: str,
    syntax_tool: str | None = None,
    timer: Timer | None = None,
    *,
    first_line: int = 1,
    limits: NestingLimits = NestingLimits(),
) -> Module:
    """Read custom syntax, generic syntax or bytecode. `name` is the file to name in messages.

    `data` starts on `first_line` of that file. Bytecode has no lines, so its lines and names are
    those of the module as `iree-opt` prints it.
    """
    timer = timer or Timer()
    with timer.phase("parse"):
        try:
            try:
                module = _read(data, name, choose_translator(syntax_tool), timer, limits)
            except Rejected as rejection:
                raise explained(rejection, name) from None
            except RecursionError:
                raise LastuseError("a type or attribute nests too deeply", Place(name)) from None
        except LastuseError as error:
            if error.place is None or first_line == 1:
                raise
            line = max(error.place.line, 1) + first_line - 1
            raise LastuseError(error.message, error.place._replace(line=line)) from None
        if first_line > 1:
            _move_down(module, first_line - 1)
        return module


def _read(
    data: bytes, name: str, translator: Translator, timer: Timer, limits: NestingLimits
) -> Module:
    bytecode = data if data.startswith(BYTECODE_MAGIC) else None
    if bytecode:
        with timer.phase("translate"):
            data = _bytecode_text(bytecode, name, translator)
    lifted, weights = lift_weights(data)
    lifted = lifted.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    _check_is_text(lifted, name)
    source = Source(name, lifted.decode(errors="replace"))
    text, metadata = split_metadata(source.text)
    # Latin-1 keeps bytes that are not UTF-8 as they are.
    located = split_metadata(lifted.decode("latin-1"))[0].encode("latin-1") if metadata else lifted
    plain = blank_locations(located)
    check_nesting(plain, name, limits)
    try:
        with timer.phase("translate"):
            translator, generic = _translate(plain, source, translator)
    except Rejected as refusal:
        module = read_untranslated(source, text, refusal, translator)
    else:
        parsed = parse_generic(split_metadata(generic)[0], name, translated=True)
        del generic
        recover_names(parsed, plain)
        module = Module(parsed.root, source)
        if bytecode or plain is not located:
            with timer.phase("translate"):
                generic = translator.to_generic(bytecode or located, aliases=True)
            _copy_origins(module, parse_generic(split_metadata(generic)[0], name))
    module.weights, module.metadata = weights, metadata
    return module


def _bytecode_text(bytecode: bytes, name: str, translator: Translator) -> bytes:
    try:
        return translator.to_custom(bytecode).encode()
    except Rejected as rejection:
        advice = "if it is not damaged, name the mlir-opt that wrote it with --syntax-tool"
        message = f"cannot read this bytecode: {rejection.message}; {advice}"
        raise LastuseError(message, Place(name)) from None


def _check_is_text(data: bytes, name: str) -> None:
    if (offset := data.find(0)) >= 0:
        place = Place(name, data.count(b"\n", 0, offset) + 1, offset - data.rfind(b"\n", 0, offset))
        raise LastuseError("a NUL byte: this is neither UTF-8 text nor MLIR bytecode", place)


def _translate(plain: bytes, source: Source, translator: Translator) -> tuple[Translator, str]:
    try:
        return translator, translator.to_generic(plain)
    except Rejected as refusal:
        # Symbols are resolved last, so all else has been verified.
        if not (lacks_symbol(refusal) and is_partial_dump(source.text)):
            raise
    translator = translator.without_verifier()
    return translator, translator.to_generic(plain)


def _copy_origins(module: Module, located: Parsed) -> None:
    module.locations = located.locations
    for op, twin in zip(module.root.walk(), located.root.walk(), strict=True):
        op.origin = twin.origin


def _move_down(module: Module, lines: int) -> None:
    module.source = Source(module.source.name, "\n" * lines + module.source.text)
    for op in module.root.walk():
        if op.line:
            op.line += lines
