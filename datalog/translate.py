"""Turns the rules of a flattened program into checked clauses with text for both engines."""

import pickle
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial

from lastuse.datalog import syntax as s
from lastuse.datalog.checks import check_rule, check_stratified
from lastuse.datalog.components import Scope
from lastuse.datalog.declarations import Declarations
from lastuse.datalog.normalize import NormalRule, all_literals, normalize, positive_atoms
from lastuse.datalog.program import Clause, Rules
from lastuse.datalog.slicing import recursive_groups
from lastuse.datalog.spelling import Spelling
from lastuse.datalog.steps import Step, plan
from lastuse.datalog.to_clingo import to_clingo
from lastuse.datalog.to_souffle import to_souffle
from lastuse.support.errors import LastuseError


def translate(
    rules: Iterable[tuple[s.Rule, Scope]], declarations: Declarations, own_files: Container[str]
) -> tuple[list[Clause], list[str], bytes]:
    """Return the clauses, their string constants in the order of their numbers, and their trees."""
    normals: list[NormalRule] = []
    clauses: list[Clause] = []
    for rule, scope in rules:
        try:
            for normal in _checked_normal_rules(rule, scope, declarations):
                normals.append(normal)
                clauses.append(_clause(len(clauses), normal, rule.text, own_files))
        except RecursionError:
            raise LastuseError("the rule is nested too deeply", rule.place) from None

    recursive = _recursive_with(clauses)
    check_stratified(clauses, recursive)
    symbols: dict[str, int] = {}
    clauses = [
        with_text(clause, plan(normal, clause.id, recursive[clause.relation]), symbols)
        for clause, normal in zip(clauses, normals, strict=True)
    ]
    return clauses, list(symbols), pickle.dumps(normals)


def with_text(clause: Clause, steps: Sequence[Step], symbols: dict[str, int]) -> Clause:
    """Return `clause` with `steps` as its text for both engines."""
    # Our own rules compute only with positions, which fit.
    clingo = to_clingo(steps, clause.id, Spelling(symbols), checked=clause.is_user)
    return clause._replace(clingo=clingo, souffle=to_souffle(steps, Spelling(symbols)))


def clause_trees(rules: Rules) -> Iterator[tuple[Clause, NormalRule, set[str]]]:
    """Yield each clause with its tree, and the relations that are recursive with its head."""
    normals, recursive = pickle.loads(rules.syntax), _recursive_with(rules.all_clauses)
    return ((each, normals[each.id], recursive[each.relation]) for each in rules.all_clauses)


def _recursive_with(clauses: Iterable[Clause]) -> dict[str, set[str]]:
    group = recursive_groups((each.relation, each.joined + each.consulted) for each in clauses)
    members = defaultdict(set)
    for relation, root in group.items():
        members[root].add(relation)
    return {relation: members[root] for relation, root in group.items()}


def _checked_normal_rules(
    rule: s.Rule, scope: Scope, declarations: Declarations
) -> Iterator[NormalRule]:
    resolve = partial(declarations.relation, scope=scope, place=rule.place)
    for head in rule.heads:
        for normal in normalize(head, rule.body, resolve, rule.place):
            check_rule(normal, declarations, scope, rule.place)
            yield normal


def _clause(clause_id: int, rule: NormalRule, text: str, own_files: Container[str]) -> Clause:
    joined = positive_atoms(rule.body)
    others = all_literals(each for each in rule.body if not positive_atoms([each]))
    return Clause(
        clause_id,
        rule.head.relation,
        *rule.place,
        text,
        joined=tuple(atom.relation for atom in joined),
        consulted=tuple(each.relation for each in others if isinstance(each, s.Atom)),
        is_renaming=len(joined) == len(rule.body) == 1
        and joined[0].arguments == rule.head.arguments
        and len(s.variables(rule.head)) == len(rule.head.arguments),
        is_user=rule.place.file not in own_files,
    )
