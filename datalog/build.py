"""From rule files to `Rules`: the steps that a warm start skips."""

from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from lastuse.datalog import syntax as s
from lastuse.datalog.checks import OnlySouffleError
from lastuse.datalog.components import Scope, Scoped, flatten
from lastuse.datalog.declarations import Declarations
from lastuse.datalog.hygiene import keep_apart
from lastuse.datalog.includes import compose
from lastuse.datalog.program import (
    INSTANCE,
    PUBLIC_FILE,
    Clause,
    Excerpt,
    Relation,
    Rules,
    as_written,
)
from lastuse.datalog.sources import Sources
from lastuse.datalog.translate import translate
from lastuse.rules.reserved import RESERVED
from lastuse.support.cache import key_of
from lastuse.support.errors import LastuseError, Place


def build(sources: Sources, variant: str, user_rules: Sequence[Path]) -> Rules:
    """Parse, check and translate a variant and the user's rules."""
    statements = compose(sources, variant, user_rules)
    try:
        return _build(keep_apart(statements, sources.own), sources, variant)
    except LastuseError as error:
        raise LastuseError(as_written(error.message), error.place) from None


def _build(statements: Sequence[s.Statement], sources: Sources, variant: str) -> Rules:
    flat = flatten(statements)
    declarations = Declarations(flat)
    relations = list(_relations(flat, declarations, sources))
    rules = [(each, scope) for each, scope in flat if isinstance(each, s.Rule)]
    digest = key_of(sources.own, variant, sources.tried)
    try:
        _refuse_foreign_features(flat, declarations)
        clauses, symbols, syntax = translate(rules, declarations, sources.own)
    except OnlySouffleError as error:
        foreign = _excerpt(error.place, as_written(error.feature))
        clauses = _untranslated(rules, declarations, sources.own)
        return Rules(digest, relations, clauses, [], foreign, list(_excerpts(statements)))
    return Rules(digest, relations, clauses, symbols, None, [], syntax)


def _excerpt(place: Place, text: str) -> Excerpt:
    return Excerpt(place.file, place.line, place.column, text)


def _relations(
    flat: Sequence[Scoped], declarations: Declarations, sources: Sources
) -> Iterator[Relation]:
    directed = {
        (statement.kind, declarations.relation(name, scope, statement.place))
        for statement, scope in flat
        if isinstance(statement, s.Directive) and not statement.foreign
        for name in statement.relations
    }
    names = _names(declarations, sources)
    for full_name, (declared, _) in declarations.relations.items():
        yield Relation(
            name=names[full_name],
            full_name=full_name,
            columns=[(as_written(name), as_written(type)) for name, type in declared.columns],
            kinds=tuple(column.kind for column in declarations.columns[full_name]),
            doc=declared.doc,
            is_input=("input", full_name) in directed,
            is_output=("output", full_name) in directed or ("printsize", full_name) in directed,
            is_public=declared.place.file == PUBLIC_FILE,
            is_user=declared.place.file not in sources.own,
            is_overridable=declared.is_overridable,
            file=declared.place.file,
            line=declared.place.line,
        )


def _names(declarations: Declarations, sources: Sources) -> dict[str, str]:
    """Give each relation its shortest name that is free. The user's choose first."""

    def rank(full_name: str) -> tuple[bool, bool]:
        is_ours = declarations.relations[full_name][0].place.file in sources.own
        return is_ours and not (full_name in RESERVED and "." not in full_name), "." in full_name

    names: dict[str, str] = {}
    taken: set[str] = set()
    for full_name in sorted(declarations.relations, key=rank):
        written = as_written(full_name)
        choices = (written.removeprefix(f"{INSTANCE}."), written, f"lastuse.{written}", full_name)
        names[full_name] = next(name for name in choices if name not in taken)
        taken |= {names[full_name], written}
    return names


def _refuse_foreign_features(flat: Sequence[Scoped], declarations: Declarations) -> None:
    for statement, scope in flat:
        features = [statement.foreign] if statement.foreign else []
        if isinstance(statement, s.Rule):
            nodes = s.walk(*statement.heads, statement.body)
            features += (node.feature for node in nodes if isinstance(node, s.Foreign))
        elif isinstance(statement, s.Declaration):
            kinds = (each.kind for each in declarations.columns[scope.prefix + statement.names[0]])
            features += (f"the type `{kind}`" for kind in kinds if kind in ("float", "unsigned"))
        if features:
            raise OnlySouffleError(features[0], statement.place)


def _excerpts(statements: Iterable[s.Statement]) -> Iterator[Excerpt]:
    """Yield the program less its inputs and outputs, which each run states afresh."""
    for statement in statements:
        if statement.foreign or not isinstance(statement, s.Directive):
            yield _excerpt(statement.place, statement.text)
        if isinstance(statement, s.Component):
            yield from _excerpts(statement.body)
            yield _excerpt(statement.place, "}")


def _untranslated(
    rules: Iterable[tuple[s.Rule, Scope]], declarations: Declarations, own_files: Container[str]
) -> list[Clause]:
    """Return clauses that only say what depends on what."""
    clauses: list[Clause] = []
    for rule, scope in rules:
        for head in rule.heads:
            nodes = s.walk(head, rule.body)
            relation, *read = (
                declarations.relation(node.relation, scope, rule.place)
                for node in nodes
                if isinstance(node, s.Atom)
            )
            where = _excerpt(rule.place, rule.text)
            is_user = rule.place.file not in own_files
            clauses.append(Clause(len(clauses), relation, *where, (), tuple(read), is_user=is_user))
    return clauses
