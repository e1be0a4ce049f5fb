"""The grammar of MLIR's generic form, as a flat list of statements.

A token per punctuation mark is forty times slower than a token per op, so an op is one regular
expression. Regions open and close in statements of their own, so that nesting needs no recursion.
"""

import re
from typing import Protocol

from lastuse.ir.syntax import STRING, SUFFIX_IDENTIFIER, end_of_group

#: A location in the text that the translator read from memory or from its standard input.
POSITION = r'"(?:-|<stdin>)":(?P<line>\d{1,9}):(?P<column>\d{1,9})'

# A pattern cannot count. `hide_deep_brackets` makes deeper text fit.
_BRACKET_DEPTH = 6
_GAP = r"\s*+(?://[^\n]*+\s*+)*+"


def _inside(opening: str, closing: str) -> str:
    """A pattern for what stands between two brackets, which may nest."""
    plain = rf'(?:[^{opening}{closing}"\-]++|->|-|{STRING}'
    pattern = f"{plain})*+"
    for _ in range(_BRACKET_DEPTH):
        pattern = rf"{plain}|{opening}{pattern}{closing})*+"
    return pattern


_BRACES, _PARENTHESES, _ANGLES = _inside("{", "}"), _inside(r"\(", r"\)"), _inside("<", ">")
_TYPE = rf"[!\w$.]++(?:<{_ANGLES}>)?"
_HEAD = (
    rf"(?:(?P<results>%[\w$.\-:,%\s]++)={_GAP})?(?P<name>{STRING}){_GAP}"
    rf"\((?P<operands>[^()]*+)\){_GAP}(?:\[(?P<successors>[^\]]*+)\]{_GAP})?"
    rf"(?:<\{{(?P<properties>{_BRACES})\}}>{_GAP})?"
)
_TAIL = (
    rf"(?:\{{(?P<attributes>{_BRACES})\}}{_GAP})?:{_GAP}"
    rf"(?P<signature>\({_PARENTHESES}\)\s*->\s*(?:\({_PARENTHESES}\)|{_TYPE}))"
    rf"(?: loc\((?P<location>{POSITION}|\#loc\d*)\))?"
)


class Statements(Protocol):
    """What a reader does with each kind of statement."""

    def operation(self, head: re.Match[str], tail: re.Match[str] | None) -> None: ...
    def familiar_operations(self, start: int) -> int: ...
    def next_region(self, start: int) -> None: ...
    def last_region(self, start: int, tail: re.Match[str]) -> None: ...
    def block(self, start: int, label: str, arguments: str) -> None: ...
    def location(self, text: str) -> None: ...
    def alias(self, name: str, text: str) -> None: ...
    def error(self, offset: int, message: str) -> Exception: ...


_SPACE = re.compile(_GAP)
_OPERATION = re.compile(rf"{_HEAD}(?P<regions>\({_GAP}\{{)?")
_OPERATION_END = re.compile(_TAIL)
_REGION_END = re.compile(rf"\}}{_GAP}(?:,{_GAP}\{{|(?P<last>\)){_GAP})")
_BLOCK = re.compile(rf"(\^{SUFFIX_IDENTIFIER}){_GAP}(?::|(?=\())")
_PRINTED_BLOCK = re.compile(r'(\^bb\d++)\(((?:%arg\d++: \w++ loc\("-":\d++:\d++\)(?:, )?)++)\):')
_ALIAS = re.compile(rf"([#!]{SUFFIX_IDENTIFIER})\s*=\s*")
_REST_OF_LINE = re.compile(rf'(?:->|[^\n"(\[{{</]|{STRING})*+')
_COLON = re.compile(rf"{_GAP}:")

_FLAT = rf"(?:{STRING}|[\w:#, ]++)*+"
_PRINTED_LOCATION_ALIAS = re.compile(
    rf"\n(#loc\d*+) = (loc\({_FLAT}(?:\({_FLAT}\)|\[{_FLAT}\])?\))$", re.MULTILINE
)
#: An op as MLIR prints it, with at most one result. The groups are the result, the name, the
#: operands, all that follows up to the location, the location, and its line and column.
PRINTED_OPERATION = re.compile(
    rf'\n *+(?:(%\d++) = )?+("[^"\\\n]++")\(([^)\n]*+)\)( [^\n]*) loc\(({POSITION}|#loc\d*+)\)$',
    re.MULTILINE,
)

_BRACKETS = "(){}<>"
# Lone surrogates, which no decoded text holds.
_STAND_INS = "".join(chr(0xD800 + index) for index in range(len(_BRACKETS)))
_BRACKET = re.compile(rf"{STRING}|//[^\n]*|->|[<>]=|(?P<open>[({{<])|(?P<close>[)}}>])")
_REGION_MARK = re.compile(rf"\({_GAP}\{{|\}}{_GAP},{_GAP}\{{")
RESTORE_BRACKETS = str.maketrans(_STAND_INS, _BRACKETS)


def hide_deep_brackets(text: str) -> str:
    """Put stand-ins for the brackets of types and attributes that nest beyond the patterns."""
    pieces, kept_from, depth = [], 0, 0
    skip_to = 0
    for token in _BRACKET.finditer(text):
        start = token.start()
        if start < skip_to or not token.lastgroup:
            continue
        if not depth and (mark := _REGION_MARK.match(text, start)):
            skip_to = mark.end()
            continue
        depth += token.lastgroup == "open"
        if depth > _BRACKET_DEPTH:
            pieces += [text[kept_from:start], _STAND_INS[_BRACKETS.index(token[0])]]
            kept_from = start + 1
        depth -= token.lastgroup == "close" and depth > 0
    return "".join([*pieces, text[kept_from:]])


def read_statements(text: str, reader: Statements) -> int:
    """Hand each statement of `text` to `reader`. Returns the offset of the first text not read."""

    def skip(pattern: re.Pattern[str], start: int) -> int:
        match = pattern.match(text, start)
        return match.end() if match else start

    def group_end(start: int) -> int:
        end = end_of_group(text, start)
        if end < 0:
            raise reader.error(start, "this bracket is never closed")
        return end

    def operation(start: int) -> int | None:
        if not (head := _OPERATION.match(text, start)):
            return None
        tail = None
        if not (head["regions"] or (tail := _OPERATION_END.match(text, head.end()))):
            return None
        reader.operation(head, tail)
        return reader.familiar_operations((tail or head).end())

    def region_end(start: int) -> int | None:
        if not (match := _REGION_END.match(text, start)):
            return None
        if not match["last"]:
            reader.next_region(start)
            return match.end()
        if not (tail := _OPERATION_END.match(text, match.end())):
            return None
        reader.last_region(start, tail)
        return reader.familiar_operations(tail.end())

    def block(start: int) -> int | None:
        if match := _PRINTED_BLOCK.match(text, start):
            reader.block(start, *match.groups())
            return reader.familiar_operations(match.end())
        if not (match := _BLOCK.match(text, start)):
            return None
        if match[0].endswith(":"):
            reader.block(start, match[1], "")
            return match.end()
        end = group_end(match.end())
        if not (colon := _COLON.match(text, end)):
            raise reader.error(end, "expected ':' after the block's arguments")
        reader.block(start, match[1], text[match.end() + 1 : end - 1])
        return reader.familiar_operations(colon.end())

    def location(start: int) -> int | None:
        if not text.startswith("loc(", start):
            return None
        end = group_end(start + len("loc"))
        reader.location(text[start + len("loc(") : end - 1])
        return end

    def alias(start: int) -> int | None:
        if not (match := _ALIAS.match(text, start)):
            return None
        end = skip(_REST_OF_LINE, match.end())
        while text.startswith(tuple("([{<"), end):
            end = skip(_REST_OF_LINE, group_end(end))
        reader.alias(match[1], text[match.end() : end].strip())
        while match := _PRINTED_LOCATION_ALIAS.match(text, end):
            reader.alias(*match.groups())
            end = match.end()
        return end

    statements = {"}": region_end, "^": block, "l": location, "#": alias, "!": alias}
    start = skip(_SPACE, 0)
    while end := statements.get(text[start : start + 1], operation)(start):
        start = skip(_SPACE, end)
    return start
