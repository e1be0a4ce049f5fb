"""Lexical pieces of MLIR that the grammars of ops, types and attributes share."""

import re
from functools import lru_cache

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
IDENTIFIER = r"[A-Za-z_][\w$.]*+"
SUFFIX_IDENTIFIER = r"[\w$.\-]++"

_BRACKET_OR_COMMA = re.compile(rf"{STRING}|//[^\n]*|->|>=(?=\s*[\w(-])|<=|[\[\](){{}}<>,]")
# Most groups are lists of numbers or positions, and can be passed over in one step.
_FLAT_GROUP = r'<[\w :,?*]*+>(?!=)|\("-":\d++:\d++\)|\[[\d ,?]*+\]'
_LIST_MARK = re.compile(rf"{_FLAT_GROUP}|{_BRACKET_OR_COMMA.pattern}")
_ESCAPE = re.compile(rb'\\([0-9A-Fa-f]{2}|[nt"\\])')
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_OPENING, _CLOSING = frozenset("([{<"), frozenset(")]}>")
_PARTNERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside all brackets and strings."""
    if "," not in text:
        return [text] if (text := text.strip()) else []
    parts, start, depth = [], 0, 0
    for token in _LIST_MARK.finditer(text):
        mark = token.group()
        if mark in _OPENING:
            depth += 1
        elif mark in _CLOSING:
            depth -= 1
        elif mark == "," and not depth:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    last = text[start:].strip()
    return [*parts, last] if last or parts else []


def end_of_group(text: str, start: int) -> int:
    """Return the offset just past the bracket that closes the one at `start`, or -1."""
    depth = 0
    for token in _BRACKET_OR_COMMA.finditer(text, start):
        mark = token.group()
        if mark in _OPENING:
            depth += 1
        elif mark in _CLOSING:
            depth -= 1
            if not depth:
                return token.end()
    return -1


def is_balanced(text: str) -> bool:
    """Whether each string ends, and each bracket is closed by its own kind."""
    expected = []
    for mark in _BRACKET_OR_COMMA.findall(text):
        if mark in _OPENING:
            expected.append(_PARTNERS[mark])
        elif mark in _CLOSING and (not expected or expected.pop() != mark):
            return False
    return not expected and '"' not in re.sub(STRING, "", text)


def blank_comments(text: str) -> str:
    """Overwrite each comment with spaces."""
    return re.sub(rf"({STRING})|//[^\n]*", lambda it: it[1] or " " * len(it[0]), text)


def unquote(literal: str) -> str:
    """Return the text that a string literal, or a bare name, stands for."""
    if not literal.startswith('"'):
        return literal
    raw = _ESCAPE.sub(
        lambda escape: _NAMED_ESCAPES.get(escape[1]) or bytes.fromhex(escape[1].decode()),
        literal[1:-1].encode(),
    )
    return raw.decode(errors="backslashreplace")


def quote(text: str) -> str:
    """Return `text` as a string literal."""
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in text.encode())
    return f'"{"".join(plain)}"'


@lru_cache(maxsize=1024)
def quote_if_needed(name: str) -> str:
    """Return `name` as it is written after `@` or as a dictionary key."""
    return name if name.isascii() and re.fullmatch(IDENTIFIER, name) else quote(name)
