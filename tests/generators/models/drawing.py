"""Draws a whole program: statements, results, state, and what the caller gives away."""

import random
from itertools import count

from tests.generators.models import statements
from tests.generators.models.builder import Builder
from tests.generators.models.oracle import is_exact
from tests.generators.models.program import Block, Program, Type
from tests.generators.models.shrinking import pruned

#: So many consecutive seeds can share a module: only the first uses the option `donate`.
PER_MODULE = 25


def program(dialect, seed, scale=1):
    """The program of a seed. `scale` multiplies the sizes of its arrays."""
    rng = random.Random(f"{dialect} {seed}")
    return next(filter(is_exact, (_drawn(Builder(rng, dialect, scale), seed) for _ in count())))


def _drawn(b, seed):
    dialect, type = b.dialect, Type(b.rng.choice(b.shapes), b.element)
    for _ in range(b.rng.randint(1, 2)):
        b.argument(type)
    for _ in range(b.rng.choice((0, 0, 0, 1, 1, 2))):
        b.offer(b.load(type))
    for _ in range(b.rng.randint(1, 4)):
        statements.statement(b)
        if b.globals and b.chance(0.15):
            statements.store(b, b.rng.choice(list(b.globals)))
            b.offer(b.load(type))
    for number in b.globals:
        if b.chance(0.85):
            statements.store(b, number)
    mutations = _mutations(b) if dialect == "torch" else {}
    results = _results(b, mutations)
    aliases = _aliases(b, results) if dialect == "stablehlo" else {}
    free = [a for a in b.arguments if a not in aliases and a not in mutations and b.chance(0.7)]
    by_option = seed % PER_MODULE == 0
    by_mark = not by_option and dialect == "stablehlo" and b.chance(0.4)
    body = Block(tuple(b.arguments), tuple(b.ops), tuple(results))
    donors, donated = frozenset(free * by_mark), frozenset(free * by_option)
    return pruned(
        Program(f"seed{seed}", dialect, body, b.globals, donors, donated, aliases, mutations)
    )


def _mutations(b):
    mutations = {}
    for argument in list(b.arguments) if b.chance(0.6) else []:
        others = [value for value in b.visible if value.type == argument.type and value != argument]
        if argument.shape and argument.type.element == "f32" and b.chance(0.6):
            if not others or b.chance(0.3):
                others = [b.offer(statements.change(b, argument))]
            mutations[argument] = others[-1] if b.chance(0.6) else b.rng.choice(others)
    return mutations


def _results(b, mutations):
    """Every value that nothing reads yet, and some that are old, given or already there."""
    used = Block((), tuple(b.ops), tuple(mutations.values())).used()
    results = [value for value in b.visible if value not in used and value not in b.arguments]
    if not results:
        results.append(statements.refitted(b, b.array()))
    while b.chance(0.35):
        results.append(b.rng.choice([*b.visible, *results]))
    return b.rng.sample(results, len(results))


def _aliases(b, results):
    aliases = {}
    for argument in b.rng.sample(b.arguments, len(b.arguments)) if b.chance(0.55) else []:
        fitting = [at for at, result in enumerate(results) if result.type == argument.type]
        if free := [at for at in fitting if at not in aliases.values()]:
            aliases[argument] = b.rng.choice(free)
    return aliases
