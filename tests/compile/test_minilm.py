"""MiniLM, from ONNX to a compiled module: 102 weights in globals, dynamic shapes and fences."""

import numpy as np
import pytest

import lastuse
from benchmarks.pretrained import download_minilm
from lastuse.backend import run_module
from tests.compile.running import GENERIC_CPU, Instance, stock_module
from tests.compile.schedule import copies_in, kept_schedule
from tests.support import parse

pytestmark = pytest.mark.pretrained
ENTRY = "torch_jit"


def sentence(length):
    tokens = np.random.default_rng(length).integers(1000, 20000, (1, length))
    return [tokens, np.ones_like(tokens), np.zeros_like(tokens)]


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """The folder of steps, with our module and that of plain iree-compile."""
    folder = tmp_path_factory.mktemp("minilm")
    lastuse.compile(download_minilm(), folder / "ours.vmfb", keep=folder)
    (folder / "plain.vmfb").write_bytes(stock_module(folder / "imported.mlir", GENERIC_CPU))
    return folder


def test_no_copy_is_left(steps):
    assert copies_in(kept_schedule(steps)) == []


@pytest.mark.parametrize("length", [3, 16])
def test_equals_plain_iree_compile(steps, length):
    ours, plain = (
        Instance((steps / name).read_bytes()).run(sentence(length), ENTRY)
        for name in ("ours.vmfb", "plain.vmfb")
    )
    assert ours.results[0].shape == (1, length, 384)
    assert np.isfinite(ours.results[0]).all()
    np.testing.assert_array_equal(ours.results[0], plain.results[0])
    assert all(ours.intact)


def test_equals_our_backend(steps):
    inputs = sentence(9)
    expected = Instance((steps / "plain.vmfb").read_bytes()).run(inputs, ENTRY).results[0]
    outcome = run_module(parse(steps / "elided.mlir"), ENTRY, inputs, overwrite_resources=True)
    np.testing.assert_allclose(outcome.results[0], expected, rtol=1e-4, atol=1e-4)
    assert outcome.inputs_intact
