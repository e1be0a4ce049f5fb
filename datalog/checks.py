"""Checks normal rules: arity, types and stratification."""

from collections.abc import Iterator, Mapping, Sequence

from lastuse.datalog import syntax as s
from lastuse.datalog.components import Scope
from lastuse.datalog.declarations import Column, Declarations
from lastuse.datalog.normalize import (
    Aggregation,
    Assignment,
    NormalRule,
    all_literals,
    positive_atoms,
    written_name,
)
from lastuse.datalog.program import Clause
from lastuse.support.errors import LastuseError, Place

_CLINGO_RANGE = range(-(2**31), 2**31)


class OnlySouffleError(Exception):
    """A statement uses a feature that is outside the subset that both engines run."""

    def __init__(self, feature: str, place: Place) -> None:
        super().__init__(feature, place)
        self.feature, self.place = feature, place


def check_rule(rule: NormalRule, declarations: Declarations, scope: Scope, place: Place) -> None:
    """Raise if an atom has the wrong arity, or a value has two types."""
    literals = [rule.head, *all_literals(rule.body)]
    kinds = _Kinds(place)
    numeric: list[tuple[s.Term, str]] = []
    for literal in literals:
        match literal:
            case s.Atom():
                for argument, (_, kind, where) in _columns(literal, declarations, place):
                    kinds.require(argument, kind, where)
            case s.Comparison():
                kinds.equate(literal.left, literal.right)
                if literal.operator not in ("=", "!="):
                    numeric.append((literal.left, f"`{literal.operator}` on symbols"))
            case Assignment(result, s.Cast(term, type_name)):
                kind = declarations.kind(declarations.type(type_name, scope, place))
                kinds.require(s.Variable(result), kind, f"a cast to `{type_name}`")
                kinds.casts.append((term, kind))
                kinds.equate(term, term)
            case Assignment(result, s.Operation(operator, left, right)):
                kinds.equate(left, right)
                kinds.equate(left, s.Variable(result))
                if operator in ("min", "max", "+"):
                    numeric.append((left, f"`{operator}` on symbols"))
                else:
                    kinds.require(left, "number", f"an operand of `{operator}`")
            case Aggregation(result, function, target):
                kinds.require(s.Variable(result), "number", f"the result of `{function}`")
                if target is not None:
                    kinds.require(target, "number", f"what `{function}` ranges over")
    _check_domains(positive_atoms(literals), declarations, place)
    for constant in kinds.constants():
        if isinstance(constant, int) and constant not in _CLINGO_RANGE:
            raise OnlySouffleError(f"the constant {constant}, which exceeds 32 bits", place)
    for term, feature in numeric:
        if kinds.of(term) == "symbol":
            raise OnlySouffleError(feature, place)
    if any(kinds.of(term) != kind for term, kind in kinds.casts):
        raise OnlySouffleError("a cast between a number and a symbol", place)


def _check_domains(atoms: Sequence[s.Atom], declarations: Declarations, place: Place) -> None:
    """Raise if a variable stands in columns of unrelated types, such as `Op` and `Value`."""
    seen: dict[str, dict[str, str]] = {}
    for atom in atoms:
        for argument, (type_name, _, where) in _columns(atom, declarations, place):
            if isinstance(argument, s.Variable) and (name := written_name(argument.name)):
                earlier = seen.setdefault(argument.name, {})
                for other, elsewhere in earlier.items():
                    if not declarations.overlap(type_name, other):
                        message = f"{elsewhere} has type {other}, but {where} has type {type_name}"
                        raise LastuseError(f"type mismatch for `{name}`: {message}", place)
                earlier[type_name] = where


def _columns(
    atom: s.Atom, declarations: Declarations, place: Place
) -> Iterator[tuple[s.Term, Column]]:
    columns = declarations.columns[atom.relation]
    if len(columns) != len(atom.arguments):
        names = ", ".join(name for name, _ in declarations.relations[atom.relation][0].columns)
        message = f"`{atom.relation}` has {len(columns)} columns ({names})"
        raise LastuseError(f"{message} but is given {len(atom.arguments)}", place)
    return zip(atom.arguments, columns, strict=True)


class _Kinds:
    """Infers whether each term of a rule is a number or a symbol."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._same_as: dict[s.Term, s.Term] = {}
        self._known: dict[s.Term, tuple[str, str]] = {}
        self.casts: list[tuple[s.Term, str]] = []

    def of(self, term: s.Term) -> str:
        return self._known[self._root(term)][0]

    def constants(self) -> list[int | str]:
        return [term.value for term in self._known if isinstance(term, s.Constant)]

    def require(self, term: s.Term, kind: str, where: str) -> None:
        if isinstance(term, s.Wildcard):
            return
        known, elsewhere = self._known.setdefault(self._root(term), (kind, where))
        if known != kind:
            name = written_name(term.name) if isinstance(term, s.Variable) else ""
            subject = f" for `{name}`" if name else ""
            message = f"{elsewhere} is a {known}, but {where} is a {kind}"
            raise LastuseError(f"type mismatch{subject}: {message}", self._place)

    def equate(self, left: s.Term, right: s.Term) -> None:
        left_root, right_root = self._root(left), self._root(right)
        if left_root != right_root:
            if right_root in self._known:
                self.require(left, *self._known[right_root])
            self._same_as[right_root] = left_root

    def _root(self, term: s.Term) -> s.Term:
        if isinstance(term, s.Constant):
            kind = "symbol" if isinstance(term.value, str) else "number"
            self._known.setdefault(term, (kind, f"the constant {term.value!r}"))
        while self._same_as and term in self._same_as:
            term = self._same_as[term]
        return term


def check_stratified(clauses: Sequence[Clause], recursive: Mapping[str, set[str]]) -> None:
    """Raise if a relation depends on itself through negation or an aggregate.

    The error is placed in a file of the user, if one takes part in the cycle.
    """
    for clause in sorted(clauses, key=lambda clause: not clause.is_user):
        group = recursive[clause.relation]
        for relation in clause.consulted:
            if relation in group:
                cycle = [
                    each
                    for each in clauses
                    if each.relation in group and not group.isdisjoint(each.joined + each.consulted)
                ]
                blamed = min([clause, *cycle], key=lambda each: not each.is_user)
                message = (
                    f"the rules cannot be stratified: `{clause.relation}` negates or aggregates "
                    f"`{relation}` at {clause.file}:{clause.line}, which depends on it in turn"
                )
                raise LastuseError(message, Place(blamed.file, blamed.line, blamed.column))
