"""`form-streams` on the models, the upstream cases and large programs."""

import pytest
from iree.compiler import compile_str

from benchmarks.regions import count_regions
from lastuse.compiler import stream_phase
from lastuse.compiler.flags import parse_flags
from lastuse.ir.dialects import stream, streamable
from lastuse.ir.dialects.func import EXECUTABLES
from tests.cleanup.running import assert_model_results, assert_rows_grow_linearly, derived_rows
from tests.compile.running import Instance, assert_expected, model_arrays
from tests.streams.programs import delay_streams, formed
from tests.streams.shapes import STREAMS
from tests.support import (
    CORPUS,
    MODELS,
    iree_opt,
    lit_cases,
    needs_corpus,
    optimized,
    printed,
)

ELIDE = ["materialize-cow", "elide-copies"]


def work_outside_regions(module):
    host = module.root.walk(EXECUTABLES | stream.REGIONS)
    return [op for op in host if streamable.is_work(op)]


@pytest.mark.parametrize(
    ("model", "variant"),
    [*((model, "default") for model in MODELS), (MODELS[0], "original")],
    ids=lambda each: getattr(each, "name", each),
)
@pytest.mark.sampled(4)
def test_model_gives_its_results(model, variant):
    elided = printed(optimized(model / "stream.mlir", ELIDE))
    derived_rows(elided, "streams", variant=variant)
    module = formed(elided, variant=variant)
    assert work_outside_regions(module) == []
    iree_opt(printed(module))
    assert_model_results(model, module, in_place=True)
    assert_model_results(model, delay_streams(module), in_place=True)


@pytest.mark.thorough
def test_models_have_no_more_regions_than_iree_makes():
    rows = list(map(count_regions, MODELS))
    ours, original, peers = (sum(row[key] for row in rows) for key in ("ours", "original", "peers"))
    assert 0 < ours <= peers
    assert ours < original


def test_iree_runs_our_regions_in_place_of_its_own():
    """As a user of `opt` would, with IREE's own passes for lifetimes and concurrency."""
    (model,) = (each for each in MODELS if each.name == "gauss_solve")
    ours = printed(optimized(model / "stream.mlir", [*ELIDE, "form-streams"]))
    stock = stream_phase.stock_passes(parse_flags([]))
    passes = stock[stock.index(stream_phase.REFINE) :]
    passes[passes.index(stream_phase.SCHEDULE)] = stream_phase.in_functions(
        "iree-stream-schedule-concurrency"
    )
    scheduled = iree_opt(ours, f"--pass-pipeline=builtin.module({','.join(passes)})")
    flatbuffer = compile_str(scheduled, extra_args=["--compile-from=stream"])
    outcome = Instance(flatbuffer).run(model_arrays(model, "inputs"))
    assert_expected(outcome.results, model)
    assert all(outcome.intact)


@needs_corpus
@pytest.mark.parametrize("name", ["schedule_execution", "schedule_execution_timeline_aware"])
def test_upstream_cases(name):
    for case in lit_cases(CORPUS / "iree" / "stream" / f"{name}.mlir"):
        derived_rows(case, "streams")
        assert work_outside_regions(formed(case)) == []


@pytest.mark.sampled(8)
@pytest.mark.parametrize("shape", STREAMS)
def test_rows_grow_linearly(shape):
    assert_rows_grow_linearly(shape, "streams")
