"""Seeded random programs give the same results after the pass. HOIST_SEEDS sets how many."""

import os
import random
import subprocess

import pytest

from lastuse.rewrite.pipeline import run_passes
from tests.generators import loops, tensor
from tests.loops.running import fault, hoisted, results
from tests.support import needs_mlir, needs_souffle, parse, printed, solver

SEEDS = int(os.environ.get("HOIST_SEEDS", "30"))
EDITS = ("hoist_move", "hoist_guard", "hoist_tested", "carried_access")
CHECKS = ("assert_stay_has_reason", "assert_one_landing", "hoist_loses_value")
PUBLIC = ("loop_invariant", "hoistable", "hoist_obstacle")


def nest(seed):
    return loops.program(random.Random(seed))


def together(count):
    return parse("".join(f"module {{ {nest(seed)} }}\n" for seed in range(count)))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.sampled(16)
def test_a_nest_equals_the_reference(seed):
    assert results(hoisted(nest(seed))) == results(parse(nest(seed)))


@pytest.mark.sampled(2)
@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_a_tensor_program_equals_the_reference(seed):
    text = tensor.program(random.Random(seed), 16, tensor.FEATURES - {"arguments"})
    assert results(hoisted(text)) == results(parse(text))


def test_the_nests_call_for_every_edit_and_break_no_assertion():
    found = solver().solve(together(20), EDITS + CHECKS).ids
    assert [name for name in EDITS + CHECKS if found[name]] == list(EDITS)


def test_the_nests_catch_the_faults_of_the_original():
    assert any(fault(nest(seed), variant="original") for seed in range(60))


@pytest.mark.sampled(2)
@pytest.mark.parametrize("seed", range(5))
def test_a_second_run_finds_nothing_more(seed):
    assert solver().solve(hoisted(nest(seed)), ["hoistable"]).ids["hoistable"] == []


@pytest.mark.thorough
@needs_mlir
def test_mlir_accepts_the_hoisted_nests():
    module = together(20)
    run_passes(module, solver(), ["hoist"])
    done = subprocess.run(
        ["mlir-opt-22"], input=printed(module), capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr


@needs_souffle
@pytest.mark.parametrize("variant", ["default", "original"])
def test_the_engines_give_the_same_rows(variant):
    module = together(12)
    ours, theirs = (
        solver(variant, engine).solve(module, EDITS + PUBLIC).ids
        for engine in ("clingo", "souffle")
    )
    assert ours == theirs
    assert all(ours[name] for name in PUBLIC)
