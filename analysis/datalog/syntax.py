"""The syntax tree of a `.dl` file."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from lastuse.ir.errors import Place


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


def walk(node: Term | Formula, *, into_aggregates: bool = True) -> Iterator[Term | Formula]:
    """Yield `node` and everything in it, in written order."""
    yield node
    children: tuple[Term | Formula, ...] = ()
    match node:
        case Operation() | Comparison():
            children = (node.left, node.right)
        case Cast():
            children = (node.term,)
        case Atom():
            children = node.arguments
        case Conjunction() | Disjunction() | Foreign():
            children = node.parts
        case Aggregate() if into_aggregates:
            children = (node.body,) if node.target is None else (node.target, node.body)
    for child in children:
        yield from walk(child, into_aggregates=into_aggregates)


def variables(*nodes: Term | Formula) -> list[str]:
    """Return the distinct variables of `nodes` outside aggregates, in written order."""
    found = (part for node in nodes for part in walk(node, into_aggregates=False))
    return list(dict.fromkeys(part.name for part in found if isinstance(part, Variable)))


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
