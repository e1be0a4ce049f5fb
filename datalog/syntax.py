"""The syntax tree of a `.dl` file."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from lastuse.support.errors import Place


@dataclass(frozen=True)
class Variable:
    name: str


@dataclass(frozen=True)
class Wildcard:
    pass


@dataclass(frozen=True)
class Constant:
    value: int | str


@dataclass(frozen=True)
class Operation:
    """A functor that both engines have. Negation is subtraction from zero."""

    operator: str
    left: Term
    right: Term


@dataclass(frozen=True)
class Cast:
    term: Term
    type: str


@dataclass(frozen=True)
class Aggregate:
    function: str
    target: Term | None
    body: Formula


@dataclass(frozen=True)
class Foreign:
    """A term or a constraint that only Soufflé evaluates."""

    feature: str
    parts: tuple[Term | Formula, ...] = ()


@dataclass(frozen=True)
class Atom:
    relation: str
    arguments: tuple[Term, ...]
    negated: bool = False


@dataclass(frozen=True)
class Comparison:
    operator: str
    left: Term
    right: Term


@dataclass(frozen=True)
class Conjunction:
    parts: tuple[Formula, ...]


@dataclass(frozen=True)
class Disjunction:
    parts: tuple[Formula, ...]


Term = Variable | Wildcard | Constant | Operation | Cast | Aggregate | Foreign
Formula = Atom | Comparison | Conjunction | Disjunction | Foreign


def _children(node: Term | Formula) -> tuple[Term | Formula, ...]:
    match node:
        case Atom():
            return node.arguments
        case Operation() | Comparison():
            return node.left, node.right
        case Conjunction() | Disjunction() | Foreign():
            return node.parts
        case Cast():
            return (node.term,)
        case Aggregate():
            return (node.body,) if node.target is None else (node.target, node.body)
    return ()


def walk(*nodes: Term | Formula) -> Iterator[Term | Formula]:
    """Yield `nodes` and everything in them, in written order."""
    pending = list(reversed(nodes))
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Variable):
            pending += reversed(_children(node))


def variables(*nodes: Term | Formula) -> list[str]:
    """Return the distinct variables of `nodes` outside aggregates, in written order."""
    found: dict[str, None] = {}
    for node in nodes:
        if isinstance(node, Variable):
            found[node.name] = None
        elif not isinstance(node, Wildcard | Constant | Aggregate):
            found |= dict.fromkeys(variables(*_children(node)))
    return list(found)


@dataclass(frozen=True)
class Statement:
    """A statement as written. `foreign` names what in it only Soufflé understands."""

    place: Place
    text: str
    foreign: str


@dataclass(frozen=True)
class Include(Statement):
    path: str


@dataclass(frozen=True)
class Once(Statement):
    pass


@dataclass(frozen=True)
class TypeDeclaration(Statement):
    """A subtype of its one base, or the union of its bases. A record type has none."""

    name: str
    bases: tuple[str, ...]
    is_subtype: bool


@dataclass(frozen=True)
class Declaration(Statement):
    names: tuple[str, ...]
    columns: tuple[tuple[str, str], ...]
    is_overridable: bool
    doc: str


@dataclass(frozen=True)
class Directive(Statement):
    kind: str
    relations: tuple[str, ...]


@dataclass(frozen=True)
class Rule(Statement):
    heads: tuple[Atom, ...]
    body: Formula


@dataclass(frozen=True)
class Override(Statement):
    relation: str


@dataclass(frozen=True)
class ComponentType:
    name: str
    parameters: tuple[str, ...]


@dataclass(frozen=True)
class Component(Statement):
    """Its `text` ends with the opening brace."""

    type: ComponentType
    bases: tuple[ComponentType, ...]
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Instance(Statement):
    name: str
    type: ComponentType
