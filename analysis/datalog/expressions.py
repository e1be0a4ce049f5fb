"""The grammar of terms, atoms and rule bodies, for text whose comments are blanked."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyparsing as pp

from lastuse.analysis.datalog import syntax as s

_FUNCTORS = "cat ord range strlen substr to_float to_number to_string to_unsigned autoinc"
_FUNCTORS += " recursive_iteration_cnt"
TAGS = "overridable inline no_inline magic no_magic brie btree_delete btree eqrel"
TAGS += " input output printsize"
_RESERVED = f"""{_FUNCTORS} {TAGS} band bor bxor bnot bshl bshr bshru land lor lxor lnot match
    contains count sum min max mean as nil true false stateful debug_delta _"""

# From the loosest to the tightest.
_LEVELS = ("lor", "lxor", "land", "bor", "bxor", "band", "bshl bshr bshru", "+ -", "* / %")
_PRECEDENCE = {word: level for level, words in enumerate(_LEVELS) for word in words.split()}
_SHARED_OPERATORS = {"+", "-", "*", "/", "%", "band", "bor", "bxor", "min", "max"}
_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_ESCAPES = dict(zip("\"'\\abfnrtv", "\"'\\\a\b\f\n\r\t\v", strict=True))


def _any_word(words: str) -> str:
    return rf"(?:{'|'.join(words.split())})(?![\w?])"


def keyword(words: str) -> pp.ParserElement:
    """Match one of `words`, which are separated by spaces."""
    return pp.Regex(_any_word(words)).set_name(words.replace(" ", " or "))


def mark(text: str) -> pp.ParserElement:
    """Match punctuation and drop it."""
    return pp.Suppress(text).set_name(repr(text))


def listed(item: pp.ParserElement, separator: str = ",") -> pp.ParserElement:
    """Match items as one group. An error after a separator is reported there."""
    return pp.Group(item + pp.ZeroOrMore(mark(separator) - item))


def maybe_listed(item: pp.ParserElement) -> pp.ParserElement:
    return listed(item) | pp.Group(pp.Empty())


def _unquote(text: str, offset: int, tokens: pp.ParseResults) -> list[str]:
    def unescape(escape: re.Match[str]) -> str:
        if escape[1] not in _ESCAPES:
            raise pp.ParseFatalException(text, offset, f"unknown escape {escape[0]} in a string")
        return _ESCAPES[escape[1]]

    return [re.sub(r"\\(.)", unescape, tokens[0][1:-1])]


def _number(text: str, offset: int, tokens: pp.ParseResults) -> s.Term:
    digits = tokens[0]
    if "." in digits or digits.endswith("u"):
        return s.Foreign(f"the {'float' if '.' in digits else 'unsigned'} constant {digits}")
    if len(digits) > 66:
        raise pp.ParseFatalException(text, offset, "the number is too large")
    return s.Constant(int(digits, 0 if digits[:2] in ("0x", "0b") else 10))


def _apply(operator: str, left: s.Term, right: s.Term) -> s.Term:
    if operator in _SHARED_OPERATORS:
        return s.Operation(operator, left, right)
    return s.Foreign(f"the operator `{operator}`", (left, right))


def _infix(tokens: Sequence[Any]) -> Any:
    """Build the tree of operands and left-associative operators, given in turn."""
    if len(tokens) == 1:
        return tokens[0]
    last = min(range(len(tokens) - 2, 0, -2), key=lambda index: _PRECEDENCE[tokens[index]])
    return _apply(tokens[last], _infix(tokens[:last]), _infix(tokens[last + 1 :]))


def _prefix(operator: str, operand: s.Term) -> s.Term:
    if operator != "-":
        return s.Foreign(f"the operator `{operator}`", (operand,))
    if isinstance(operand, s.Constant) and isinstance(operand.value, int):
        return s.Constant(-operand.value)
    return s.Operation("-", s.Constant(0), operand)


def _extreme(function: str, first: s.Term, others: Sequence[s.Term]) -> s.Term:
    for other in others:
        first = s.Operation(function, first, other)
    return first


def _aggregate(function: str, targets: Sequence[s.Term], body: s.Formula) -> s.Term:
    if function in ("count", "sum", "min", "max"):
        return s.Aggregate(function, targets[0] if targets else None, body)
    return s.Foreign(f"the aggregate `{function}`", (*targets, body))


def _negate(formula: s.Formula) -> s.Formula:
    match formula:
        case s.Atom():
            return replace(formula, negated=not formula.negated)
        case s.Comparison():
            return replace(formula, operator=_OPPOSITE[formula.operator])
        case s.Conjunction():
            return s.Disjunction(tuple(map(_negate, formula.parts)))
        case s.Disjunction():
            return s.Conjunction(tuple(map(_negate, formula.parts)))
    return formula


_WORD = rf"(?!{_any_word(_RESERVED)})[A-Za-z_?][A-Za-z0-9_?]*"
name = pp.Regex(_WORD).set_name("a name")
qualified_name = pp.Regex(rf"{_WORD}(?:\.{_WORD})*").set_name("a name")
string = pp.Regex(r'"(?:\\.|[^"\\])*"').set_name("a string").set_parse_action(_unquote)

term, body, _operand, _literal = pp.Forward(), pp.Forward(), pp.Forward(), pp.Forward()
_arguments = mark("(") - maybe_listed(term) + mark(")")
atom = (qualified_name + _arguments).set_parse_action(lambda t: s.Atom(t[0], tuple(t[1])))

_aggregated = (mark("{") - body + mark("}") | atom).set_name("'{' or an atom")
_primary = pp.MatchFirst(
    [
        name.copy().set_parse_action(lambda t: s.Variable(t[0])),
        keyword("_").set_parse_action(lambda: s.Wildcard()),
        pp.Regex(r"\d+\.\d+|(?:0x[0-9a-fA-F]+|0b[01]+|[0-9]+)u?").set_parse_action(_number),
        string.copy().add_parse_action(lambda t: s.Constant(t[0])),
        mark("(") + term + mark(")"),
        (keyword("as") - mark("(") + term + mark(",") + qualified_name + mark(")"))
        .set_name("a cast")
        .set_parse_action(lambda t: s.Cast(t[1], t[2])),
        (keyword("min max") + mark("(") + term + mark(",") - listed(term) + mark(")"))
        .set_name("a functor")
        .set_parse_action(lambda t: _extreme(*t)),
        (
            (keyword("count") + pp.Group(pp.Empty()) | keyword("sum min max mean") - pp.Group(term))
            - mark(":")
            + _aggregated
        ).set_parse_action(lambda t: _aggregate(*t)),
        (
            pp.Regex(r"@@\w+") - maybe_listed(term) + mark(":") + term + mark(",") + _aggregated
        ).set_parse_action(lambda t: _aggregate(t[0], [*t[1], t[2]], t[3])),
        ((keyword(_FUNCTORS) | pp.Regex(r"@\w+")) - _arguments).set_parse_action(
            lambda t: s.Foreign(f"the functor `{t[0]}`", tuple(t[1]))
        ),
        (mark("[") - maybe_listed(term) + mark("]")).set_parse_action(
            lambda t: s.Foreign("a record", tuple(t[0]))
        ),
        keyword("nil").set_parse_action(lambda: s.Foreign("the record `nil`")),
        (mark("$") + qualified_name - _arguments).set_parse_action(
            lambda t: s.Foreign(f"the constructor `${t[0]}`", tuple(t[1]))
        ),
        mark("$").set_parse_action(lambda: s.Foreign("the counter `$`")),
    ]
).set_name("a term")
_operand <<= (
    (_primary + pp.Opt("^" - _operand)).set_parse_action(
        lambda t: t[0] if len(t) == 1 else _apply("^", t[0], t[2])
    )
    | (pp.Regex(f"-|{_any_word('bnot lnot')}") - _operand).set_parse_action(lambda t: _prefix(*t))
).set_name("a term")
_operator = pp.Regex(r"[-+*/%]|" + _any_word(" ".join(filter(str.isalpha, _PRECEDENCE))))
term <<= (_operand + pp.ZeroOrMore(_operator - _operand)).set_parse_action(
    lambda t: _infix(list(t))
)

_literal <<= pp.MatchFirst(
    [
        atom,
        (mark("!") - _literal).set_parse_action(lambda t: _negate(t[0])),
        (term + pp.Regex("<=|>=|!=|[<>=]").set_name("a comparison") - term).set_parse_action(
            lambda t: s.Comparison(t[1], t[0], t[2])
        ),
        mark("(") - body + mark(")"),
        keyword("true").set_parse_action(lambda: s.Conjunction(())),
        keyword("false").set_parse_action(lambda: s.Disjunction(())),
        (keyword("match contains") - _arguments).set_parse_action(
            lambda t: s.Foreign(f"the constraint `{t[0]}`", tuple(t[1]))
        ),
    ]
).set_name("an atom or a comparison")
_conjunction = listed(_literal).set_parse_action(lambda t: s.Conjunction(tuple(t[0])))
body <<= listed(_conjunction, ";").set_parse_action(lambda t: s.Disjunction(tuple(t[0])))
