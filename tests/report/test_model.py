"""The page of a model, which is about the user's Python and the compiled module."""

import re

import numpy as np
import pytest

import lastuse
from tests.api.conftest import UPDATE
from tests.report.browser import HOSTILE, embedded, records
from tests.support import ROOT

CASES = ROOT / "tests" / "compile" / "cases"
PYTHON = f"""\
def step(cache, row, position):
    doubled = row + row  # {HOSTILE}
    return cache.at[position].set(row), doubled
"""
MODEL = """\
func.func public @main(%arg0: tensor<256x4xf32> loc("cache"), %arg1: tensor<1x4xf32> loc("row"), %arg2: tensor<i32> loc("position")) -> (tensor<256x4xf32>, tensor<1x4xf32>) {{
  %c = stablehlo.constant dense<0> : tensor<i32> loc(#loc2)
  %0 = stablehlo.add %arg1, %arg1 : tensor<1x4xf32> loc(#loc1)
  %1 = stablehlo.dynamic_update_slice %arg0, %arg1, %arg2, %c : (tensor<256x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<256x4xf32> loc(#loc2)
  return %1, %0 : tensor<256x4xf32>, tensor<1x4xf32>
}}
#loc1 = loc("{python}":2:14 to :23)
#loc2 = loc("{python}":3:11 to :38)
"""


@pytest.fixture
def model(file):
    return file(MODEL.format(python=file(PYTHON, "step.py")))


@pytest.mark.thorough
def test_from_the_python_line_to_the_advice_and_the_ir(model, show):
    reader = show(model, flags="--iree-opt-level=O1")
    assert reader.page.locator("#source nav a").all_inner_texts() == [
        "step.py",
        "a.mlir",
        "compiled IR",
    ]
    assert "--iree-opt-level=O1" in reader.text("#options") and "--donate 0" in reader.text(
        ".advice"
    )
    reader.choose("kept_copy", "cache")
    assert reader.current_line() == (3, PYTHON.split("\n")[2])
    reader.page.click("#kept_copy summary")
    reader.page.locator("#kept_copy .op").first.click()
    assert "stream.async.clone" in reader.current_line()[1]
    reader.page.click(".listing > [aria-current] .badge")
    assert reader.current_line()[0] == 3
    reader.page.locator("#L2").get_by_text("MLIR").click()
    assert "stablehlo.add" in reader.current_line()[1]
    reader.page.go_back()
    assert HOSTILE in reader.text("#L2") and reader.page.locator("img").count() == 0
    assert "cache: 4 KiB" in reader.hover(0, 0.5, 1)
    assert "cache" in reader.column("live", "buffer") and "`" not in reader.text("main")


def test_a_donation_and_a_python_file_that_is_gone(model):
    model.with_name("step.py").unlink()
    page = lastuse.report(model, donate=[0], advise=False)
    [donation] = records(page, "donations")
    assert (donation["argument"], donation["result in it"][1]) == ("`cache`", 0)
    assert "not at hand" in page and "--donate 0" in page and "--no-advice" in page


@pytest.mark.thorough
def test_only_python_is_read_for_a_location(file):
    other = file("some private notes\n" * 3, "notes.txt")
    assert "private notes" not in lastuse.report(file(MODEL.format(python=other)), advise=False)


@pytest.mark.thorough
@pytest.mark.parametrize("path", sorted(CASES.glob("*/*.mlir")), ids=lambda path: path.stem)
def test_the_page_agrees_with_explain(path):
    options = {"compiled": True, "advise": False}
    try:
        explanation = lastuse.explain(path, **options)
    except lastuse.LastuseError:
        with pytest.raises(lastuse.LastuseError):
            lastuse.report(path, **options)
        return
    page = lastuse.report(path, **options)
    for kind in ("kept_copy", "transfer", "allocation", "startup_copy"):
        listed = [(it["value"], it["cost"][1], it["cause"]) for it in records(page, kind)]
        assert listed == [
            (it.value, it.total_bytes, it.cause) for it in explanation if it.kind == kind
        ]
    for at, copy in enumerate(explanation.copies):
        badges = page.count(f"kept_copy={at}&amp;at=kept_copy")
        assert badges == bool(copy.line) + len(copy.other_lines)
    assert len(records(page, "donations")) == len(explanation.donations)
    for function in embedded(page)["memory"]["functions"]:
        assert function["steps"][function["peak"]][-1] == explanation.memory.peak_bytes
        assert len(records(page, "buffers")) == len(explanation.memory.buffers)
    assert set(re.findall(r"line=(\w*L\d+)", page)) <= set(re.findall(r'id="(\w*L\d+)"', page))


@pytest.mark.thorough
def test_ir_is_compiled_only_if_asked(cli, file, tmp_path):
    path, output = file(UPDATE), tmp_path / "a.html"
    assert "compiled IR" not in lastuse.report(path)
    assert cli("report", path, "--compiled", "-o", output).status == 0
    assert "stream.async" in output.read_text()


@pytest.mark.thorough
def test_example_inputs_give_the_dynamic_sizes():
    path = CASES / "torch" / "growing_cache.mlir"
    inputs = [np.zeros((1, 8, length, 64), np.float32) for length in (10, 1)]
    for given, size in ((None, None), (inputs, 8 * 10 * 64 * 4)):
        page = lastuse.report(path, inputs=given, advise=False)
        assert size in [it["size"][1] for it in records(page, "buffers")]


def test_with_passes_a_model_is_still_taken_as_ir(model):
    assert "--passes cleanup" in lastuse.report(model, passes="cleanup")


@pytest.mark.pretrained
def test_a_function_of_jax(show):
    jax = pytest.importorskip("jax")

    def step(cache, position):
        return cache.at[position].set(1.0)

    reader = show(jax.jit(step).lower(np.zeros((256, 4), np.float32), 3))
    reader.choose("kept_copy", "cache")
    assert reader.current_line()[1].strip() == "return cache.at[position].set(1.0)"
    assert "donate_arg" in reader.text(".advice")


@pytest.mark.pretrained
def test_a_module_of_pytorch(show):
    pytest.importorskip("iree.turbine")
    import torch

    class Step(torch.nn.Module):
        def forward(self, cache, position, row):
            return cache.index_copy(0, position, row)

    arguments = torch.zeros(256, 4), torch.tensor([3]), torch.ones(1, 4)
    reader = show(torch.export.export(Step(), arguments))
    reader.choose("kept_copy", "cache")
    assert reader.current_line()[1].strip() == "return cache.index_copy(0, position, row)"
