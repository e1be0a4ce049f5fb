"""Runs passes on a program, and holds the outcome against the program as given."""

import numpy as np

from lastuse.backend import random_inputs, run_module
from tests.support import optimized, parse, printed, solver


def rewritten(source, passes, **options):
    """The result of the passes, printed and read again, so it has been verified."""
    return parse(printed(optimized(source, passes, **options)))


def assert_same_results(source, module, seeds=(0, 1), in_place=False):
    given = parse(source)
    for seed in seeds:
        inputs = random_inputs(given, "main", seed)
        expected, found = (
            run_module(each, "main", inputs, overwrite_resources=in_place).results
            for each in (given, module)
        )
        for result, wanted in zip(found, expected, strict=True):
            # Bytes tell the two zeros apart.
            assert (result.shape, result.tobytes()) == (wanted.shape, wanted.tobytes()), inputs


def assert_model_results(model, module, in_place=False):
    with np.load(model / "inputs.npz") as inputs, np.load(model / "expected.npz") as expected:
        arguments = [inputs[f"arg{number}"] for number in range(len(inputs))]
        outcome = run_module(module, "main", arguments, overwrite_resources=in_place)
        assert outcome.inputs_intact
        assert len(outcome.results) == len(expected)
        for number, result in enumerate(outcome.results):
            np.testing.assert_allclose(result, expected[f"result{number}"], rtol=1e-4, atol=1e-4)


def op_names(module):
    """The last word of the name of each op in the last function, terminators apart."""
    words = (op.name.rpartition(".")[2] for op in module.root.body.last.walk())
    return [word for word in words if word not in ("func", "return", "yield")]


def relations_of(*folders):
    """The relations that the rule files of these folders derive."""
    rules = solver().rules
    clauses = (c for c in rules.all_clauses if any(f"{name}/" in c.file for name in folders))
    return sorted({rules.by_full_name[clause.relation].name for clause in clauses})


def derived_rows(source, *folders, **options):
    """The rows of those relations, of which each assertion must have none."""
    rows = solver(**options).solve(parse(source), relations_of(*folders)).ids
    assertions = {name: rows[name] for name in rows if name.startswith("assert_")}
    assert assertions and not any(assertions.values()), assertions
    return rows


def outgrowing(rows_at, size):
    """The relations whose rows grow faster than `size`, each with its counts.

    One that starts late, past a bound, more than keeps pace at first. So if four times the size
    gives over four times the rows, the next step must add no more rows than this one did.
    """
    small, large = ({name: len(rows) for name, rows in rows_at(size * n).items()} for n in (1, 4))
    assert sum(small.values()) > 100
    suspects = [name for name in large if large[name] > 4 * small[name] + 20]
    larger = rows_at(7 * size) if suspects else {}
    found = {name: (small[name], large[name], len(larger[name])) for name in suspects}
    return {name: (a, b, c) for name, (a, b, c) in found.items() if c - b > 1.03 * (b - a) + 10}


def assert_rows_grow_linearly(shape, *folders):
    assert outgrowing(lambda size: derived_rows(shape(size), *folders), 160) == {}
