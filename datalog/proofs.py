"""Clauses in one step each, so that Soufflé's proofs have the shape of the rules as written."""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from lastuse.datalog import syntax as s
from lastuse.datalog.joins import rule_order
from lastuse.datalog.program import Clause, Rules
from lastuse.datalog.spelling import Spelling
from lastuse.datalog.to_souffle import rule_text
from lastuse.datalog.translate import clause_trees


class WholeRule(NamedTuple):
    #: For Soufflé, without the final dot.
    text: str
    #: For each negated atom, the columns that hold a wildcard.
    wildcards: list[set[int]]


def whole_rules(rules: Rules, clauses: Iterable[Clause]) -> dict[int, WholeRule]:
    """Return each of `clauses` by its id."""
    wanted, symbols = {clause.id for clause in clauses}, dict(zip(rules.symbols, count()))
    whole = {}
    for clause, rule, recursive in clause_trees(rules):
        if clause.id in wanted:
            body = rule_order(rule, recursive)
            wildcards = [
                {index for index, term in enumerate(atom.arguments) if term == s.Wildcard()}
                for atom in body
                if isinstance(atom, s.Atom) and atom.negated
            ]
            whole[clause.id] = WholeRule(rule_text(rule.head, body, Spelling(symbols)), wildcards)
    return whole
