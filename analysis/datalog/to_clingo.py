"""Writes a normal rule in clingo's language."""

from collections.abc import Sequence
from dataclasses import replace

from lastuse.analysis.datalog import syntax as s
from lastuse.analysis.datalog.normalize import (
    Aggregation,
    Assignment,
    Literal,
    NormalRule,
    evaluable,
    literal_variables,
    positive_atoms,
)
from lastuse.analysis.datalog.spelling import Spelling

_OPERATORS = {"%": "\\", "band": "&", "bor": "?", "bxor": "^"}


def to_clingo(rule: NormalRule, clause_id: int, symbols: dict[str, int]) -> str:
    """Return the rule and its auxiliary rules, whose predicates are named after `clause_id`."""
    writer = _Writer(clause_id, Spelling(symbols))
    writer.add(writer.spelling.atom(rule.head), writer.body(rule.body, []))
    return "\n".join(writer.rules)


class _Writer:
    def __init__(self, clause_id: int, spelling: Spelling) -> None:
        self.spelling = spelling
        self.rules: list[str] = []
        self._clause_id = clause_id
        self._tables: dict[str, str] = {}

    def add(self, head: str, body: Sequence[str]) -> None:
        self.rules.append(f"{head} :- {', '.join(body)}." if body else f"{head}.")

    def body(
        self, body: Sequence[Literal], context: list[str], given: Sequence[str] = ()
    ) -> list[str]:
        """Write `body`, in which the literals of `context` bind the variables `given`."""
        written = []
        for literal in body:
            match literal:
                case s.Atom():
                    written.append("not " * literal.negated + self.spelling.atom(literal))
                case s.Comparison():
                    written.append(self.spelling.comparison(literal))
                case Assignment():
                    written.append(self._assignment(literal))
                case Aggregation():
                    written.append(self._table(literal, body, context, given))
        return written

    def _assignment(self, assignment: Assignment) -> str:
        result, value = self.spelling.variable(assignment.result), assignment.value
        if isinstance(value, s.Cast):
            return f"{result} = {self.spelling.term(value.term)}"
        left, right = f"({self.spelling.term(value.left)})", f"({self.spelling.term(value.right)})"
        if value.operator not in ("min", "max"):
            return f"{result} = {left}{_OPERATORS.get(value.operator, value.operator)}{right}"
        # Try both operands: the formula with an absolute value would overflow.
        pick, bound = self.spelling.fresh(), "<=" if value.operator == "min" else ">="
        return (
            f"{pick} = 0..1, {result} = {pick}*{left}+(1-{pick})*{right}, "
            f"{result} {bound} {left}, {result} {bound} {right}"
        )

    def _table(
        self,
        aggregation: Aggregation,
        around: Sequence[Literal],
        context: list[str],
        given: Sequence[str],
    ) -> str:
        """Return an atom that holds the aggregate's value, computed once for each key."""
        if aggregation.result in self._tables:
            return self._tables[aggregation.result]
        name = f"{self._clause_id}_{len(self._tables)}"
        keys = [self.spelling.variable(key) for key in aggregation.keys]
        result = self.spelling.variable(aggregation.result)
        table = self._tables[aggregation.result] = f"a{name}({','.join([*keys, result])})"

        domain = []
        if keys:
            plain = [each for each in around if not isinstance(each, Aggregation)]
            before = evaluable(plain, given)
            if not {*aggregation.keys} <= {*given, *literal_variables(*before)}:
                before = evaluable([each for each in around if each is not aggregation], given)
            domain = [f"k{name}({','.join(keys)})"]
            self.add(domain[0], [*context, *self.body(before, context, given)])

        body = [self._name_wildcards(each) for each in aggregation.body]
        terms = [] if aggregation.target is None else [self.spelling.term(aggregation.target)]
        if aggregation.function in ("count", "sum"):
            # clingo aggregates a set of tuples, so each row needs a tuple of its own.
            local = [
                x for x in literal_variables(*positive_atoms(body)) if x not in aggregation.keys
            ]
            terms += map(self.spelling.variable, local)
        conditions = ", ".join(self.body(body, domain, aggregation.keys)) or "#true"
        value = f"{result} = #{aggregation.function} {{ {','.join(terms) or 0} : {conditions} }}"
        nonempty = {"min": [f"{result} != #sup"], "max": [f"{result} != #inf"]}
        self.add(table, [*domain, value, *nonempty.get(aggregation.function, [])])
        return table

    def _name_wildcards(self, literal: Literal) -> Literal:
        if not isinstance(literal, s.Atom) or literal.negated:
            return literal
        arguments = tuple(
            s.Variable(f"#{self.spelling.fresh()}") if isinstance(each, s.Wildcard) else each
            for each in literal.arguments
        )
        return replace(literal, arguments=arguments)
