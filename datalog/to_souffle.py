"""Writes the steps of a clause in Soufflé's language."""

from collections.abc import Iterable

from lastuse.datalog import syntax as s
from lastuse.datalog.normalize import Aggregation, Assignment, Literal
from lastuse.datalog.spelling import Spelling
from lastuse.datalog.steps import Join, Step


def to_souffle(steps: Iterable[Step], spelling: Spelling) -> str:
    """Return the text of a clause. A step that either atom may lead ends in `.plan`."""
    lines = []
    for step in steps:
        if isinstance(step, Join):
            lines.append(rule_text(step.head, step.body, spelling) + ".")
            lines[-1] += "" if step.is_ordered else " .plan"
        else:
            body = [*step.domain, step.aggregation, *step.tests]
            lines.append(rule_text(step.head, body, spelling) + ".")
    return "\n".join(lines)


def rule_text(head: s.Atom, body: Iterable[Literal], spelling: Spelling) -> str:
    """Return a rule without its final dot, so that more literals can follow."""
    return f"{spelling.atom(head)} :- {_body(body, spelling)}"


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
        case Assignment(_, s.Operation() as operation):
            value = _operation(operation, spelling)
        case Assignment(_, s.Cast(term)):
            value = spelling.term(term)
    return f"{spelling.variable(literal.result)} = {value}"


def _operation(operation: s.Operation, spelling: Spelling) -> str:
    operator = operation.operator
    left, right = spelling.term(operation.left), spelling.term(operation.right)
    if operator in ("min", "max"):
        return f"{operator}({left}, {right})"
    if operator in ("/", "%"):
        # Division by zero gives no row, as on clingo. Soufflé may divide before it tests.
        return f"{left} {operator} ({right} + lnot {right}), {right} != 0"
    return f"{left} {operator} {right}"
