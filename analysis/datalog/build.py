"""From rule files to `Rules`: the steps that a warm start skips."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lastuse.analysis.cache import key_of
from lastuse.analysis.datalog import syntax as s
from lastuse.analysis.datalog.checks import OnlySouffleError, check_rule, check_stratified
from lastuse.analysis.datalog.components import Scope, Scoped, flatten
from lastuse.analysis.datalog.declarations import Declarations
from lastuse.analysis.datalog.includes import compose
from lastuse.analysis.datalog.normalize import NormalRule, all_literals, normalize, positive_atoms
from lastuse.analysis.datalog.program import INSTANCE, PUBLIC_FILE, Clause, Excerpt, Relation, Rules
from lastuse.analysis.datalog.sources import Sources
from lastuse.analysis.datalog.to_clingo import to_clingo
from lastuse.analysis.datalog.to_souffle import to_souffle
from lastuse.ir.errors import LastuseError, Place


def build(sources: Sources, variant: str, user_rules: Sequence[Path]) -> Rules:
    """Parse, check and translate a variant and the user's rules."""
    statements = compose(sources, variant, user_rules)
    flat = flatten(statements)
    declarations = Declarations(flat)
    relations = list(_relations(flat, declarations, sources))
    rules = [(each, scope) for each, scope in flat if isinstance(each, s.Rule)]

    translator = _Translator(declarations)
    foreign = list(_foreign_features(flat, declarations))
    if not foreign:
        for rule, scope in rules:
            try:
                translator.add(rule, scope)
            except OnlySouffleError as error:
                foreign.append(_excerpt(rule.place, str(error)))
            except RecursionError:
                raise LastuseError("the rule is nested too deeply", rule.place) from None

    texts = [each.text for each in _as_written(statements)]
    directives = [each.text for each, _ in flat if isinstance(each, s.Directive)]
    digest = key_of(sources.own, sources.tried, texts, directives)
    if foreign:
        clauses = _untranslated(rules, declarations)
        return Rules(digest, relations, clauses, [], foreign, list(_as_written(statements)))
    check_stratified(translator.clauses, sources.own)
    return Rules(digest, relations, translator.clauses, list(translator.symbols), [], [])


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
    for full_name, (declared, _) in declarations.relations.items():
        plain = full_name.removeprefix(f"{INSTANCE}.")
        yield Relation(
            name=full_name if plain in declarations.relations else plain,
            full_name=full_name,
            columns=list(declared.columns),
            kinds=tuple(map(declarations.kind, declarations.column_types[full_name])),
            doc=declared.doc,
            is_input=("input", full_name) in directed,
            is_output=("output", full_name) in directed or ("printsize", full_name) in directed,
            is_public=declared.place.file == PUBLIC_FILE,
            is_user=declared.place.file not in sources.own,
            is_overridable=declared.is_overridable,
            file=declared.place.file,
            line=declared.place.line,
        )


def _foreign_features(flat: Sequence[Scoped], declarations: Declarations) -> Iterator[Excerpt]:
    for statement, scope in flat:
        features = [statement.foreign] if statement.foreign else []
        if isinstance(statement, s.Rule):
            nodes = (node for part in (*statement.heads, statement.body) for node in s.walk(part))
            features += (node.feature for node in nodes if isinstance(node, s.Foreign))
        elif isinstance(statement, s.Declaration):
            kinds = map(
                declarations.kind, declarations.column_types[scope.prefix + statement.names[0]]
            )
            features += (f"the type `{kind}`" for kind in kinds if kind in ("float", "unsigned"))
        yield from (_excerpt(statement.place, feature) for feature in features)


def _as_written(statements: Iterable[s.Statement]) -> Iterator[Excerpt]:
    """Yield the program less its inputs and outputs, which each run states afresh."""
    for statement in statements:
        if statement.foreign or not isinstance(statement, s.Directive):
            yield _excerpt(statement.place, statement.text)
        if isinstance(statement, s.Component):
            yield from _as_written(statement.body)
            yield _excerpt(statement.place, "}")


def _untranslated(
    rules: Iterable[tuple[s.Rule, Scope]], declarations: Declarations
) -> list[Clause]:
    """Return clauses that only say what depends on what."""
    clauses: list[Clause] = []
    for rule, scope in rules:
        for head in rule.heads:
            nodes = (*s.walk(head), *s.walk(rule.body))
            relation, *read = (
                declarations.relation(node.relation, scope, rule.place)
                for node in nodes
                if isinstance(node, s.Atom)
            )
            where = _excerpt(rule.place, rule.text)
            clauses.append(Clause(len(clauses), relation, *where, (), tuple(read)))
    return clauses


class _Translator:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self.clauses: list[Clause] = []
        self.symbols: dict[str, int] = {}

    def add(self, rule: s.Rule, scope: Scope) -> None:
        def resolve(name: str) -> str:
            return self._declarations.relation(name, scope, rule.place)

        for head in rule.heads:
            for normal in normalize(head, rule.body, resolve, rule.place):
                check_rule(normal, self._declarations, scope, rule.place)
                self.clauses.append(self._clause(normal, rule))

    def _clause(self, normal: NormalRule, rule: s.Rule) -> Clause:
        joined = positive_atoms(normal.body)
        others = all_literals(each for each in normal.body if each not in joined)
        return Clause(
            len(self.clauses),
            normal.head.relation,
            *_excerpt(rule.place, rule.text),
            joined=tuple(atom.relation for atom in joined),
            consulted=tuple(each.relation for each in others if isinstance(each, s.Atom)),
            is_renaming=len(joined) == len(normal.body) == 1
            and joined[0].arguments == normal.head.arguments
            and len(s.variables(normal.head)) == len(normal.head.arguments),
            clingo=to_clingo(normal, len(self.clauses), self.symbols),
            souffle=to_souffle(normal, self.symbols),
        )
