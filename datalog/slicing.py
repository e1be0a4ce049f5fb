"""Picks the clauses that one request needs, and names its relations for the engines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from lastuse.datalog.program import STEP_PREFIX, Clause, Relation, Rules


class Slice(NamedTuple):
    """A program for an engine. Relations are given by their full names."""

    clauses: list[Clause]
    inputs: list[Relation]
    outputs: list[Relation]  # those that may have rows, with renamings seen through
    identifiers: dict[str, str]  # a renamed relation has the identifier of the original
    relations: dict[str, Relation]  # by identifier

    def identifier(self, name: str) -> str:
        """Return what an engine calls a relation or a step."""
        return self.identifiers.get(name) or name.replace(STEP_PREFIX, "s")


@lru_cache(maxsize=256)
def make_slice(
    rules: Rules, outputs: tuple[str, ...], filled: frozenset[str], keep_renamings: bool = False
) -> Slice:
    """Return what derives `outputs` when, of the input relations, only `filled` have rows."""
    needed = rules.needed_for(outputs)
    live = _live_clauses([each for each in rules.all_clauses if each.relation in needed], filled)
    identifiers: dict[str, str] = {}
    relations: dict[str, Relation] = {}
    clauses: list[Clause] = []
    pending = list(reversed(outputs))
    while pending:
        name = original = pending.pop()
        if name in identifiers:
            continue
        # This ends: a cycle of nothing but renamings has no live clause.
        while not keep_renamings and original not in filled and _is_renaming(live[original]):
            original = live[original][0].joined[0]
        if original not in identifiers:
            identifiers[original] = f"r{len(relations)}"
            relations[identifiers[original]] = rules.by_full_name[original]
            clauses += live[original]
            pending += (read for each in live[original] for read in each.joined + each.consulted)
        identifiers[name] = identifiers[original]

    wanted = {identifiers[name] for name in outputs if live[name] or name in filled}
    return Slice(
        clauses,
        [relation for relation in relations.values() if relation.full_name in filled],
        [relation for identifier, relation in relations.items() if identifier in wanted],
        identifiers,
        relations,
    )


def in_stages(part: Slice, most: int) -> list[list[Clause]]:
    """Split the clauses into at least one list. None uses a relation that a later one derives."""
    if most == 1 or not part.clauses:
        return [part.clauses]
    name = part.identifiers.__getitem__
    group = recursive_groups(
        (name(each.relation), [*map(name, each.joined + each.consulted)]) for each in part.clauses
    )
    order = {root: index for index, root in enumerate(dict.fromkeys(reversed(group.values())))}
    stages = defaultdict(list)
    for clause in part.clauses:
        stages[order[group[name(clause.relation)]] * most // len(order)].append(clause)
    return [stages[number] for number in sorted(stages)]


def _is_renaming(clauses: Sequence[Clause]) -> bool:
    return len(clauses) == 1 and clauses[0].is_renaming


def _live_clauses(clauses: Sequence[Clause], filled: Iterable[str]) -> dict[str, list[Clause]]:
    """Return, by relation, the clauses whose positive atoms may all have rows."""
    readers = defaultdict(list)
    missing = {}
    for clause in clauses:
        joined = set(clause.joined)
        missing[clause.id] = len(joined)
        for relation in joined:
            readers[relation].append(clause)
    pending = [*filled, *(clause.relation for clause in clauses if not clause.joined)]
    while pending:
        for clause in readers.pop(pending.pop(), ()):
            missing[clause.id] -= 1
            if not missing[clause.id]:
                pending.append(clause.relation)

    live = defaultdict(list)
    for clause in clauses:
        if not missing[clause.id]:
            live[clause.relation].append(clause)
    return live


def recursive_groups(rules: Iterable[tuple[str, Sequence[str]]]) -> dict[str, str]:
    """Map each relation to a name that it shares with just those it is mutually recursive with.

    A rule is given as the relation of its head and those of its body. A group comes before those
    that it reads.
    """
    # Kosaraju's algorithm. SciPy has it, but takes longer to import than a small run takes.
    reads: dict[str, list[str]] = defaultdict(list)
    read_by: dict[str, list[str]] = defaultdict(list)
    for head, body in rules:
        reads[head] += body
        for relation in body:
            read_by[relation].append(head)

    finished: list[str] = []
    seen: set[str] = set()
    stack = [(relation, False) for relation in reads]
    while stack:
        relation, is_done = stack.pop()
        if is_done:
            finished.append(relation)
        elif relation not in seen:
            seen.add(relation)
            stack += [(relation, True), *((read, False) for read in reads[relation])]

    group: dict[str, str] = {}
    for root in reversed(finished):
        pending = [root]
        while pending:
            if (relation := pending.pop()) not in group:
                group[relation] = root
                pending += read_by[relation]
    return group
