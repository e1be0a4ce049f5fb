"""Random rule sets give the same rows on both engines and on Soufflé with no translation."""

import random
import subprocess

import pytest

from lastuse.datalog.engines import solve, write_facts
from tests.engines.conftest import needs_souffle

LAYERS = [["p0", "p1"], ["p2", "p3"], ["p4", "p5"]]


def random_rule(rng, head, lower, same):
    arity = {"cell": 3}
    bound = []

    def atom(relations, choices):
        relation = rng.choice(relations)
        return relation, [rng.choice(choices) for _ in range(arity.get(relation, 2))]

    def spell(relation, arguments):
        return f"{relation}({', '.join(arguments)})"

    body = []
    for _ in range(rng.randint(1, 4)):
        relation, arguments = atom(lower + same, ["x", "y", "z", "w", "x", "y", "_", "1"])
        body.append(spell(relation, arguments))
        bound += filter(str.isalpha, arguments)
    bound = bound or ["2"]
    for index in range(rng.randint(0, 2)):
        a, b = rng.choice(bound), rng.choice(bound)
        kind = rng.randrange(5)
        if kind == 0:
            body.append("!" + spell(*atom(lower, [*bound, "_"])))
        elif kind == 1:
            body.append(f"({a} {rng.choice(['<', '!=', '>='])} {b} ; !cell({a}, _, {b}))")
        elif kind == 2:
            value = rng.choice([f"({a} + {b}) % 4", f"min({a}, {b})", f"({a} - {b}) / 2"])
            body.append(f"t{index} = {value}")
            bound.append(f"t{index}")
        else:
            function = rng.choice(["count", "sum q", "min q", "max q"])
            more = rng.choice(["", "", ", q > 0", f", !cell(q, {b}, _)", ", cell(q, _, _)"])
            more = "" if "!" in more and b != a else more
            over = f"{rng.choice(lower[1:])}({a}, q){more}"
            body += [f"n{index} = {function} : {{ {over} }}", f"n{index} < 5", f"n{index} > -5"]
            bound.append(f"n{index}")
    return f"{head}({rng.choice(bound)}, {rng.choice(bound)}) :- {', '.join(body)}."


def random_program(rng):
    lower, lines = (
        ["cell", "pair"],
        [".decl pair(a: number, b: number) pair(a, c) :- cell(a, _, c)."],
    )
    for layer in LAYERS:
        lines += [f".decl {name}(a: number, b: number)\n.output {name}" for name in layer]
        lines += [random_rule(rng, head, lower, []) for head in layer]
        lines += [random_rule(rng, rng.choice(layer), lower, layer * 2) for _ in range(3)]
        lower = lower + layer
    return "\n".join(lines) + "\n"


@pytest.mark.sampled(4)
@needs_souffle
@pytest.mark.parametrize("seed", range(25))
def test_engines_agree(seed, load, small_rules, tmp_path):
    rng = random.Random(seed)
    text = random_program(rng)
    facts = {"cell": [tuple(rng.randint(-1, 4) for _ in range(3)) for _ in range(14)]}
    rules, outputs = load(text), [name for layer in LAYERS for name in layer]

    write_facts(rules, facts, tmp_path)
    (tmp_path / "plain.dl").write_text('.include "lastuse.dl"\n' + text)
    command = ["souffle", "--no-preprocessor", "--wno=all", "-I", small_rules, "plain.dl"]
    subprocess.run(command, cwd=tmp_path, check=True)
    lines = {name: (tmp_path / f"{name}.csv").read_text().splitlines() for name in outputs}
    expected = {name: sorted(tuple(map(int, x.split())) for x in lines[name]) for name in outputs}

    assert solve(rules, facts, outputs, "clingo") == expected
    assert solve(rules, facts, outputs, "souffle") == expected
