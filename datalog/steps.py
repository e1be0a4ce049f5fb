"""Breaks a normal rule into steps that cost the same on both engines.

Each aggregate becomes a table that is computed once for each key. A body with several recursive
atoms becomes a chain of steps, because the new rows of any of them can start a join.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

from lastuse.datalog import syntax as s
from lastuse.datalog.checks import OnlySouffleError
from lastuse.datalog.joins import join_order, rule_order
from lastuse.datalog.normalize import (
    Aggregation,
    Literal,
    NormalRule,
    bound_variables,
    literal_variables,
    positive_atoms,
)
from lastuse.datalog.program import STEP_PREFIX
from lastuse.support.errors import Place


@dataclass(frozen=True)
class Join:
    """A rule without aggregates. Unless it `is_ordered`, it has two atoms and either may lead."""

    head: s.Atom
    body: Sequence[Literal]
    is_ordered: bool


@dataclass(frozen=True)
class Table:
    """`head` holds, for each row of `domain`, an aggregate whose body has at most one atom."""

    head: s.Atom
    domain: Sequence[Literal]
    aggregation: Aggregation
    tests: Sequence[Literal] = ()


Step = Join | Table


def plan(rule: NormalRule, clause_id: int, recursive: Container[str]) -> list[Step]:
    """Return steps that derive what `rule` does. `recursive` relations depend on its head."""
    planner = _Planner(clause_id, recursive, rule.place)
    planner.derive(rule.head, rule_order(rule, recursive))
    return planner.steps


class _Planner:
    def __init__(self, clause_id: int, recursive: Container[str], place: Place) -> None:
        self._place = place
        self.steps: list[Step] = []
        self._recursive = recursive
        self._recursive_steps: set[str] = set()
        self._names = (f"{STEP_PREFIX}{clause_id}_{number}" for number in count())

    def is_recursive(self, literal: Literal) -> bool:
        name = literal.relation if isinstance(literal, s.Atom) else ""
        return name in self._recursive or name in self._recursive_steps

    def derive(self, head: s.Atom, ordered: Sequence[Literal]) -> None:
        body: list[Literal] = []
        for index, literal in enumerate(ordered):
            if isinstance(literal, Aggregation):
                domain, aggregation = self._prepare(literal, body)
                rest = ordered[index + 1 :]
                if domain == body and all(map(_is_test, rest)):
                    self.steps.append(Table(head, domain, aggregation, rest))
                    return
                literal = self._new_atom([*aggregation.keys, aggregation.result], domain)
                self.steps.append(Table(literal, domain, aggregation))
            recursive_atoms = sum(map(self.is_recursive, body))
            if positive_atoms([literal]) and recursive_atoms + self.is_recursive(literal) > 1:
                needed = literal_variables(head, *ordered[index:])
                if len(body) > 1:
                    body = [self._store([x for x in literal_variables(*body) if x in needed], body)]
            body.append(literal)
        self._join(head, body)

    def _join(self, head: s.Atom, body: Sequence[Literal]) -> None:
        self.steps.append(Join(head, tuple(body), sum(map(self.is_recursive, body)) < 2))

    def _new_atom(self, variables: Iterable[str], sources: Sequence[Literal]) -> s.Atom:
        name = next(self._names)
        if any(map(self.is_recursive, sources)):
            self._recursive_steps.add(name)
        return s.Atom(name, tuple(map(s.Variable, variables)))

    def _store(self, variables: Iterable[str], body: Sequence[Literal]) -> s.Atom:
        atom = self._new_atom(variables, body)
        self._join(atom, body)
        return atom

    def _prepare(
        self, aggregation: Aggregation, before: Sequence[Literal]
    ) -> tuple[list[Literal], Aggregation]:
        """Return what binds just the keys, and an equal aggregate over a single atom."""
        keys = aggregation.keys
        domain: list[Literal] = []
        if keys:
            match before:
                case [s.Atom(arguments=arguments) as atom] if s.Wildcard() not in arguments:
                    is_exact = {*s.variables(atom)} == {*keys}
                case _:
                    is_exact = False
            domain = [*before] if is_exact else [self._store(keys, before)]

        body = aggregation.body
        if not _is_single_scan(body):
            # Like Soufflé, aggregate the distinct bindings of the named variables.
            given = domain
            if any(map(self.is_recursive, domain)):
                if not bound_variables(body).issuperset(literal_variables(*body)):
                    feature = "a join in an aggregate whose variables only a recursion binds"
                    raise OnlySouffleError(feature, self._place)
                given = []
            rows = self._new_atom(literal_variables(*given, *body), [])
            self.derive(rows, join_order([*given, *body], next(iter(positive_atoms(given)), None)))
            body = (rows,)
        return domain, replace(aggregation, body=body)


def _is_test(literal: Literal) -> bool:
    return isinstance(literal, s.Comparison) or (isinstance(literal, s.Atom) and literal.negated)


def _is_single_scan(body: Sequence[Literal]) -> bool:
    """Whether Soufflé aggregates the rows of one atom, and so tells them apart by wildcards too."""
    atoms = positive_atoms(body)
    if len(atoms) > 1 or any(isinstance(literal, Aggregation) for literal in body):
        return False
    named = [each for atom in atoms for each in atom.arguments if isinstance(each, s.Variable)]
    return len(named) == len(set(named))
