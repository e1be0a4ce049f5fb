"""The programs of `tests/cases/tensor`, under the default pipeline and each variant."""

import re

import pytest

import lastuse
from tests.support import BOTH_ENGINES, CASES, header

PATHS = sorted((CASES / "tensor").glob("*.mlir"))


def results(outcome):
    return [result.tolist() for result in outcome.results]


@pytest.mark.sampled(4)
@pytest.mark.parametrize("engine", BOTH_ENGINES)
@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_case_gives_its_result_within_its_copies(path, engine):
    outcome = lastuse.run(path, engine=engine)
    assert results(outcome) == header(path, "RESULT")
    assert outcome.copies <= header(path, "MAX-COPIES")
    if peer := re.search(r"PEER: .*?(\d+) allocation", path.read_text()):
        assert outcome.allocations <= int(peer[1])


def test_parts_are_made_in_the_padded_whole():
    assert lastuse.run(CASES / "tensor" / "producers_into_concat_and_pad.mlir").allocations == 1


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
@pytest.mark.sampled(6)
def test_original_bufferizes_as_default_does(path):
    outputs = (
        lastuse.optimize(path, passes="bufferize", variant=v) for v in ("default", "original")
    )
    assert len(set(outputs)) == 1


@pytest.mark.parametrize("name", ["conditional_update_in_loop", "disjoint_slices"])
def test_no_inplace_copies_where_default_does_not(name):
    path = CASES / "tensor" / f"{name}.mlir"
    outcome = lastuse.run(path, variant="no-inplace")
    assert results(outcome) == header(path, "RESULT")
    assert outcome.copies >= 2
