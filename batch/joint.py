"""Solves many small programs in one run of the engine, whose start costs more than their rows.

Each relation gets a first column that numbers the program, and all atoms of a rule agree in it.
So no rule, ours or a user's, can see a row of another program.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from lastuse.analysis.cache import key_of
from lastuse.analysis.engines import Clause, Facts, Relation, Row, Rules, solve
from lastuse.ir.timing import Timer

#: Holds each program's number, for the rules that have no atom to bind it. No user can write it.
_PROGRAMS = "joint programs"
# The engines' text has its relations in backquotes, and only variables that start with V.
_ATOM_START = re.compile(r"`[^`]+`\(")
_OUTER_ATOM = re.compile(r"\{[^}]*\}|(?:not |!)`[^`]+`|(`[^`]+`\()U,([^)]*)")
_VARIABLE = re.compile(r"\bV[0-9]+")


def can_solve_jointly(rules: Rules, engine: str) -> bool:
    """Rules that Soufflé runs as written cannot be widened, and a compiled program need not be."""
    return rules.foreign is None and engine != "souffle-compiled"


def solve_jointly(
    rules: Rules, programs: Sequence[Facts], outputs: Sequence[str], engine: str, timer: Timer
) -> list[dict[str, list[Row]]]:
    """What `solve` gives for each of `programs`."""
    facts: dict[str, list[Row]] = {_PROGRAMS: [(number,) for number in range(len(programs))]}
    for number, program in enumerate(programs):
        for name, rows in program.items():
            facts.setdefault(name, []).extend((number, *(row or (0,))) for row in rows)
    solved: list[dict[str, list[Row]]] = [{name: [] for name in outputs} for _ in programs]
    for name, rows in solve(_widened(rules), facts, outputs, engine, timer).items():
        end = 1 + len(rules.relation(name).kinds)
        for row in rows:
            solved[int(row[0])][name].append(row[1:end])
    return solved


@lru_cache(maxsize=4)
def _widened(rules: Rules) -> Rules:
    relations = [_widen_relation(relation) for relation in rules.relations.values()]
    stated = next(relation for relation in relations if relation.is_input)
    programs = stated._replace(
        name=_PROGRAMS, full_name=_PROGRAMS, columns=stated.columns[:1], kinds=("number",)
    )
    clauses = map(_widen_clause, rules.all_clauses)
    digest = key_of(rules.digest, _PROGRAMS)
    return Rules(digest, [*relations, programs], clauses, rules.symbols, None, [])


def _widen_relation(relation: Relation) -> Relation:
    """To the engines, a relation without columns has one, which is 0."""
    columns = [("program", "number"), *(relation.columns or [("holds", "number")])]
    return relation._replace(columns=columns, kinds=("number", *(relation.kinds or ["number"])))


def _widen_clause(clause: Clause) -> Clause:
    clingo = "\n".join(map(_keep_join_order, _widen_steps(clause.clingo)))
    souffle = "\n".join(_widen_steps(clause.souffle))
    consulted = clause.consulted + (_PROGRAMS,) * (_PROGRAMS in clingo + souffle)
    return clause._replace(clingo=clingo, souffle=souffle, consulted=consulted, provenance="")


def _widen_steps(text: str) -> Iterator[str]:
    for step in _ATOM_START.sub(r"\g<0>U,", text).splitlines():
        head, _, body = step.partition(" :- ")
        yield step if _positive_atoms(body) else f"{head} :- `{_PROGRAMS}`(U), {body}"


def _positive_atoms(body: str) -> list[re.Match[str]]:
    return [found for found in _OUTER_ATOM.finditer(body) if found[1]]


def _keep_join_order(step: str) -> str:
    """With U bound, clingo would take any atom next. See `to_clingo` for the remedy."""
    head, _, body = step.partition(" :- ")
    pieces, done, latest = [], 0, None
    for position, atom in enumerate(_positive_atoms(body)):
        if position >= 2 and latest:
            copy = f"U{position}"
            pieces += [body[done : atom.start()], f"{copy} = U+({latest}-{latest}), "]
            pieces.append(f"{atom[1]}{copy},{atom[2]}")
            done = atom.end()
        bound = set(_VARIABLE.findall(body, 0, atom.start()))
        latest = next((name for name in _VARIABLE.findall(atom[2]) if name not in bound), latest)
    return f"{head} :- {''.join(pieces)}{body[done:]}"
