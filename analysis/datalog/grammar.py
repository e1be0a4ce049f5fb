"""The grammar of statements: from the text of a `.dl` file to its syntax tree."""

import inspect
import re
from bisect import bisect_right
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import pyparsing as pp

from lastuse.analysis.datalog import syntax as s
from lastuse.analysis.datalog.expressions import (
    TAGS,
    atom,
    body,
    keyword,
    listed,
    mark,
    maybe_listed,
    name,
    qualified_name,
    string,
)
from lastuse.ir.errors import LastuseError, Place

_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*[\s\S]*?\*/|@!?\[[^\]]*\]')
_TRUE = s.Conjunction(())
_FOREIGN_TAGS = {"eqrel", "choice-domain", "input", "output", "printsize"}


class _Source:
    """A file being parsed. `code` is its text with comments and annotations as spaces."""

    def __init__(self, file: str, text: str) -> None:
        self.file, self.text = file, text
        self.code = _STRING_OR_COMMENT.sub(self._blank, text)
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]

    @staticmethod
    def _blank(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith('"') else " " * len(found[0])

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self.file, line, offset - self._line_starts[line - 1] + 1)

    def doc_before(self, offset: int) -> str:
        gap = self.text[len(self.code[:offset].rstrip()) : offset]
        lines = re.findall(r"^[ \t]*///(.*)", gap, flags=re.MULTILINE)
        return inspect.cleandoc("\n" + "\n".join(lines))


_source: ContextVar[_Source] = ContextVar("source")
_here = pp.Empty().leave_whitespace().set_parse_action(lambda text, offset, tokens: [offset])


def _written(start: int, end: int) -> tuple[Place, str]:
    source = _source.get()
    return source.place(start), source.text[start : start + len(source.code[start:end].rstrip())]


def _statement(
    pattern: pp.ParserElement, kind: type[s.Statement], fields: Callable[..., tuple[Any, ...]]
) -> pp.ParserElement:
    """Match `pattern`, whose tokens `fields` turns into `foreign` and the fields of `kind`."""

    def build(text: str, start: int, tokens: pp.ParseResults) -> s.Statement:
        return kind(*_written(start, tokens[-1]), *fields(*tokens[:-1]))

    return (pattern + _here).set_parse_action(build)


def _dot(words: str) -> pp.ParserElement:
    return pp.Regex(rf"\.(?:{words.replace(' ', '|')})\b")


def _declaration(text: str, start: int, tokens: pp.ParseResults) -> s.Declaration:
    _, names, columns, tags, end = tokens
    foreign = next((f"`{tag}`" for tag in tags if tag in _FOREIGN_TAGS), "")
    return s.Declaration(
        *_written(start, end),
        foreign,
        tuple(names),
        tuple((column, type_name) for column, type_name in columns),
        "overridable" in list(tags),
        _source.get().doc_before(start),
    )


def _directive(word: str, relations: pp.ParseResults, *parameters: str) -> tuple[Any, ...]:
    foreign = ""
    if word == ".limitsize":
        foreign = "`.limitsize`"
    elif word == ".input" and parameters:
        foreign = "`.input` with parameters"
    return foreign, word[1:], tuple(relations)


def _component(text: str, start: int, tokens: pp.ParseResults) -> s.Component:
    _, own_type, bases, end, statements = tokens
    return s.Component(*_written(start, end), "", own_type, tuple(bases), tuple(statements))


def _no_preprocessor(text: str, offset: int, tokens: pp.ParseResults) -> None:
    message = f"no preprocessor runs, so {tokens[0]} has no meaning; use .include and .once"
    raise pp.ParseFatalException(text, offset, message)


def _parenthesized(item: pp.ParserElement) -> pp.ParserElement:
    return mark("(") - maybe_listed(item) + mark(")")


_column = pp.Group(name - mark(":") + qualified_name + pp.Opt(mark("<") + mark(">")))
_choice = keyword("choice-domain") - pp.Suppress(listed(name | _parenthesized(name)))
_tags = pp.Group(pp.ZeroOrMore(keyword(TAGS)) + pp.Opt(_choice))
_integer = pp.Word(pp.nums)
_parameters = _parenthesized(name - mark("=") + (string | pp.Word(pp.identbodychars)))
_plan = pp.Suppress(pp.Opt(_dot("plan") - listed(_integer + mark(":") + _parenthesized(_integer))))
# A rule's final dot is not the one that starts the next directive.
_final_dot = pp.Regex(r"\.(?!(?:decl|input|output|type|comp|init|override|include)\s)")
_end = _final_dot.set_name("',' or '.'").suppress()
_record = mark("[") - maybe_listed(_column) + mark("]")
_branches = listed(name + mark("{") - maybe_listed(_column) + mark("}"), "|")
_component_type = (
    name + (mark("<") - listed(name) + mark(">") | pp.Group(pp.Empty()))
).set_parse_action(lambda t: s.ComponentType(t[0], tuple(t[1])))
_bases = pp.Group(pp.ZeroOrMore(pp.Suppress(pp.Regex("[:,]")) - _component_type))

_statements = pp.Forward()
_any_statement = pp.MatchFirst(
    [
        _statement(
            listed(atom)
            + pp.Opt(mark("<=") - pp.Suppress(atom), default=None).set_parse_action(
                lambda t: ["" if t else "subsumption"]
            )
            - (mark(":-") - body + _end + _plan | _end).set_name("':-' or '.'"),
            s.Rule,
            lambda heads, foreign, formula=_TRUE: (foreign, tuple(heads), formula),
        ),
        (_dot("decl") - listed(name) + _parenthesized(_column) + _tags + _here).set_parse_action(
            _declaration
        ),
        _statement(
            _dot("input output printsize limitsize") - listed(qualified_name) + pp.Opt(_parameters),
            s.Directive,
            _directive,
        ),
        _statement(_dot("include") - string, s.Include, lambda _, path: ("", path)),
        _statement(_dot("once"), s.Once, lambda _: ("",)),
        _statement(_dot("override") - name, s.Override, lambda _, relation: ("", relation)),
        _statement(
            _dot("type") + name + mark("=") + pp.Suppress(_record | _branches),
            s.TypeDeclaration,
            lambda _, own: (f"the record or algebraic type `{own}`", own, (), False),
        ),
        _statement(
            _dot("type") - name + pp.one_of("<: =") + listed(qualified_name, "|"),
            s.TypeDeclaration,
            lambda _, own, sign, bases: ("", own, tuple(bases), sign == "<:"),
        ),
        (
            _dot("comp") - _component_type + _bases + mark("{") + _here + _statements + mark("}")
        ).set_parse_action(_component),
        _statement(
            _dot("init") - name + mark("=") + _component_type,
            s.Instance,
            lambda _, own, component: ("", own, component),
        ),
        _statement(
            _dot("pragma") - string + pp.Opt(string)
            | _dot("lattice") - pp.Regex(r"[^{]*\{[^}]*\}")
            | _dot("functor")
            - name
            + _parenthesized(pp.Opt(name + mark(":")) + qualified_name)
            + mark(":")
            + qualified_name
            + pp.Opt(keyword("stateful")),
            s.Statement,
            lambda word, *_: (f"`{word}`",),
        ),
        pp.Regex(r"#\w+").set_parse_action(_no_preprocessor),
    ]
)
_statements <<= pp.Group(pp.ZeroOrMore(_any_statement))
_file = (_statements + pp.StringEnd().set_name("a rule or a directive")).parse_with_tabs()


@lru_cache(maxsize=256)
def parse(file: str, text: str) -> tuple[s.Statement, ...]:
    """Return the statements of one file, without following its includes."""
    source = _Source(file, text)
    _source.set(source)
    try:
        return tuple(_file.parse_string(source.code)[0])
    except pp.ParseBaseException as error:
        message = error.msg
        if message.startswith("Expected"):
            found = re.match(r"\s*(\.?\w{1,30}|\S)", source.code[error.loc :])
            message = f"e{message[1:]}, found {repr(found[1]) if found else 'the end of the file'}"
        raise LastuseError(f"syntax error: {message}", source.place(error.loc)) from None
    except RecursionError:
        raise LastuseError("the rules are nested too deeply", Place(file)) from None
