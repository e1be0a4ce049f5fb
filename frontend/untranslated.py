"""What to do with text that the translator refuses: generic text may be of any MLIR version."""

import re
from itertools import accumulate

from lastuse.frontend.parser import parse_generic
from lastuse.frontend.translator import Crashed, Rejected, Translator, Unavailable
from lastuse.frontend.verifier import verify
from lastuse.ir.errors import LastuseError
from lastuse.ir.module import Module, Source

# We read the operands of these by position, so what IREE's version refuses we would misread.
_MODELLED = (
    r"(?:affine|arith|bufferization|builtin|cf|flow|func|linalg|memref|scf|stream|tensor|util)"
)
# What the translator says of an op that it knows. Other complaints may mean another version.
_INVALID = re.compile(
    rf"'{_MODELLED}\.[\w.]+' op |for op {_MODELLED}\.|'[\w.]+' op (?!attribute|requires attribute)"
    r"|dominate|terminator|different type|redefinition|with no block"
)
_UNKNOWN_OP = re.compile(r"unregistered operation '([^']+)' found in dialect")
_UNKNOWN_NAMES_TRIED = 16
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
    if _INVALID.search(refusal.message):
        raise explained(refusal, source.name)
    try:
        parsed = parse_generic(text, source.name)
    except LastuseError as error:
        # Whichever parser read further has found the real fault.
        is_generic = re.match(r'(?:\s|//.*|[#!].*)*+(?:%[^=]*=\s*)?"', text)
        if is_generic and error.place and error.place.line > refusal.line:
            raise
        raise explained(refusal, source.name) from None
    module = Module(parsed.root, source, locations=parsed.locations, translatable=False)
    if _UNKNOWN_OP.search(refusal.message):
        _verify_known_ops(module, text, refusal, translator)
    verify(module)
    if isinstance(refusal, Crashed):
        raise explained(refusal, source.name)
    return module


def explained(refusal: Rejected, name: str) -> LastuseError:
    """The translator's fault as an error, with what the user can do about it."""
    advice = ""
    if lacks_symbol(refusal):
        advice = "; if this is part of a module, dump it whole with --mlir-print-ir-module-scope"
    elif _OTHER_SYNTAX.search(refusal.message) and not isinstance(refusal, Unavailable):
        advice = "; if this is MLIR of another version, name that mlir-opt with --syntax-tool"
    return refusal.in_file(name, advice)


def _verify_known_ops(module: Module, text: str, refusal: Rejected, translator: Translator) -> None:
    """Move the ops that the translator does not know to a dialect that it leaves alone."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    letters = list(text)
    for _ in range(_UNKNOWN_NAMES_TRIED):
        unknown = _UNKNOWN_OP.search(refusal.message)
        if unknown is None:
            break
        named = (op for op in module.root.walk({unknown[1]}) if op.name == unknown[1])
        for op in (inner for outer in named for inner in outer.walk()):
            letters[starts[op.line - 1] + op.column] = "_"
        try:
            translator.to_generic("".join(letters).encode())
        except Rejected as again:
            refusal = again
        else:
            return
    # An unknown op may be what a known one wants as its parent, terminator or callee.
    is_about_unknown = re.search(r"'_|parent|terminat|symbol|reference|affine", refusal.message)
    if isinstance(refusal, Crashed) or (_INVALID.search(refusal.message) and not is_about_unknown):
        raise explained(refusal, module.source.name)
