"""The tokens of a `.dl` file, and a cursor over them for the grammar."""

import inspect
import re
from bisect import bisect_right
from collections.abc import Callable, Container
from typing import TypeVar

from lastuse.support.errors import LastuseError, Place

_Item = TypeVar("_Item")

FUNCTORS = {"cat", "ord", "range", "strlen", "substr", "autoinc", "recursive_iteration_cnt"}
FUNCTORS |= {"to_float", "to_number", "to_string", "to_unsigned"}
TAGS = {"overridable", "inline", "no_inline", "magic", "no_magic", "brie", "btree_delete", "btree"}
TAGS |= {"eqrel", "input", "output", "printsize"}
_RESERVED = FUNCTORS | TAGS | {"band", "bor", "bxor", "bnot", "bshl", "bshr", "bshru", "land"}
_RESERVED |= {"lor", "lxor", "lnot", "match", "contains", "count", "sum", "min", "max", "mean"}
_RESERVED |= {"as", "nil", "true", "false", "stateful", "debug_delta", "choice-domain", "_"}

END = ""
_TOKEN = re.compile(
    r"(?:\s++|//[^\n]*+|/\*[\s\S]*?\*/|@!?\[[^\]]*+\])*+"
    r"(choice-domain\b|[A-Za-z_?][A-Za-z0-9_?]*+"
    r"|[0-9]+\.[0-9]+|(?:0x[0-9a-fA-F]+|0b[01]+|[0-9]+)u?"
    r'|"(?:\\.|[^"\\])*+"|:-|<:|[<>!]=|(?:@@?|#)\w+|\S|\Z)'
)
_NAME_START = re.compile("[A-Za-z_?]")
_ESCAPES = dict(zip("\"'\\abfnrtv", "\"'\\\a\b\f\n\r\t\v", strict=True))


class Tokens:
    """`next` is the token to be read, or `END`. A method that cannot read its part raises."""

    def __init__(self, file: str, text: str) -> None:
        self._file, self._text = file, text
        self._found = list(_TOKEN.finditer(text))
        self._tokens = [*(found[1] for found in self._found), END, END]
        #: The tokens that can name something.
        self.names = set(filter(_NAME_START.match, set(self._tokens) - _RESERVED))
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
        self.index, self.next = 0, self._tokens[0]

    def take(self) -> str:
        taken = self.next
        self.index += 1
        self.next = self._tokens[self.index]
        return taken

    def rewind(self, index: int) -> None:
        self.index, self.next = index, self._tokens[index]

    def peek(self, ahead: int) -> str:
        return self._tokens[self.index + ahead]

    def skip(self, token: str) -> bool:
        """Take `token` if it is next."""
        return self.next == token and bool(self.take())

    def expect(self, token: str) -> None:
        if self.next != token:
            raise self.unexpected(repr(token))
        self.take()

    def name(self) -> str:
        if self.next not in self.names:
            raise self.unexpected("a name")
        return self.take()

    def qualified_name(self) -> str:
        name = self.name()
        while self.next == "." and self._is_attached(0) and self.is_dot_before(self.names):
            name += self.take() + self.take()
        return name

    def with_names(self, rename: Callable[[str], str]) -> str:
        """Read all the text, and return it with `rename` applied to each qualified name."""
        parts = []
        while self.next != END:
            found = self._found[self.index]
            parts.append(self._text[found.start() : found.start(1)])
            is_directive = self.index == 1 and self._tokens[0] == "."
            is_name = self.next in self.names and not is_directive
            parts.append(rename(self.qualified_name()) if is_name else self.take())
        return "".join(parts)

    def is_dot_before(self, words: Container[str]) -> bool:
        """Whether a dot and one of `words` are next, with no space between them."""
        return self.next == "." and self.peek(1) in words and self._is_attached(1)

    def _is_attached(self, ahead: int) -> bool:
        found = self._found[self.index + ahead]
        return found.start() == found.start(1)

    def is_string(self) -> bool:
        return len(self.next) > 1 and self.next[0] == '"'

    def string(self) -> str:
        def unescape(escape: re.Match[str]) -> str:
            if escape[1] not in _ESCAPES:
                raise self.error(f"unknown escape {escape[0]} in a string")
            return _ESCAPES[escape[1]]

        if not self.is_string():
            raise self.unexpected("a string")
        text = re.sub(r"\\(.)", unescape, self.next[1:-1])
        self.take()
        return text

    def listed(self, item: Callable[[], _Item], separator: str = ",") -> tuple[_Item, ...]:
        items = [item()]
        while self.next == separator:
            self.take()
            items.append(item())
        return tuple(items)

    def bracketed(self, item: Callable[[], _Item], brackets: str = "()") -> tuple[_Item, ...]:
        """Read a list between two brackets, which may be empty."""
        self.expect(brackets[0])
        items = () if self.next == brackets[1] else self.listed(item)
        self.expect(brackets[1])
        return items

    def look_past_brackets(self) -> tuple[bool, str]:
        """Return whether the bracket that is next holds a list, and the token that follows it."""
        depth, is_list = 0, False
        for index in range(self.index, len(self._found)):
            token = self._tokens[index]
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            is_list |= depth == 1 and token == ","
            if not depth:
                return is_list, self._tokens[index + 1]
        return is_list, END

    def place(self, index: int) -> Place:
        offset = self._found[index].start(1)
        line = bisect_right(self._line_starts, offset)
        return Place(self._file, line, offset - self._line_starts[line - 1] + 1)

    def written_since(self, index: int) -> tuple[Place, str]:
        """Return the place and the text of what has been read from the token `index` on."""
        start, end = self._found[index].start(1), self._found[self.index].start()
        return self.place(index), self._text[start:end]

    def doc_before(self, index: int) -> str:
        lines = re.findall(r"^[ \t]*///(.*)", self._found[index][0], flags=re.MULTILINE)
        return inspect.cleandoc("\n" + "\n".join(lines))

    def error(self, message: str) -> LastuseError:
        return LastuseError(f"syntax error: {message}", self.place(self.index))

    def unexpected(self, wanted: str) -> LastuseError:
        found = re.compile(r"\.?\w{1,30}|\S").match(self._text, self._found[self.index].start(1))
        shown = repr(found[0]) if found else "the end of the file"
        return self.error(f"expected {wanted}, found {shown}")
