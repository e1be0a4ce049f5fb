"""The models of `examples/torch/` give PyTorch's numbers, call after call."""

import importlib
import warnings

import numpy as np
import pytest

import lastuse
from tests.compile.running import Instance, stock_module, stock_schedule
from tests.compile.schedule import copied_bytes
from tests.support import ROOT

pytestmark = pytest.mark.pretrained

FORMS = ("input", "buffer", "functional")
MIB = 2**20
HOST = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
)


@pytest.fixture
def example(monkeypatch):
    pytest.importorskip("iree.turbine")
    monkeypatch.syspath_prepend(ROOT / "examples" / "torch")
    return importlib.import_module


@pytest.mark.parametrize("form", FORMS)
def test_distilgpt2_decodes_eight_tokens_and_copies_no_cache(form, example):
    pytest.importorskip("transformers")
    gpt2 = example("export_gpt2")
    lm = gpt2.language_model()
    donated = range(2, 14) if form == "functional" else ()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "donating|no result is computed in place")
        compiled = lastuse.compile(gpt2.program(gpt2.Decode(lm, form)), flags=HOST, donate=donated)
    assert compiled.copied_bytes + compiled.startup_copied_bytes < MIB

    module = compiled.load()
    caches = [] if form == "buffer" else [module.to_device(it) for it in gpt2.empty_caches()]
    expected = gpt2.reference_logits(lm)
    for position, token in enumerate(gpt2.TOKENS):
        logits = module(np.array([[token]]), np.array([position]), *caches, to_host=False)
        if form == "functional":
            logits, *caches = logits
        np.testing.assert_allclose(logits.to_host(), expected[position], atol=2e-3)


def train(vmfb, form, adam):
    """The losses of five steps, and the peak of memory."""
    instance, losses = Instance(vmfb), []
    batch = [instance.to_device(it) for it in (adam.X, adam.Y)]
    state = [] if form == "buffer" else [instance.to_device(it) for it in adam.first_state()]
    for _ in range(5):
        loss, *new_state = instance.call("main", *batch, *state)
        losses.append(float(loss.to_host()))
        state = new_state or state
    return losses, instance.peak_bytes


@pytest.mark.parametrize("form", FORMS)
def test_adam_gives_the_losses_with_no_more_copies_or_memory_than_iree(form, example, tmp_path):
    adam, model = example("export_train"), tmp_path / "train.mlir"
    adam.save_mlir(adam.program(form), model)
    compiled = lastuse.compile(model, flags=HOST)
    losses, peak = train(compiled.vmfb, form, adam)
    np.testing.assert_allclose(losses, adam.reference_losses(), rtol=1e-3)
    assert peak <= train(stock_module(model, HOST), form, adam)[1]
    assert compiled.copied_bytes <= max(copied_bytes(stock_schedule(model, HOST)), 64)
