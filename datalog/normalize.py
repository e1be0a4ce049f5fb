"""Brings a rule into the form from which both engines' text is written.

A normal rule has one head and no disjunction. Names of relations are full, the arguments of atoms
are variables, constants or wildcards, and each operation or aggregate is a literal of its own that
gives its value to a variable. No two scopes share the name of a local variable.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, product

from lastuse.datalog import syntax as s
from lastuse.support.errors import LastuseError, Place

MAX_ALTERNATIVES = 1024


@dataclass(frozen=True)
class Assignment:
    """`result` equals an operation on, or a cast of, variables and constants."""

    result: str
    value: s.Operation | s.Cast


@dataclass(frozen=True)
class Aggregation:
    """`result` equals an aggregate over `body`, whose `keys` the enclosing rule binds."""

    result: str
    function: str
    target: s.Term | None
    body: tuple[Literal, ...]
    keys: tuple[str, ...]


Literal = s.Atom | s.Comparison | Assignment | Aggregation


@dataclass(frozen=True)
class NormalRule:
    head: s.Atom
    body: tuple[Literal, ...]
    place: Place


def written_name(variable: str) -> str:
    """Return the name that the author gave to `variable`, or '' if we introduced it."""
    return variable.partition("#")[0]


def literal_variables(*literals: Literal) -> list[str]:
    """Return the distinct variables that `literals` share with the rest of their rule."""
    found: dict[str, None] = {}
    for literal in literals:
        if isinstance(literal, s.Atom):
            for argument in literal.arguments:
                if isinstance(argument, s.Variable):
                    found[argument.name] = None
        elif isinstance(literal, s.Comparison):
            found |= dict.fromkeys(s.variables(literal.left, literal.right))
        else:
            given = s.variables(literal.value) if isinstance(literal, Assignment) else literal.keys
            found |= dict.fromkeys([*given, literal.result])
    return list(found)


def all_literals(body: Iterable[Literal]) -> Iterator[Literal]:
    """Yield the literals of `body` and of the aggregates in it."""
    for literal in body:
        yield literal
        if isinstance(literal, Aggregation):
            yield from all_literals(literal.body)


def positive_atoms(body: Iterable[Literal]) -> list[s.Atom]:
    return [each for each in body if isinstance(each, s.Atom) and not each.negated]


def is_ready(literal: Literal, bound: set[str]) -> bool:
    """Whether `literal` can be evaluated, which then binds all of its variables."""
    if isinstance(literal, s.Atom):
        return not literal.negated or bound.issuperset(literal_variables(literal))
    match literal:
        case s.Comparison(operator="="):
            return any(
                bound.issuperset(s.variables(side)) for side in (literal.left, literal.right)
            )
        case Assignment():
            return bound.issuperset(s.variables(literal.value))
        case Aggregation():
            return bound.issuperset(literal.keys)
    return bound.issuperset(literal_variables(literal))


def bound_variables(body: Sequence[Literal], given: Iterable[str] = ()) -> set[str]:
    """Return the variables that `body` can bind once those `given` are bound, and those too."""
    bound = {*given, *literal_variables(*positive_atoms(body))}
    waiting = [each for each in body if not isinstance(each, s.Atom)]
    while ready := [each for each in waiting if is_ready(each, bound)]:
        bound.update(literal_variables(*ready))
        waiting = [each for each in waiting if each not in ready]
    return bound


def normalize(
    head: s.Atom, body: s.Formula, resolve: Callable[[str], str], place: Place
) -> list[NormalRule]:
    """Return one rule for each alternative of `body`. `resolve` gives a relation's full name."""
    return [_Normalizer(resolve, place).rule(head, each) for each in _alternatives(body, place)]


def _alternatives(formula: s.Formula, place: Place) -> list[list[s.Formula]]:
    if not isinstance(formula, s.Conjunction | s.Disjunction):
        return [[formula]]
    parts = [_alternatives(part, place) for part in formula.parts]
    found: Iterable[list[s.Formula]] = (each for part in parts for each in part)
    if isinstance(formula, s.Conjunction):
        found = ([each for chosen in choice for each in chosen] for choice in product(*parts))
    alternatives = []
    for alternative in found:
        alternatives.append(alternative)
        if len(alternatives) > MAX_ALTERNATIVES:
            raise LastuseError(f"the rule has more than {MAX_ALTERNATIVES} alternatives", place)
    return alternatives


def _with_wildcards(head: s.Atom, body: Sequence[Literal]) -> tuple[Literal, ...]:
    """Replace variables that occur once, so that an atom which binds nothing else is a test."""
    uses: list[str] = []
    for each in (head, *body):
        if isinstance(each, s.Atom):
            uses += [term.name for term in each.arguments if isinstance(term, s.Variable)]
        else:
            uses += literal_variables(each)
    lone = {s.Variable(name) for name, times in Counter(uses).items() if times == 1}
    simplified = (
        replace(each, arguments=tuple(s.Wildcard() if x in lone else x for x in each.arguments))
        if lone and isinstance(each, s.Atom)
        else each
        for each in body
    )
    # Soufflé drops a repeated literal, which would upset a plan that counts it.
    return tuple(dict.fromkeys(simplified))


@dataclass
class _Body:
    """A body being built. `names` maps the variables that it mentions to their unique names."""

    names: dict[str, str]
    literals: list[Literal]
    # Aggregates wait until the literals around them show which variables are bound outside.
    waiting: list[tuple[str, s.Aggregate]]


class _Normalizer:
    def __init__(self, resolve: Callable[[str], str], place: Place) -> None:
        self._resolve, self._place = resolve, place
        self._counter = count()

    def rule(self, head: s.Atom, formulas: list[s.Formula]) -> NormalRule:
        if s.Wildcard() in head.arguments:
            raise LastuseError("the head of a rule cannot hold `_`", self._place)
        body = _Body({name: name for name in s.variables(head, *formulas)}, [], [])
        self._add(formulas, body)
        head = self._atom(head, body)
        self._add_aggregates(body, set())
        self._check_grounded(body.literals, s.variables(head), set())
        return NormalRule(head, _with_wildcards(head, body.literals), self._place)

    def _fresh(self, name: str = "") -> str:
        return f"{name}#{next(self._counter)}"

    def _add(self, formulas: Iterable[s.Formula], body: _Body) -> None:
        for formula in formulas:
            if isinstance(formula, s.Atom):
                body.literals.append(self._atom(formula, body))
            elif isinstance(formula, s.Comparison):
                left, right = self._term(formula.left, body), self._term(formula.right, body)
                body.literals.append(s.Comparison(formula.operator, left, right))

    def _atom(self, atom: s.Atom, body: _Body) -> s.Atom:
        arguments = tuple(
            each if isinstance(each, s.Wildcard) else self._term(each, body)
            for each in atom.arguments
        )
        return s.Atom(self._resolve(atom.relation), arguments, atom.negated)

    def _term(self, term: s.Term, body: _Body) -> s.Term:
        if isinstance(term, s.Variable):
            return term if body.names[term.name] == term.name else s.Variable(body.names[term.name])
        if isinstance(term, s.Constant):
            return term
        result = self._fresh()
        match term:
            case s.Operation():
                left, right = self._term(term.left, body), self._term(term.right, body)
                body.literals.append(Assignment(result, s.Operation(term.operator, left, right)))
            case s.Cast():
                cast = replace(term, term=self._term(term.term, body))
                body.literals.append(Assignment(result, cast))
            case s.Aggregate():
                body.waiting.append((result, term))
            case _:
                raise LastuseError("`_` can only be an argument of an atom", self._place)
        return s.Variable(result)

    def _add_aggregates(self, body: _Body, given: set[str]) -> None:
        if not body.waiting:
            return
        bound = bound_variables(body.literals, given | {result for result, _ in body.waiting})
        for result, aggregate in body.waiting:
            inner, target = self._aggregated(aggregate, body.names, bound)
            keys = tuple(name for name in literal_variables(*inner) if name in bound)
            self._check_grounded(inner, s.variables(target) if target else [], set(keys))
            body.literals.append(Aggregation(result, aggregate.function, target, (*inner,), keys))

            # A variable that only the body of a min or max binds names the rows that attain it.
            unbound = {name for name, unique in body.names.items() if unique not in bound}
            if aggregate.function in ("min", "max") and unbound & {*s.variables(aggregate.body)}:
                inner, target = self._aggregated(aggregate, body.names, bound, witnesses=unbound)
                assert target is not None
                body.literals += [*inner, s.Comparison("=", s.Variable(result), target)]

    def _aggregated(
        self,
        aggregate: s.Aggregate,
        outer: dict[str, str],
        bound: set[str],
        witnesses: Iterable[str] = (),
    ) -> tuple[list[Literal], s.Term | None]:
        alternatives = _alternatives(aggregate.body, self._place)
        if len(alternatives) != 1:
            raise LastuseError("the body of an aggregate cannot be a disjunction", self._place)
        formulas = alternatives[0]
        targets = [] if aggregate.target is None else [aggregate.target]
        # What is aggregated hides any outer variable of the same name.
        hidden = s.variables(*targets)
        names = {name: outer[name] for name in outer if outer[name] in bound and name not in hidden}
        names |= {name: outer[name] for name in witnesses}
        for name in s.variables(*targets, *formulas):
            names.setdefault(name, self._fresh(name))

        body = _Body(names, [], [])
        self._add(formulas, body)
        target = self._term(targets[0], body) if targets else None
        self._add_aggregates(body, bound)
        return body.literals, target

    def _check_grounded(self, body: list[Literal], results: list[str], given: set[str]) -> None:
        bound = bound_variables(body, given)
        unbound = [name for name in [*results, *literal_variables(*body)] if name not in bound]
        if unbound:
            name = max(map(written_name, unbound), key=bool)
            message = (
                f"the variable `{name}` is ungrounded: no positive atom or `=` gives it a value"
            )
            raise LastuseError(message, self._place)
