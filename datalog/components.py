"""Instantiates components: inheritance, overrides, type parameters and qualified names."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from lastuse.datalog import syntax as s
from lastuse.support.errors import LastuseError, Place

_MAX_DEPTH = 100


@dataclass(frozen=True)
class Scope:
    """Where a statement ended up: in which instance, and with which type parameters."""

    prefix: str = ""
    parameters: Mapping[str, str] = field(default_factory=dict)

    def resolve(self, name: str, declared: Container[str]) -> str | None:
        """Return the full name that `name` has here, looking from the inside out."""
        prefix = self.prefix
        while prefix and prefix + name not in declared:
            prefix = prefix[: prefix.rfind(".", 0, -1) + 1]
        return prefix + name if prefix + name in declared else None

    def resolve_type(self, name: str, declared: Container[str]) -> str | None:
        return self.resolve(self.parameters.get(name, name), declared)


Scoped = tuple[s.Statement, Scope]


@dataclass(frozen=True)
class _Definition:
    """A component, and the components that are visible where it is written."""

    component: s.Component
    visible: Mapping[str, _Definition]


def flatten(statements: Sequence[s.Statement]) -> list[Scoped]:
    """Return the statements of the top level and of every instance, less overridden rules."""
    for statement in statements:
        if isinstance(statement, s.Override):
            raise LastuseError(".override belongs inside a component", statement.place)
    return list(_contents(statements, Scope(), _define(statements, {}), 0))


def _define(
    statements: Sequence[s.Statement], outer: Mapping[str, _Definition]
) -> dict[str, _Definition]:
    visible = dict(outer)
    places: dict[tuple[str, str], Place] = {}
    for statement in statements:
        if isinstance(statement, s.Component):
            key = ("component", statement.type.name)
            visible[statement.type.name] = _Definition(statement, visible)
        elif isinstance(statement, s.Instance):
            key = ("instance", statement.name)
        else:
            continue
        if key in places:
            message = f"the {key[0]} `{key[1]}` is already defined at {places[key]}"
            raise LastuseError(message, statement.place)
        places[key] = statement.place
    return visible


def _contents(
    statements: Sequence[s.Statement], scope: Scope, visible: Mapping[str, _Definition], depth: int
) -> Iterator[Scoped]:
    for statement in statements:
        if isinstance(statement, s.Instance):
            inner = Scope(f"{scope.prefix}{statement.name}.", scope.parameters)
            yield from _instantiate(statement.type, statement.place, inner, visible, depth + 1)[0]
        elif not isinstance(statement, s.Component):
            yield statement, scope


def _instantiate(
    wanted: s.ComponentType,
    place: Place,
    outer: Scope,
    visible: Mapping[str, _Definition],
    depth: int,
) -> tuple[list[Scoped], dict[str, _Definition]]:
    """Return the statements of a component and its bases, and the components visible in it."""
    name = outer.parameters.get(wanted.name, wanted.name)
    if name not in visible:
        raise LastuseError(f"the component `{name}` is not defined", place)
    if depth > _MAX_DEPTH:
        raise LastuseError(f"the component `{name}` contains or inherits from itself", place)
    component, around = visible[name].component, visible[name].visible
    formal = component.type.parameters
    if len(formal) != len(wanted.parameters):
        raise LastuseError(f"the component `{name}` takes {len(formal)} parameters", place)
    actual = (outer.parameters.get(each, each) for each in wanted.parameters)
    scope = Scope(outer.prefix, {**outer.parameters, **dict(zip(formal, actual, strict=True))})

    inherited: list[Scoped] = []
    inside = dict(around)
    for base in component.bases:
        statements, nested = _instantiate(base, component.place, scope, around, depth + 1)
        inherited += statements
        inside |= nested
    for statement in component.body:
        if isinstance(statement, s.Override):
            inherited = _override(statement, inherited, scope.prefix)
    inside = _define(component.body, inside)
    return [*inherited, *_contents(component.body, scope, inside, depth)], inside


def _override(override: s.Override, inherited: list[Scoped], prefix: str) -> list[Scoped]:
    name = override.relation
    kept: list[Scoped] = []
    declaration = None
    for statement, scope in inherited:
        if scope.prefix == prefix:
            if isinstance(statement, s.Declaration) and name in statement.names:
                declaration = statement
            elif isinstance(statement, s.Rule):
                heads = tuple(head for head in statement.heads if head.relation != name)
                statement = s.Rule(
                    statement.place, statement.text, statement.foreign, heads, statement.body
                )
        kept.append((statement, scope))
    if declaration is None:
        raise LastuseError(f"cannot override `{name}`: no base declares it", override.place)
    if not declaration.is_overridable:
        message = f"cannot override `{name}`: it is not `overridable` at {declaration.place}"
        raise LastuseError(message, override.place)
    return kept
