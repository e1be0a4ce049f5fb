"""Writes the steps of a clause in clingo's language.

clingo joins by its own estimates, and turns `a(v, w), block(w, b), block(v, b)` into all pairs of
a block. What it always prefers is an atom with a bound variable. So each atom gets copies of its
bound variables that cannot be computed before its turn. An atom without any gets a *gate*: an extra
first column, always 0, bound in the same way. A gated atom is written `name@GATE`, and the engine
adds the column to the relations that need it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lastuse.datalog import syntax as s
from lastuse.datalog.joins import join_order
from lastuse.datalog.normalize import (
    Assignment,
    Literal,
    literal_variables,
    positive_atoms,
)
from lastuse.datalog.program import OVERFLOW
from lastuse.datalog.spelling import Spelling
from lastuse.datalog.steps import Join, Step, Table

_SMALLEST, _LARGEST = -(2**31), 2**31 - 1
# 1 if a < b, and else 0, from the sign bit. The usual formula with an absolute value overflows.
_IS_LESS = f"(((({{a}}-{{b}})^(({{a}}^{{b}})&(({{a}}-{{b}})^{{a}})))&({_SMALLEST}))/({_SMALLEST}))"
_FORMULAS = {
    "min": f"{{b}}^(({{a}}^{{b}})*{_IS_LESS})",
    "max": f"{{a}}^(({{a}}^{{b}})*{_IS_LESS})",
    "+": "{a}+{b}",
    "-": "{a}-{b}",
    "*": "{a}*{b}",
    "/": "{a}/{b}",
    "%": "{a}\\{b}",
    "band": "{a}&{b}",
    "bor": "{a}?{b}",
    "bxor": "{a}^{b}",
}
# Dividing the smallest number by -1 kills clingo, which also divides to solve `Y = -1*X` for X.
# It cannot see through `~`.
_FORMULAS_WITHOUT_TRAPS = {
    "-": "{a}+(~{b})+1",
    "*": "(~(~{a}))*(~(~{b}))",
    "/": "{a}/|{b}|*({b}/|{b}|)",
    "%": "{a}\\|{b}|",
}
_OVERFLOWS = {
    "+": ["({a}^({a}+{b})) & ({b}^({a}+{b})) < 0"],
    "-": ["({a}^{b}) & ({a}^({a}-{b})) < 0"],
    "*": [
        "({a}*{b})/|{b}|*({b}/|{b}|) != {a}",
        f"{{a}} = {_SMALLEST}, {{b}} = -1",
    ],
    "/": [f"{{a}} = {_SMALLEST}, {{b}} = -1"],
}


def to_clingo(steps: Iterable[Step], clause_id: int, spelling: Spelling, checked: bool) -> str:
    """Return the text of a clause. If `checked`, arithmetic past 32 bits derives `OVERFLOW`."""
    writer = _Writer(spelling, checked)
    rules = []
    for step in steps:
        body = writer.join(step) if isinstance(step, Join) else writer.table(step)
        rules.append(f"{spelling.atom(step.head)} :- {body}.")
        if checked:
            rules += (f"{OVERFLOW}({clause_id}) :- {each}." for each in writer.overflows(step))
    return "\n".join(rules)


class _Writer:
    def __init__(self, spelling: Spelling, checked: bool) -> None:
        self._spelling, self._checked = spelling, checked
        self._formulas = _FORMULAS | _FORMULAS_WITHOUT_TRAPS if checked else _FORMULAS

    def join(self, join: Join) -> str:
        if join.is_ordered and len(positive_atoms(join.body)) > 1:
            return ", ".join(self._in_order(join.body))
        return self._in_any_order(join.body)

    def _in_any_order(self, body: Iterable[Literal]) -> str:
        return ", ".join(map(self._literal, body)) or "#true"

    def _in_order(self, body: Sequence[Literal]) -> Iterator[str]:
        bound: set[str] = set()
        earlier: set[str] = set()  # bound before the last atom that bound anything
        zero = "0"  # an expression that has a value only after that atom
        for literal in body:
            names = literal_variables(literal)
            fresh = [name for name in names if name not in bound]
            if not isinstance(literal, s.Atom) or literal.negated:
                yield self._literal(literal)
            else:
                copies = {name: self._new() for name in names if name in earlier}
                for name, copy in copies.items():
                    yield f"{self._spelling.term(copy)} = {self._spelling.variable(name)}+{zero}"
                arguments = tuple(
                    copies.get(each.name, each) if isinstance(each, s.Variable) else each
                    for each in literal.arguments
                )
                atom = s.Atom(literal.relation, arguments)
                if fresh and len(fresh) == len(names):
                    gate = self._spelling.term(self._new())
                    yield f"{gate} = {zero}"
                    atom = s.Atom(f"{atom.relation}@{gate}", arguments)
                if fresh:
                    # A wildcard makes clingo store a projection, which pays only in a test.
                    atom = self._name_wildcards(atom)
                    earlier, zero = (
                        set(bound),
                        "({0}-{0})".format(self._spelling.variable(fresh[0])),
                    )
                yield self._spelling.atom(atom)
            bound.update(fresh)

    def _literal(self, literal: Literal) -> str:
        if isinstance(literal, s.Atom):
            return "not " * literal.negated + self._spelling.atom(literal)
        if isinstance(literal, s.Comparison):
            left, right = map(self._spelling.term, (literal.left, literal.right))
            return self._comparison(left, literal.operator, right)
        assert isinstance(literal, Assignment), "aggregates are tables by now"
        result, value = self._spelling.variable(literal.result), literal.value
        if isinstance(value, s.Cast):
            return self._comparison(result, "=", self._spelling.term(value.term))
        left, right = self._operands(value)
        return self._comparison(result, "=", self._formulas[value.operator].format(a=left, b=right))

    def _comparison(self, left: str, operator: str, right: str) -> str:
        if self._checked:
            # Where clingo sees bounds it counts through them, and never stops at the largest.
            left, right = f"({left},)", f"({right},)"
        return f"{left} {operator} {right}"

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
            f"{result} = #{function} {{ {self._elements(table)} }}",
        ]
        if function in ("min", "max"):
            parts.append(f"{result} != {'#sup' if function == 'min' else '#inf'}")
        return ", ".join([*parts, *map(self._literal, table.tests)])

    def _elements(self, table: Table) -> str:
        aggregation = table.aggregation
        body = [self._name_wildcards(x) if isinstance(x, s.Atom) else x for x in aggregation.body]
        target = aggregation.target
        terms = [] if target is None else [self._spelling.term(target)]
        if aggregation.function in ("count", "sum"):
            # clingo aggregates a set of tuples, so each row needs a tuple of its own.
            names = literal_variables(*positive_atoms(body))
            terms += (self._spelling.variable(x) for x in names if x not in aggregation.keys)
        return f"{','.join(terms) or 0} : {self._in_any_order(body)}"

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
                    for test in _OVERFLOWS[operator]:
                        yield f"{before}, {test.format(a=left, b=right)}"
        if isinstance(step, Table) and step.aggregation.function == "sum":
            # clingo compares a sum in 64 bits, but the bound must fit in 32.
            domain, elements = self._in_any_order(step.domain), self._elements(step)
            yield f"{domain}, #sum {{ {elements}; -1,margin }} >= {_LARGEST}"
            yield f"{domain}, #sum {{ {elements}; 1,margin }} <= {_SMALLEST}"

    def _new(self) -> s.Variable:
        return self._spelling.new_variable()

    def _name_wildcards(self, atom: s.Atom) -> s.Atom:
        if atom.negated:
            return atom
        arguments = (self._new() if isinstance(x, s.Wildcard) else x for x in atom.arguments)
        return s.Atom(atom.relation, tuple(arguments))
