"""The tensor models, on NumPy, under MLIR's runner, and beside One-Shot Bufferize."""

import re
from functools import cache

import numpy as np
import pytest

from benchmarks import one_shot
from tests.bufferize.native import run_natively
from tests.bufferize.running import run
from tests.support import MODELS, needs_mlir, optimized, parse, printed

each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)


@cache
def bufferized(model):
    return printed(optimized(model / "tensor.mlir"))


def arrays(path, stem):
    with np.load(path) as file:
        return [file[f"{stem}{n}"] for n in range(len(file))]


@pytest.mark.sampled(3)
@each_model
def test_model_gives_what_jax_gave(model):
    assert not re.search(r"tensor\.|to_tensor", bufferized(model))
    outcome = run(parse(bufferized(model)), arrays(model / "inputs.npz", "arg"))
    for found, wanted in zip(
        outcome.results, arrays(model / "expected.npz", "result"), strict=True
    ):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4)
    assert (outcome.inputs_intact, outcome.leaks, outcome.borrowed_results) == (True, [], [])


@pytest.mark.sampled(3)
@needs_mlir
@each_model
def test_model_gives_the_same_under_mlir_runner(model):
    inputs = arrays(model / "inputs.npz", "arg")
    expected = arrays(model / "expected.npz", "result") + inputs
    for found, wanted in zip(run_natively(bufferized(model), inputs), expected, strict=True):
        np.testing.assert_allclose(found, wanted.ravel(), rtol=1e-4, atol=1e-4)


@pytest.mark.thorough
@needs_mlir
def test_models_have_fewer_allocations_and_copies_than_under_one_shot():
    ours = one_shot.static_counts(*map(bufferized, MODELS))
    theirs = one_shot.static_counts(*map(one_shot.by_one_shot, MODELS))
    assert ours[0] <= theirs[0] / 2
    assert ours[1] <= theirs[1] * 3 / 4
