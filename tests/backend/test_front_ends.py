"""What IREE makes of JAX and PyTorch programs runs, as flow IR and as stream IR."""

import numpy as np
import pytest

from lastuse.backend import random_inputs
from lastuse.support.errors import LastuseError
from tests.backend.running import results, run
from tests.backend.with_iree import iree_compile
from tests.compile.running import VMVX, Instance
from tests.support import ROOT, header, parse

CASES = ROOT / "tests" / "compile" / "cases"


def cases(folder):
    return pytest.mark.parametrize("path", sorted(CASES.glob(f"{folder}/*")), ids=lambda p: p.stem)


def lowered(path):
    flow, _ = iree_compile(path.read_text(), *VMVX, "--compile-to=flow")
    flatbuffer, stream = iree_compile(path.read_text(), *VMVX)
    return flatbuffer, [parse(flow.decode()), parse(stream)]


@pytest.mark.thorough
@pytest.mark.sampled(10)
@cases("jax")
def test_jax_case_gives_jaxs_result(path):
    for module in lowered(path)[1]:
        assert results(module, *header(path, "ARGS")) == header(path, "RESULT")


@pytest.mark.sampled(10)
@cases("torch")
def test_torch_case_gives_irees_results_and_arguments(path):
    flatbuffer, modules = lowered(path)
    instance, inputs = Instance(flatbuffer), random_inputs(modules[0])
    buffers = [instance.to_device(array) for array in inputs]
    expected = [array.to_host() for array in (*instance.call("main", *buffers), *buffers)]
    if "IREE overwrites the argument unasked" in path.read_text():
        expected[-len(inputs) :] = inputs
    for module in modules:
        outcome = run(module, *inputs)
        for ours, theirs in zip(outcome.results + outcome.arguments, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)


def test_an_expectation_that_fails_names_the_element():
    text = """func.func @main(%x: tensor<2xf32>) {
      check.expect_almost_eq_const(%x, dense<[1.0, 2.0]> : tensor<2xf32>, atol 0.1) : tensor<2xf32>
      return
    }"""
    assert results(text, np.float32([1.05, 2])) == []
    with pytest.raises(LastuseError, match=r"expected 2.0 at \[1\], but found 2.5"):
        run(text, np.float32([1, 2.5]))
