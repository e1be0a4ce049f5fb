"""Writes a normal rule in Soufflé's language."""

from collections.abc import Iterable

from lastuse.analysis.datalog import syntax as s
from lastuse.analysis.datalog.normalize import Aggregation, Assignment, Literal, NormalRule
from lastuse.analysis.datalog.spelling import Spelling


def to_souffle(rule: NormalRule, symbols: dict[str, int]) -> str:
    """Return the rule without its final dot, so that more literals can follow."""
    spelling = Spelling(symbols)
    return f"{spelling.atom(rule.head)} :- {_body(rule.body, spelling)}"


def _body(body: Iterable[Literal], spelling: Spelling) -> str:
    return ", ".join(_literal(literal, spelling) for literal in body) or "true"


def _literal(literal: Literal, spelling: Spelling) -> str:
    match literal:
        case s.Atom():
            return "!" * literal.negated + spelling.atom(literal)
        case s.Comparison():
            return spelling.comparison(literal)
        case Aggregation(_, function, target, body):
            over = "" if target is None else spelling.term(target)
            value = f"{function} {over} : {{ {_body(body, spelling)} }}"
        case Assignment(_, s.Operation(operator, left, right)):
            operands = spelling.term(left), spelling.term(right)
            value = f" {operator} ".join(operands)
            if operator in ("min", "max"):
                value = f"{operator}({', '.join(operands)})"
        case Assignment(_, s.Cast(term)):
            value = spelling.term(term)
    return f"{spelling.variable(literal.result)} = {value}"
