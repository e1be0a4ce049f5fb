"""The grammar of MLIR's generic form, as a flat list of statements.

A token per punctuation mark is forty times slower than a token per op, so an op is one regular
expression. Regions open and close in statements of their own, so that nesting needs no recursion.
"""

import re
from collections.abc import Callable
from typing import Protocol

import pyparsing as pp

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

Handler = Callable[[re.Match[str]], None]


class Statements(Protocol):
    """What a reader does with each kind of statement."""

    def operation(self, match: re.Match[str]) -> None: ...
    def familiar_operations(self, start: int) -> int: ...
    def next_region(self, match: re.Match[str]) -> None: ...
    def last_region(self, match: re.Match[str]) -> None: ...
    def block(self, match: re.Match[str], arguments: str) -> None: ...
    def location(self, match: re.Match[str], text: str) -> None: ...
    def alias(self, match: re.Match[str], text: str) -> None: ...


_OPERATION = rf"{_GAP}(?P<start>){_HEAD}(?:(?P<regions>\({_GAP}\{{)|{_TAIL})"
_NEXT_REGION = rf"{_GAP}(?P<start>)\}}{_GAP},{_GAP}\{{"
_LAST_REGION = rf"{_GAP}(?P<start>)\}}{_GAP}\){_GAP}{_TAIL}"
_BLOCK = rf"{_GAP}(?P<start>)(?P<label>\^{SUFFIX_IDENTIFIER}){_GAP}(?::|(?=\())"
_LOCATION = rf"{_GAP}(?P<start>)loc(?=\()"
_ALIAS = (
    rf"{_GAP}(?P<start>)(?P<alias>[#!]{SUFFIX_IDENTIFIER})\s*=\s*"
    rf'(?P<head>(?:[^\n"(\[{{</]|{STRING})*+)'
)
_REST_OF_LINE = re.compile(rf'(?:->|[^\n"(\[{{</]|{STRING})*+')
_COLON = re.compile(rf"{_GAP}:")

#: An op as the translator prints it, with at most one result. The groups are the result, the name,
#: the operands, all that follows up to the location, the line and the column.
PRINTED_OPERATION = re.compile(
    r'\n *+(?:(%\d++) = )?+("[^"\\]++")\(([^)]*+)\)( [^\n]*) loc\("(?:-|<stdin>)":(\d++):(\d++)\)$',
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


class _Statement(pp.Token):
    """A regular expression, then whatever bracketed text `handler` goes on to read."""

    def __init__(self, pattern: str, handler: Callable[[re.Match[str]], int | None]) -> None:
        super().__init__()
        self.leave_whitespace()
        self._pattern, self._handler = pattern, handler
        self._match: Callable[[str, int], re.Match[str] | None] = re.compile(pattern).match

    def _generateDefaultName(self) -> str:
        return "a statement"

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, list[str]]:
        match = self._match(instring, loc)
        if match is None:
            raise pp.ParseException(instring, loc, "expected an op, a block or an alias", self)
        return self._handler(match) or match.end(), []


def read_statements(text: str, reader: Statements) -> int:
    """Hand each statement of `text` to `reader`. Returns the offset of the first text not read."""

    def group_end(start: int) -> int:
        end = end_of_group(text, start)
        if end < 0:
            raise pp.ParseFatalException(text, start, "this bracket is never closed")
        return end

    def block(match: re.Match[str]) -> int:
        if match[0].endswith(":"):
            reader.block(match, "")
            return match.end()
        end = group_end(match.end())
        colon = _COLON.match(text, end)
        if colon is None:
            raise pp.ParseFatalException(text, end, "expected ':' after the block's arguments")
        reader.block(match, text[match.end() + 1 : end - 1])
        return colon.end()

    def location(match: re.Match[str]) -> int:
        end = group_end(match.end())
        reader.location(match, text[match.end() + 1 : end - 1])
        return end

    def alias(match: re.Match[str]) -> int:
        end = match.end()
        while text[end : end + 1] in tuple("([{<"):
            rest = _REST_OF_LINE.match(text, group_end(end))
            end = rest.end() if rest else end
        reader.alias(match, text[match.start("head") : end].strip())
        return end

    def operation(match: re.Match[str]) -> int:
        reader.operation(match)
        return reader.familiar_operations(match.end())

    statement = pp.MatchFirst(
        [
            _Statement(_OPERATION, operation),
            _Statement(_LAST_REGION, reader.last_region),
            _Statement(_BLOCK, block),
            _Statement(_NEXT_REGION, reader.next_region),
            _Statement(_LOCATION, location),
            _Statement(_ALIAS, alias),
        ]
    )
    rest = pp.Regex(_GAP).leave_whitespace().set_parse_action(lambda _, at, gap: at + len(gap[0]))
    program = (pp.ZeroOrMore(statement) + rest).leave_whitespace().parse_with_tabs()
    return int(program.parse_string(text)[0])
