"""`cleanup` on the models, on random programs, on the upstream cases, and on large programs."""

import random

import pytest

from lastuse.frontend.reader import read_module
from lastuse.frontend.units import Unit, split_cases
from lastuse.rewrite.pipeline import run_passes
from lastuse.support.errors import LastuseError
from tests.cleanup import shapes
from tests.cleanup.running import (
    assert_model_results,
    assert_rows_grow_linearly,
    assert_same_results,
    derived_rows,
    rewritten,
)
from tests.generators import stream, tensor
from tests.ownership.harness import executed_copies
from tests.support import CORPUS, MODELS, needs_corpus, needs_souffle, optimized, printed, solver


@pytest.mark.sampled(2)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_model_gives_its_results_and_shares_no_empty_tensor(model):
    module = rewritten(model / "tensor.mlir", ["cleanup"])
    assert_model_results(model, module)
    given = optimized(model / "tensor.mlir", [])
    before, after = (
        {op.result.name: len(op.result.uses) for op in m.root.walk() if op.name == "tensor.empty"}
        for m in (given, optimized(model / "tensor.mlir", ["cleanup"]))
    )
    assert after and all(uses <= before[name] for name, uses in after.items())


@pytest.mark.sampled(2)
@pytest.mark.parametrize("seed", range(20))
def test_random_tensor_program(seed):
    text = tensor.program(random.Random(seed), 16)
    assert_same_results(text, rewritten(text, ["cleanup"]))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.sampled(2)
def test_random_tensor_program_needs_no_more_copies(seed):
    text = tensor.program(random.Random(seed), 12)
    plain, cleaned = (
        sum(executed_copies(text, optimized(text, passes)))
        for passes in (["bufferize"], ["cleanup", "bufferize"])
    )
    assert cleaned <= plain


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.sampled(6)
def test_random_stream_program_needs_no_more_copies(seed):
    text, elide = stream.program(random.Random(seed), 16), ["materialize-cow", "elide-copies"]
    plain, before, after = (
        sum(executed_copies(text, rewritten(text, passes)))
        for passes in (elide, ["cleanup", *elide], [*elide, "cleanup"])
    )
    assert max(before, after) <= plain


@needs_corpus
@pytest.mark.parametrize("folder", ["iree", "mlir"])
@pytest.mark.sampled(2)
def test_upstream_cases_still_verify(folder):
    verified = 0
    for path in sorted((CORPUS / folder).rglob("*.mlir")):
        for case in split_cases(Unit(path.read_bytes())):
            try:
                module = read_module(case.data, path.name, first_line=case.first_line)
            except LastuseError:
                continue
            run_passes(module, solver(), ["cleanup"])
            verified += bool(printed(module))
    assert verified > 100


@needs_souffle
@pytest.mark.parametrize("seed", range(3))
def test_engines_agree(seed):
    text = tensor.program(random.Random(seed), 30)
    assert derived_rows(text, "cleanup") == derived_rows(text, "cleanup", engine="souffle")


@pytest.mark.sampled(2)
@pytest.mark.parametrize("shape", shapes.CLEANUP)
def test_rows_grow_linearly(shape):
    assert_rows_grow_linearly(shape, "cleanup")
