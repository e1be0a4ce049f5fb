"""Models of JAX and PyTorch are explained in their own lines and names."""

import inspect
import runpy

import numpy as np
import pytest

import lastuse
from lastuse.compiler.trial import Plan
from tests.explain.test_compiled import QUICK
from tests.support import ROOT

pytestmark = [pytest.mark.pretrained, pytest.mark.filterwarnings("ignore::FutureWarning")]

CACHE = np.zeros((64, 64), np.float32)
LARGE = [
    *("kv_decoder", "mlp_adam", "heat_stencil", "conjugate_gradient"),
    *("resnet_blocks", "gauss_solve", "cond_state", "embedding_sgd"),
]


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(at for at, line in enumerate(lines) if text in line)


def test_two_caches_that_one_loop_copies_keep_their_own_names_and_lines(jax):
    def decode(keys, values, row):
        def step(at, carry):
            new_keys = carry[0].at[at].set(row)
            new_values = carry[1].at[at].set(2 * row)
            return new_keys, new_values

        return jax.lax.fori_loop(0, 8, step, (keys, values))

    found = lastuse.explain(jax.jit(decode).lower(CACHE, CACHE, CACHE[0]), flags=QUICK)
    copies = {it.value: it for it in found.copies if it.bytes == CACHE.nbytes}
    assert copies.keys() == {"`keys`", "`values`"}
    for name, copy in copies.items():
        assert copy.reason.startswith(name) and copy.python_file == __file__
        updates = [mark.line for mark in copy.trail if mark.role == "later_write"]
        assert updates == [line_of(decode, f"new_{name[1:-1]} =")]
        assert "`donate_argnums=(0, 1)`" in copy.remedy and copy.saved_bytes == 2 * CACHE.nbytes
    donating = jax.jit(decode, donate_argnums=(0, 1)).lower(CACHE, CACHE, CACHE[0])
    after = lastuse.explain(donating, flags=QUICK)
    assert [it for it in after.copies if it.bytes == CACHE.nbytes] == []
    assert [(it.name, it.result) for it in after.donations] == [("`keys`", 0), ("`values`", 1)]
    assert found.memory.peak_bytes - after.memory.peak_bytes == copy.saved_peak_bytes


def test_thirty_layers_are_one_finding_in_the_users_line_and_not_the_librarys(jax):
    def layer(cache, row):
        return cache.at[3].set(row)

    def model(row, *caches):
        row = row / row.sum()
        return [layer(cache, row) for cache in caches]

    found = lastuse.explain(jax.jit(model).lower(CACHE[0], *[CACHE] * 30), flags=QUICK)
    [copy] = [it for it in found.copies if it.bytes == CACHE.nbytes]
    assert (copy.count, copy.runs, copy.python_line) == (30, 30, line_of(layer, "return"))
    assert copy.callers == (f"{__file__}:{line_of(model, 'return')}",)
    assert f"`{tuple(range(1, 31))}` if it takes `*caches`" in copy.remedy
    assert "argnames" not in copy.remedy and found.notes == []


def test_a_pytorch_module_is_told_which_argument_to_update():
    torch = pytest.importorskip("torch")
    pytest.importorskip("iree.turbine")

    class Returning(torch.nn.Module):
        def forward(self, key, position, cache):
            cache = cache.index_copy(0, position, key)
            return key @ cache.T, cache

    class Updating(torch.nn.Module):
        def forward(self, key, position, cache):
            cache.index_copy_(0, position, key)
            return key @ cache.T, cache

    example = torch.ones(1, 64), torch.tensor([0]), torch.zeros(512, 64)
    before, after = (
        lastuse.explain(torch.export.export(model, example), flags=QUICK)
        for model in (Returning(), Updating())
    )
    [copy] = before.copies
    assert (copy.value, copy.python_line) == ("`cache`", line_of(Returning, "index_copy"))
    assert "update `cache` in place, to hold result 1" in copy.remedy and after.copies == []
    assert before.memory.peak_bytes - after.memory.peak_bytes == copy.saved_peak_bytes


@pytest.mark.parametrize("name", LARGE)
def test_the_peak_of_a_large_model_is_that_of_the_allocator(name, jax, tmp_path):
    jitted, arrays = runpy.run_path(ROOT / "examples" / "large" / "models.py")["build"](name)
    lowered = jitted.lower(*arrays)
    memory = lastuse.explain(lowered, memory=True, flags=["--compile-to=stream"]).memory
    lastuse.compile(lowered, module := tmp_path / "model.vmfb")
    plan = Plan("main", [*map(np.asarray, arrays)], (), (), "local-sync", None)
    assert memory.peak_bytes == pytest.approx(plan.run(module).peak_bytes, rel=0.1)
    live = memory.live_at(memory.peak_step)
    assert 0.7 * memory.peak_bytes <= sum(each.bytes for each in live) <= memory.peak_bytes
    assert memory.steps[memory.peak_step].place.file.endswith("models.py")
