"""Seeded random tensor programs equal the reference, free all that they allocate, and verify."""

import random

import numpy as np
import pytest

from lastuse.rewrite.bufferize.plan import RELATIONS
from tests.bufferize.native import run_natively
from tests.bufferize.running import checked, fault
from tests.generators.tensor import FEATURES, program
from tests.support import needs_mlir, needs_souffle, optimized, parse, printed, solver


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.sampled(24)
def test_bufferize_alone(seed):
    checked(program(random.Random(seed), 14))


@pytest.mark.sampled(6)
@pytest.mark.parametrize("seed", range(100, 115))
def test_default_pipeline(seed):
    checked(program(random.Random(seed), 14), None)


@pytest.mark.parametrize("seed", range(200, 206))
def test_no_inplace(seed):
    assert fault(program(random.Random(seed)), variant="no-inplace") is None


@pytest.mark.sampled(2)
@needs_souffle
@pytest.mark.parametrize("seed", range(300, 305))
def test_engines_agree(seed):
    module = parse(program(random.Random(seed), 20))
    relations = [*RELATIONS, "kept_copy"]
    rows = [solver(engine=engine).solve(module, relations).ids for engine in ("clingo", "souffle")]
    assert rows[0] == rows[1]
    assert rows[0]["renewed"]


@needs_mlir
@pytest.mark.parametrize("seed", range(400, 408))
@pytest.mark.sampled(4)
def test_mlir_runner_agrees(seed):
    text = program(random.Random(seed), 14, FEATURES - {"arguments"})
    expected = checked(text).results
    found = run_natively(printed(optimized(text, ["bufferize"])))
    for native, wanted in zip(found, expected, strict=True):
        np.testing.assert_array_equal(native, wanted.ravel())
