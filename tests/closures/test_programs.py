"""`optimize-closures` on the models, the upstream cases, random programs and large programs."""

import random

import pytest

from benchmarks.regions import count_left_captures
from tests.cleanup import shapes
from tests.cleanup.running import (
    assert_model_results,
    assert_rows_grow_linearly,
    assert_same_results,
    derived_rows,
    rewritten,
)
from tests.closures.worsening import WORSENINGS, count_accesses, count_captures, worsen
from tests.generators import flow, stream
from tests.streams.programs import delay_streams, results
from tests.support import CORPUS, MODELS, lit_cases, needs_corpus, needs_souffle, parse, printed

PASS = ["optimize-closures"]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)


def counts(module):
    return count_captures(module), count_accesses(module)


@pytest.mark.sampled(2)
@each_model
def test_model_gives_its_results(model):
    given = parse(model / "flow.mlir")
    assert_model_results(model, given)
    module = rewritten(model / "flow.mlir", None)
    assert_model_results(model, module)
    assert counts(module) == counts(given)


def assert_restored(model, ways):
    given = counts(parse(model / "flow.mlir"))
    worse = worsen(parse(model / "flow.mlir"), ways)
    assert counts(worse) != given
    assert_model_results(model, worse)
    module = rewritten(printed(worse), PASS)
    assert counts(module) == given
    assert_model_results(model, module)


@pytest.mark.sampled(2)
@each_model
def test_captures_that_are_worse_in_every_way_are_restored(model):
    assert_restored(model, WORSENINGS)


@pytest.mark.parametrize("way", WORSENINGS)
def test_captures_that_are_worse_in_one_way_are_restored(way):
    assert_restored(MODELS[0], [way])


@pytest.mark.thorough
@needs_corpus
def test_upstream_cases_keep_no_more_captures_than_canonicalize():
    cases = lit_cases(CORPUS / "iree" / "flow" / "dispatch_folding.mlir")
    rows = [count_left_captures(number, case) for number, case in enumerate(cases)]
    assert [row for row in rows if row["ours"] > row["peers"]] == []
    assert sum(row["ours"] for row in rows) < sum(row["given"] for row in rows)
    for case in cases:
        rewritten(case, ["cleanup", *PASS])


@pytest.mark.sampled(4)
@pytest.mark.parametrize("seed", range(12))
def test_random_program_after_each_pass(seed):
    text = flow.program(random.Random(seed))
    limit = (256, 0, 8, None)[seed % 4]
    for passes in (["cleanup"], PASS, ["cleanup", *PASS]):
        assert_same_results(text, rewritten(text, passes, max_inlined_constant_bytes=limit))


@pytest.mark.sampled(2)
@pytest.mark.parametrize("seed", range(5))
def test_random_program_with_execution_regions(seed):
    text = stream.program(random.Random(seed), 20)
    module = rewritten(text, ["materialize-cow", "elide-copies", "form-streams", *PASS, "cleanup"])
    expected = results(parse(text), False, seed)
    assert results(module, True, seed) == expected
    assert results(delay_streams(module), True, seed) == expected


@needs_souffle
@pytest.mark.parametrize("variant", ["default", "original"])
@pytest.mark.parametrize("seed", range(2))
def test_engines_agree(seed, variant):
    text = flow.program(random.Random(seed))
    clingo = derived_rows(text, "closures", variant=variant)
    assert clingo == derived_rows(text, "closures", variant=variant, engine="souffle")


@pytest.mark.sampled(2)
@pytest.mark.parametrize("shape", shapes.CLOSURES)
def test_rows_grow_linearly(shape):
    assert_rows_grow_linearly(shape, "closures")
