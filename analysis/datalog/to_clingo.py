"""Writes the steps of a clause in clingo's language.

clingo joins by its own estimates, and turns `a(v, w), block(w, b), block(v, b)` into all pairs of
a block. What it always prefers is an atom with a bound variable. So each atom gets copies of its
bound variables that cannot be computed before its turn. An atom without any gets a *gate*: an extra
first column, always 0, bound in the same way. A gated atom is written `name@GATE`, and the engine
adds the column to the relations that need it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lastuse.analysis.datalog import syntax as s
from lastuse.analysis.datalog.joins import join_order
from lastuse.analysis.datalog.normalize import (
    Assignment,
    Literal,
    literal_variables,
    positive_atoms,
)
from lastuse.analysis.datalog.program import OVERFLOW
from lastuse.analysis.datalog.spelling import Spelling
from lastuse.analysis.datalog.steps import Join, Step, Table

_OPERATORS = {"%": "\\", "band": "&", "bor": "?", "bxor": "^"}
_LARGEST = 2**31 - 1
_OVERFLOWS = {
    "+": "({a}^({a}+{b})) & ({b}^({a}+{b})) < 0",
    "-": "({a}^{b}) & ({a}^({a}-{b})) < 0",
    "*": f"|{{b}}| > {_LARGEST}/|{{a}}|",
}


def to_clingo(steps: Iterable[Step], clause_id: int, spelling: Spelling, checked: bool) -> str:
    """Return the text of a clause. If `checked`, arithmetic past 32 bits derives `OVERFLOW`."""
    writer = _Writer(spelling)
    rules = []
    for step in steps:
        body = writer.join(step) if isinstance(step, Join) else writer.table(step)
        rules.append(f"{spelling.atom(step.head)} :- {body}.")
        if checked:
            rules += (f"{OVERFLOW}({clause_id}) :- {each}." for each in writer.overflows(step))
    return "\n".join(rules)


class _Writer:
    def __init__(self, spelling: Spelling) -> None:
        self._spelling = spelling

    def join(self, join: Join) -> str:
        if join.is_ordered and len(positive_atoms(join.body)) > 1:
            return ", ".join(self._in_order(join.body))
        return self._in_any_order(join.body)

    def _in_any_order(self, body: Iterable[Literal]) -> str:
        return ", ".join(map(self._literal, body)) or "#true"

    def _in_order(self, body: Sequence[Literal]) -> Iterator[str]:
        bound: set[str] = set()
        latest: set[str] = set()  # bound since the last atom that bound anything, that included
        zero = "0"  # an expression that has a value only after that atom
        for literal in body:
            fresh = [name for name in literal_variables(literal) if name not in bound]
            if not isinstance(literal, s.Atom) or literal.negated:
                yield self._literal(literal)
            else:
                copies = {
                    name: self._new() for name in s.variables(literal) if name in bound - latest
                }
                for name, copy in copies.items():
                    yield f"{self._spelling.term(copy)} = {self._spelling.variable(name)}+{zero}"
                arguments = tuple(
                    copies.get(each.name, each) if isinstance(each, s.Variable) else each
                    for each in literal.arguments
                )
                atom = replace(literal, arguments=arguments)
                if fresh and bound.isdisjoint(s.variables(literal)):
                    gate = self._spelling.term(self._new())
                    yield f"{gate} = {zero}"
                    atom = replace(atom, relation=f"{atom.relation}@{gate}")
                if fresh:
                    # A wildcard makes clingo store a projection, which pays only in a test.
                    atom = self._name_wildcards(atom)
                    latest, zero = set(), "({0}-{0})".format(self._spelling.variable(fresh[0]))
                yield self._spelling.atom(atom)
            bound.update(fresh)
            latest.update(fresh)

    def _literal(self, literal: Literal) -> str:
        if isinstance(literal, s.Atom):
            return "not " * literal.negated + self._spelling.atom(literal)
        if isinstance(literal, s.Comparison):
            return self._spelling.comparison(literal)
        assert isinstance(literal, Assignment), "aggregates are tables by now"
        result, value = self._spelling.variable(literal.result), literal.value
        if isinstance(value, s.Cast):
            return f"{result} = {self._spelling.term(value.term)}"
        left, right = self._operands(value)
        if value.operator not in ("min", "max"):
            return f"{result} = {left}{_OPERATORS.get(value.operator, value.operator)}{right}"
        # Try both operands: the formula with an absolute value would overflow.
        pick, within = self._spelling.term(self._new()), "<=" if value.operator == "min" else ">="
        return (
            f"{pick} = 0..(1+{left}-{left}+{right}-{right}), "
            f"{result} = {pick}*{left}+(1-{pick})*{right}, "
            f"{result} {within} {left}, {result} {within} {right}"
        )

    def _operands(self, operation: s.Operation) -> tuple[str, str]:
        return (
            f"({self._spelling.term(operation.left)})",
            f"({self._spelling.term(operation.right)})",
        )

    def table(self, table: Table) -> str:
        function = table.aggregation.function
        result = self._spelling.variable(table.aggregation.result)
        parts = [
            self._in_any_order(table.domain),
            f"{result} = #{function} {self._elements(table)}",
        ]
        if function in ("min", "max"):
            parts.append(f"{result} != {'#sup' if function == 'min' else '#inf'}")
        return ", ".join([*parts, *map(self._literal, table.tests)])

    def _elements(self, table: Table, weight: str = "{}") -> str:
        aggregation = table.aggregation
        body = [self._name_wildcards(x) if isinstance(x, s.Atom) else x for x in aggregation.body]
        target = aggregation.target
        terms = [] if target is None else [weight.format(self._spelling.term(target))]
        if aggregation.function in ("count", "sum"):
            # clingo aggregates a set of tuples, so each row needs a tuple of its own.
            names = literal_variables(*positive_atoms(body))
            terms += (self._spelling.variable(x) for x in names if x not in aggregation.keys)
        return f"{{ {','.join(terms) or 0} : {self._in_any_order(body)} }}"

    def overflows(self, step: Step) -> Iterator[str]:
        """Yield bodies that hold if an operation or a sum of `step` may leave 32 bits."""
        if isinstance(step, Join):
            join = step
        else:
            join = Join(step.head, join_order([*step.domain, *step.aggregation.body]), False)
        for index, literal in enumerate(join.body):
            match literal:
                case Assignment(_, s.Operation(operator) as operation) if operator in _OVERFLOWS:
                    left, right = self._operands(operation)
                    before = self.join(replace(join, body=join.body[:index]))
                    yield f"{before}, {_OVERFLOWS[operator].format(a=left, b=right)}"
        if isinstance(step, Table) and step.aggregation.function == "sum":
            total = f"#sum {self._elements(step, '|{}|')}"
            yield f"{self._in_any_order(step.domain)}, {total} >= {_LARGEST}"

    def _new(self) -> s.Variable:
        return self._spelling.new_variable()

    def _name_wildcards(self, atom: s.Atom) -> s.Atom:
        if atom.negated:
            return atom
        arguments = (self._new() if isinstance(x, s.Wildcard) else x for x in atom.arguments)
        return replace(atom, arguments=tuple(arguments))
