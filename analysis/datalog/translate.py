"""Turns the rules of a flattened program into checked clauses with text for both engines."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import partial

from lastuse.analysis.datalog import syntax as s
from lastuse.analysis.datalog.checks import check_rule, check_stratified
from lastuse.analysis.datalog.components import Scope
from lastuse.analysis.datalog.declarations import Declarations
from lastuse.analysis.datalog.joins import rule_order
from lastuse.analysis.datalog.normalize import NormalRule, all_literals, normalize, positive_atoms
from lastuse.analysis.datalog.program import Clause
from lastuse.analysis.datalog.slicing import recursive_groups
from lastuse.analysis.datalog.spelling import Spelling
from lastuse.analysis.datalog.steps import plan
from lastuse.analysis.datalog.to_clingo import to_clingo
from lastuse.analysis.datalog.to_souffle import rule_text, to_souffle
from lastuse.ir.errors import LastuseError


def translate(
    rules: Iterable[tuple[s.Rule, Scope]], declarations: Declarations, own_files: Container[str]
) -> tuple[list[Clause], list[str]]:
    """Return the clauses, and their string constants in the order of their numbers."""
    normals: list[NormalRule] = []
    clauses: list[Clause] = []
    for rule, scope in rules:
        try:
            for normal in _checked_normal_rules(rule, scope, declarations):
                normals.append(normal)
                clauses.append(_clause(len(clauses), normal, rule.text))
        except RecursionError:
            raise LastuseError("the rule is nested too deeply", rule.place) from None

    group = recursive_groups((each.relation, each.joined + each.consulted) for each in clauses)
    check_stratified(clauses, group, own_files)
    members = defaultdict(set)
    for relation, root in group.items():
        members[root].add(relation)

    symbols: dict[str, int] = {}
    for clause, normal in zip(clauses, normals, strict=True):
        recursive = members[group[clause.relation]]
        # Our own rules compute only with positions, which fit.
        checked = clause.file not in own_files
        steps = plan(normal, clause.id, recursive)
        clauses[clause.id] = clause._replace(
            clingo=to_clingo(steps, clause.id, Spelling(symbols), checked),
            souffle=to_souffle(steps, Spelling(symbols)),
            provenance=rule_text(normal.head, rule_order(normal, recursive), Spelling(symbols)),
        )
    return clauses, list(symbols)


def _checked_normal_rules(
    rule: s.Rule, scope: Scope, declarations: Declarations
) -> Iterator[NormalRule]:
    resolve = partial(declarations.relation, scope=scope, place=rule.place)
    for head in rule.heads:
        for normal in normalize(head, rule.body, resolve, rule.place):
            check_rule(normal, declarations, scope, rule.place)
            yield normal


def _clause(clause_id: int, rule: NormalRule, text: str) -> Clause:
    joined = positive_atoms(rule.body)
    others = all_literals(each for each in rule.body if each not in joined)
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
    )
