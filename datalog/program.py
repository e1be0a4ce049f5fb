"""A rule set, ready for either engine. It needs no file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from lastuse.support.cache import key_of
from lastuse.support.errors import LastuseError

INSTANCE = "analysis"
PUBLIC_FILE = "rules/public.dl"
# Starts the name of a relation that holds a partial result of one clause.
STEP_PREFIX = "#"
# On clingo, this predicate holds the id of each clause whose arithmetic left 32 bits.
OVERFLOW = "wrapped"
# In widened rules, the input that holds the number of each program. No user can write its name.
PROGRAMS = "joint programs"
# Ends a name of the user's that we have too. See `hygiene`.
APART = "__of_user"

Row = tuple[int | str, ...]
Facts = Mapping[str, Sequence[Row]]


def as_written(text: str) -> str:
    """Return a name or a message as the user would spell it."""
    return text.replace(APART, "")


class Relation(NamedTuple):
    """A declared relation. Users and tables know it by `name`, clauses and facts by `full_name`."""

    name: str
    full_name: str
    columns: list[tuple[str, str]]  # each with its declared type
    kinds: tuple[str, ...]  # per column: number, symbol, unsigned, float or record
    doc: str
    is_input: bool
    is_output: bool
    is_public: bool
    is_user: bool
    is_overridable: bool
    file: str
    line: int


class Clause(NamedTuple):
    """One head of a rule, with one alternative of its body. Relations have their full names."""

    id: int
    relation: str
    file: str
    line: int
    column: int
    text: str  # of the whole rule
    joined: tuple[str, ...]  # the relations of its positive atoms, in written order
    consulted: tuple[str, ...]  # the relations that it negates or aggregates
    is_renaming: bool = False  # it copies its one atom, column for column
    is_user: bool = False
    # For the engines: a step on each line, relations as `full.name`, symbols as their numbers.
    clingo: str = ""
    souffle: str = ""


class Excerpt(NamedTuple):
    """Text that starts at a place in a rule file."""

    file: str
    line: int
    column: int
    text: str


class Rules:
    """The relations and clauses of one variant, with the user's rules on top."""

    def __init__(
        self,
        digest: str,
        relations: Iterable[Relation],
        clauses: Iterable[Clause],
        symbols: Sequence[str],
        foreign: Excerpt | None,
        statements: Sequence[Excerpt],
        syntax: bytes = b"",
    ) -> None:
        self.digest = digest
        self.relations = {relation.name: relation for relation in relations}
        self.by_full_name = {relation.full_name: relation for relation in self.relations.values()}
        self.all_clauses = list(clauses)
        # The string constants of the rules, in the order of their numbers.
        self.symbols = symbols
        # The first feature that only Soufflé has. If there is one, it runs `statements` as written.
        self.foreign = foreign
        self.statements = statements
        # The trees of the clauses, packed, since no ordinary solve needs them. See `translate`.
        self.syntax = syntax
        self._clauses: dict[str, list[Clause]] = {name: [] for name in self.by_full_name}
        for clause in self.all_clauses:
            self._clauses[clause.relation].append(clause)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def find(self, name: str) -> Relation | None:
        """Return the relation that a user means by this plain or full name: theirs before ours."""
        theirs = (each for each in self.relations.values() if each.is_user)
        written = (each for each in theirs if as_written(each.full_name) == name)
        return self.relations.get(name) or next(written, None) or self.by_full_name.get(name)

    def own(self, name: str) -> Relation:
        """Return the relation that our code means by `name`. All that solves takes such names."""
        found = self.by_full_name.get(name) or self.by_full_name.get(f"{INSTANCE}.{name}")
        return found or self.relation(name)

    def relation(self, name: str) -> Relation:
        """Return what `find` does, which must exist."""
        if found := self.find(name):
            return found
        nearest = get_close_matches(name, self.relations)
        advice = f"; did you mean `{nearest[0]}`?" if nearest else ""
        raise LastuseError(f"there is no relation `{name}`{advice}")

    def clauses(self, relation: str) -> Sequence[Clause]:
        """Return the clauses that derive `relation`, less those that are overridden."""
        return self._clauses[self.own(relation).full_name]

    def inputs_for(self, outputs: Iterable[str]) -> frozenset[str]:
        """Return the input relations on which `outputs` depend."""
        relations = (self.by_full_name[name] for name in self.needed_for(outputs))
        return frozenset(relation.full_name for relation in relations if relation.is_input)

    def needed_for(self, outputs: Iterable[str]) -> set[str]:
        """Return the full names of `outputs` and of all relations on which they depend."""
        pending = [self.own(name).full_name for name in outputs]
        needed = set(pending)
        while pending:
            for clause in self._clauses[pending.pop()]:
                fresh = {*clause.joined, *clause.consulted} - needed
                needed |= fresh
                pending += fresh
        return needed

    def without(self, clause: Clause) -> Rules:
        """Return these rules less one clause. With a foreign feature, its whole rule goes."""
        place = (clause.file, clause.line, clause.column)
        return Rules(
            key_of(self.digest, clause.id),
            self.relations.values(),
            (each for each in self.all_clauses if each.id != clause.id),
            self.symbols,
            self.foreign,
            [each for each in self.statements if each[:3] != place],
            self.syntax,
        )

    def to_data(self) -> list[Any]:
        """Return the rules as values that `marshal` can store."""
        tables = (self.relations.values(), self.all_clauses, self.statements)
        rows = ([tuple(row) for row in table] for table in tables)
        return [self.digest, list(self.symbols), tuple(self.foreign or ()), *rows, self.syntax]

    @staticmethod
    def from_data(data: Sequence[Any]) -> Rules:
        digest, symbols, foreign, relations, clauses, statements, syntax = data
        return Rules(
            digest,
            map(Relation._make, relations),
            map(Clause._make, clauses),
            symbols,
            Excerpt(*foreign) if foreign else None,
            list(map(Excerpt._make, statements)),
            syntax,
        )
