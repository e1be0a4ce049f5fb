"""Whole programs give the results that JAX, IREE and mlir-runner gave."""

import numpy as np
import pytest

from lastuse.backend import run_module
from tests.support import CASES, MODELS, header, parse


def arrays(path, prefix):
    with np.load(path) as stored:
        return [stored[f"{prefix}{index}"] for index in range(len(stored))]


def assert_expected(outcome, model):
    for found, wanted in zip(
        outcome.results, arrays(model / "expected.npz", "result"), strict=True
    ):
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4)
    assert outcome.inputs_intact


@pytest.mark.parametrize("path", sorted(CASES.glob("*/*.mlir")), ids=lambda path: path.stem)
def test_case_under_the_reference(path):
    outcome = run_module(parse(path), overwrite_resources=False)
    assert [result.tolist() for result in outcome.results] == header(path, "RESULT")


@pytest.mark.sampled(2)
@pytest.mark.parametrize("form", ["stream", "tensor", "flow"])
@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.name)
def test_model_under_the_reference(model, form):
    module, inputs = parse(model / f"{form}.mlir"), arrays(model / "inputs.npz", "arg")
    assert_expected(run_module(module, "main", inputs, overwrite_resources=False), model)
