"""What to do with text that the translator refuses: generic text may be of any MLIR version."""

import re
from itertools import accumulate

from lastuse.frontend.parser import parse_generic
from lastuse.frontend.translator import Crashed, Rejected, Translator, Unavailable
from lastuse.frontend.verifier import verify
from lastuse.ir.module import Module, Source
from lastuse.support.errors import LastuseError

# We read the operands of these by position, so what IREE's version refuses we would misread.
_MODELLED = (
    r"(?:affine|arith|bufferization|builtin|cf|flow|func|linalg|memref|scf|stream|tensor|util)"
)
# What the translator says of an op that it knows. Other complaints may mean another version.
_INVALID = re.compile(
    rf"'{_MODELLED}\.[\w.]+' op |for op {_MODELLED}\.|'[\w.]+' op (?!attribute|requires attribute)"
    r"|dominate|terminator|different type|redefinition|with no block"
)
# An unknown op may be what a known one wants as its parent, terminator or callee.
_ABOUT_NEIGHBOUR = re.compile(r"'_|parent|terminat|symbol|reference|affine")
_OTHER_SYNTAX = re.compile(
    r"^custom op |unknown|unregistered|[Dd]ialect|^'[\w.]+' op requires attr"
)
_MISSING_SYMBOL = re.compile(
    r"undefined (?:global|entry point|function|callee)|does not reference a valid|unknown symbol"
    r"|not found in any parent scope|could not (?:find|be resolved)"
)


def lacks_symbol(refusal: Rejected) -> bool:
    """Whether the fault is a function, global or executable that the text does not define."""
    return _MISSING_SYMBOL.search(refusal.message) is not None


def read_untranslated(
    source: Source, text: str, refusal: Rejected, translator: Translator
) -> Module:
    """Read `text` with our own parser, unless it is invalid in every version."""
    if refusal.message == "unexpected character" and "\x1b[" in text:
        raise refusal.in_file(source.name, "; remove the terminal's colour codes from this file")
    try:
        parsed = parse_generic(text, source.name)
    except LastuseError as error:
        # Whichever parser read further has found the real fault.
        is_generic = re.match(r'(?:\s|//.*|[#!].*)*+(?:%[^=]*=\s*)?"', text)
        if (
            is_generic
            and error.place
            and error.place.line > refusal.line
            and not _INVALID.search(refusal.message)
        ):
            raise
        raise explained(refusal, source.name) from None
    module = Module(parsed.root, source, locations=parsed.locations, translatable=False)
    fault = (
        None
        if isinstance(refusal, Unavailable)
        else _fault_of_known_op(module, text, refusal, translator)
    )
    if fault and not isinstance(fault, Crashed):
        raise explained(fault, source.name)
    verify(module)
    if fault:
        raise explained(fault, source.name)
    return module


def explained(refusal: Rejected, name: str) -> LastuseError:
    """The translator's fault as an error, with what the user can do about it."""
    advice = ""
    if lacks_symbol(refusal):
        advice = "; if this is part of a module, dump it whole with --mlir-print-ir-module-scope"
    elif _OTHER_SYNTAX.search(refusal.message) and not isinstance(refusal, Unavailable):
        advice = "; if this is MLIR of another version, name that mlir-opt with --syntax-tool"
    return refusal.in_file(name, advice)


def _fault_of_known_op(
    module: Module, text: str, refusal: Rejected, translator: Translator
) -> Rejected | None:
    """Ask again, with the unknown ops and all they hold moved to a dialect that nothing checks."""
    unknown = translator.unknown_ops({op.name for op in module.root.walk()})
    if unknown:
        starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        letters = list(text)
        outermost = (op for op in module.root.walk(unknown) if op.name in unknown)
        for op in (inner for outer in outermost for inner in outer.walk()):
            letters[starts[op.line - 1] + op.column] = "_"
        try:
            translator.to_generic("".join(letters).encode())
        except Rejected as again:
            # What is said again was not caused by the move.
            is_new = again.message != refusal.message
            if is_new and _ABOUT_NEIGHBOUR.search(again.message) and not isinstance(again, Crashed):
                return None
            refusal = again
        else:
            return None
    return refusal if isinstance(refusal, Crashed) or _INVALID.search(refusal.message) else None
