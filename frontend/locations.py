"""The `loc(...)` annotations of a file, which say where in the user's model an op came from."""

import re

from lastuse.ir.core import Operation
from lastuse.ir.errors import Place
from lastuse.ir.module import Module
from lastuse.ir.syntax import STRING, end_of_group, unquote

_LOCATION = re.compile(rf"{STRING}|//[^\n]*|[=,\[(<]\s*loc\(|(?<![\w.$%@#!])(loc)\(")
_PART = re.compile(rf"(#[\w$.\-]+)|({STRING})(?::(\d+)(?::(\d+))?)?")


def blank_locations(source: bytes) -> bytes:
    """Overwrite each annotation with spaces, so that the translator reports real positions."""
    if b"loc(" not in source:
        return source
    text, pieces, kept_from = source.decode("latin-1"), [], 0
    for found in _LOCATION.finditer(text):
        if (
            found[1]
            and found.start() >= kept_from
            and (end := end_of_group(text, found.end(1))) > 0
        ):
            pieces += [text[kept_from : found.start()], re.sub(".", " ", text[found.start() : end])]
            kept_from = end
    return "".join([*pieces, text[kept_from:]]).encode("latin-1")


def describe_origin(module: Module, op: Operation) -> str:
    """The innermost file position that the op's location holds, or else its name, or nothing."""
    pending, seen, name = list(_PART.finditer(op.origin))[::-1], set(), ""
    while pending:
        alias, text, line, column = pending.pop().groups()
        if alias and alias not in seen:
            seen.add(alias)
            pending += list(_PART.finditer(module.locations.get(alias, "")))[::-1]
        elif line and unquote(text) not in ("-", "<stdin>"):
            return str(Place(unquote(text), int(line), int(column or 0)))
        elif text and not line:
            name = name or unquote(text)
    return name
