"""Makes rules about one program into rules about many.

Each relation gets a first column that numbers the program, and all atoms of a rule agree in it.
So no rule, ours or a user's, can see a row of another program.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from lastuse.datalog import syntax as s
from lastuse.datalog.joins import join_order
from lastuse.datalog.normalize import Literal, positive_atoms
from lastuse.datalog.program import PROGRAMS, Relation, Rules
from lastuse.datalog.steps import Join, Step, plan
from lastuse.datalog.translate import clause_trees, with_text
from lastuse.support.cache import key_of

_PROGRAM = s.Variable("#program")
_EACH_PROGRAM = s.Atom(PROGRAMS, (_PROGRAM,))


def widen(rules: Rules) -> Rules:
    """Return `rules` with the extra column, and the input relation `PROGRAMS`."""
    relations = [_relation(relation) for relation in rules.relations.values()]
    stated = next(relation for relation in relations if relation.is_input)
    programs = stated._replace(
        name=PROGRAMS, full_name=PROGRAMS, columns=stated.columns[:1], kinds=("number",)
    )
    clauses, symbols = [], dict(zip(rules.symbols, count()))
    for clause, rule, recursive in clause_trees(rules):
        # Planned first: with the column, all atoms would seem to share a variable.
        steps = [_step(step) for step in plan(rule, clause.id, recursive)]
        if any(_EACH_PROGRAM in (x.body if isinstance(x, Join) else x.domain) for x in steps):
            clause = clause._replace(consulted=(*clause.consulted, PROGRAMS))
        clauses.append(with_text(clause, steps, symbols))
    digest = key_of(rules.digest, PROGRAMS)
    return Rules(digest, [*relations, programs], clauses, rules.symbols, None, [])


def _relation(relation: Relation) -> Relation:
    columns = [("program", "number"), *relation.columns]
    return relation._replace(columns=columns, kinds=("number", *relation.kinds))


def _step(step: Step) -> Step:
    if isinstance(step, Join):
        return Join(_atom(step.head), _binding_body(step.body), step.is_ordered)
    keys, body = (_PROGRAM.name, *step.aggregation.keys), _literals(step.aggregation.body)
    return replace(
        step,
        head=_atom(step.head),
        domain=_binding_body(step.domain),
        aggregation=replace(step.aggregation, keys=keys, body=body),
        tests=_literals(step.tests),
    )


def _binding_body(body: Sequence[Literal]) -> list[Literal]:
    """A test that came first must now wait for an atom that binds the program."""
    return join_order([*([] if positive_atoms(body) else [_EACH_PROGRAM]), *_literals(body)])


def _literals(body: Sequence[Literal]) -> tuple[Literal, ...]:
    return tuple(_atom(each) if isinstance(each, s.Atom) else each for each in body)


def _atom(atom: s.Atom) -> s.Atom:
    return s.Atom(atom.relation, (_PROGRAM, *atom.arguments), atom.negated)
