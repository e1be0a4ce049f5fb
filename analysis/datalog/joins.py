"""The order in which both engines join a body."""

from collections.abc import Container, Sequence

from lastuse.analysis.datalog import syntax as s
from lastuse.analysis.datalog.normalize import (
    Aggregation,
    Assignment,
    Literal,
    NormalRule,
    is_ready,
    literal_variables,
    positive_atoms,
)


def join_order(body: Sequence[Literal], first: s.Atom | None = None) -> list[Literal]:
    """Return `body` with its atoms as written, and every test as early as it can be made.

    `first` is the atom with the new rows of a recursive step. If that is not the one written
    first, each later atom waits until it shares a variable with those before it.
    """
    is_reordered = first is not None and first is not positive_atoms(body)[0]
    ordered: list[Literal] = [] if first is None else [first]
    remaining = [literal for literal in body if literal is not first]
    while remaining:
        bound = set(literal_variables(*ordered))

        def urgency(literal: Literal, bound: set[str] = bound) -> int:
            if not is_ready(literal, bound):
                return 5
            if isinstance(literal, Assignment | Aggregation):
                return 1 if isinstance(literal, Assignment) else 2
            if not isinstance(literal, s.Atom) or bound.issuperset(s.variables(literal)):
                return 0
            return 4 if is_reordered and bound.isdisjoint(s.variables(literal)) else 3

        chosen = min(remaining, key=urgency)
        ordered.append(chosen)
        remaining = [literal for literal in remaining if literal is not chosen]
    return ordered


def rule_order(rule: NormalRule, recursive: Container[str]) -> list[Literal]:
    """Return the body of `rule` in order, starting from its first atom that is `recursive`."""
    first = next((atom for atom in positive_atoms(rule.body) if atom.relation in recursive), None)
    return join_order(rule.body, first)
