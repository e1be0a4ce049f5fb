"""The order in which both engines join a body."""

from collections.abc import Container, Sequence

from lastuse.datalog import syntax as s
from lastuse.datalog.normalize import (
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
    bound = set(literal_variables(*ordered))
    remaining = [(each, literal_variables(each)) for each in body if each is not first]

    def urgency(index: int) -> int:
        literal, names = remaining[index]
        if isinstance(literal, s.Atom) and not literal.negated:
            if bound.issuperset(names):
                return 0
            return 4 if is_reordered and bound.isdisjoint(names) else 3
        if not is_ready(literal, bound):
            return 5
        return 1 if isinstance(literal, Assignment) else 2 * isinstance(literal, Aggregation)

    while remaining:
        chosen, names = remaining.pop(min(range(len(remaining)), key=urgency))
        ordered.append(chosen)
        bound.update(names)
    return ordered


def rule_order(rule: NormalRule, recursive: Container[str]) -> list[Literal]:
    """Return the body of `rule` in order, starting from its first atom that is `recursive`."""
    first = next((atom for atom in positive_atoms(rule.body) if atom.relation in recursive), None)
    return join_order(rule.body, first)
