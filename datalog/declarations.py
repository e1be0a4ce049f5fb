"""The types and relations of a flattened program, by their full names."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from lastuse.datalog import syntax as s
from lastuse.datalog.components import Scope, Scoped
from lastuse.support.errors import LastuseError, Place

PRIMITIVES = ("number", "symbol", "unsigned", "float")


class Column(NamedTuple):
    type: str
    kind: str
    description: str


class Declarations:
    """Resolves names. Redeclared and undeclared ones are errors at the place that has them."""

    def __init__(self, statements: Iterable[Scoped]) -> None:
        self.relations: dict[str, tuple[s.Declaration, Scope]] = {}
        self._types: dict[str, tuple[s.TypeDeclaration, Scope] | None] = dict.fromkeys(PRIMITIVES)
        for statement, scope in statements:
            if isinstance(statement, s.Declaration):
                for name in statement.names:
                    _check_new("relation", scope.prefix + name, statement, self.relations)
                    self.relations[scope.prefix + name] = statement, scope
            elif isinstance(statement, s.TypeDeclaration):
                _check_new("type", scope.prefix + statement.name, statement, self._types)
                self._types[scope.prefix + statement.name] = statement, scope

        self.overlap = cache(self._overlap)
        self._kinds = {name: name for name in PRIMITIVES}
        for name in self._types:
            self.kind(name)
        self.columns = {
            name: [self._column(name, *each, scope, declared.place) for each in declared.columns]
            for name, (declared, scope) in self.relations.items()
        }

    def _column(self, relation: str, name: str, written: str, scope: Scope, place: Place) -> Column:
        type_name = self.type(written, scope, place)
        return Column(type_name, self.kind(type_name), f"column `{name}` of `{relation}`")

    def relation(self, name: str, scope: Scope, place: Place) -> str:
        if found := scope.resolve(name, self.relations):
            return found
        known = [each.removeprefix(scope.prefix) for each in self.relations]
        nearest = [each for each in known if each.endswith(f".{name}")]
        raise _undeclared("relation", name, nearest or get_close_matches(name, known), place)

    def type(self, name: str, scope: Scope, place: Place) -> str:
        if found := scope.resolve_type(name, self._types):
            return found
        raise _undeclared("type", name, get_close_matches(name, self._types), place)

    def kind(self, type_name: str) -> str:
        """Return the primitive type under `type_name`, or `record`."""
        if type_name not in self._kinds:
            self._kinds[type_name] = ""
            kinds = {self.kind(base) for base in self._bases(type_name)} or {"record"}
            if len(kinds) > 1 or "" in kinds:
                fault = "is defined by itself" if "" in kinds else "mixes primitive types"
                declared = self._types[type_name]
                raise LastuseError(
                    f"the type `{type_name}` {fault}", declared and declared[0].place
                )
            self._kinds[type_name] = kinds.pop()
        return self._kinds[type_name]

    def _overlap(self, left: str, right: str) -> bool:
        """Whether some value can have both types."""
        return any(
            member in self._supertypes(other)
            for one, another in ((left, right), (right, left))
            for member in self._members(one)
            for other in self._members(another)
        )

    def _members(self, type_name: str) -> list[str]:
        """Return the types that make up `type_name`, with unions and aliases spelled out."""
        entry = self._types[type_name]
        if entry is None or entry[0].is_subtype:
            return [type_name]
        return [member for base in self._bases(type_name) for member in self._members(base)]

    def _supertypes(self, member: str) -> list[str]:
        bases = (each for base in self._bases(member) for each in self._members(base))
        return [member, *(each for base in bases for each in self._supertypes(base))]

    def _bases(self, type_name: str) -> list[str]:
        entry = self._types[type_name]
        if entry is None:
            return []
        declared, scope = entry
        return [self.type(base, scope, declared.place) for base in declared.bases]


def _check_new(
    what: str, name: str, statement: s.Statement, known: Mapping[str, Scoped | None]
) -> None:
    if name in known:
        earlier = known[name]
        where = f"at {earlier[0].place}" if earlier else "by Soufflé"
        raise LastuseError(f"the {what} `{name}` is already declared {where}", statement.place)


def _undeclared(what: str, name: str, nearest: list[str], place: Place) -> LastuseError:
    advice = f"; did you mean `{nearest[0]}`?" if nearest else ""
    return LastuseError(f"the {what} `{name}` is not declared{advice}", place)
