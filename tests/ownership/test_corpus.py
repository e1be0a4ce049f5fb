"""Programs that were written apart from the rules: the cases, the models, and IREE's own tests."""

import re
import subprocess

import numpy as np
import pytest

from lastuse.backend import run_module
from tests.compile.running import assert_expected, model_arrays
from tests.support import (
    CASES,
    CORPUS,
    MODELS,
    ROOT,
    TOOLS,
    header,
    iree_opt,
    lit_cases,
    needs_corpus,
    optimized,
    printed,
)

STREAM_CASES = sorted((CASES / "stream").glob("*.mlir"))
COPY = re.compile(r"stream\.async\.(?:clone|transfer|slice)\b")


def run_case(path, **options):
    outcome = run_module(optimized(path, **options), "main", [], overwrite_resources=True)
    return [np.asarray(result).tolist() for result in outcome.results], outcome.copies


@pytest.mark.parametrize("path", STREAM_CASES, ids=lambda path: path.stem)
def test_case_gives_its_result_within_its_copies(path):
    results, copies = run_case(path)
    assert results == header(path, "RESULT")
    assert copies <= header(path, "MAX-COPIES")


def test_the_original_is_wrong_on_a_case():
    path = CASES / "stream" / "select_then_fill.mlir"
    assert run_case(path, variant="original")[0] != header(path, "RESULT")


@pytest.mark.sampled(4)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_model_runs_right_and_leaves_its_inputs(model):
    module = optimized(model / "stream.mlir")
    outcome = run_module(module, "main", model_arrays(model, "inputs"), overwrite_resources=True)
    assert_expected(outcome.results, model)
    assert outcome.inputs_intact


@needs_corpus
@pytest.mark.parametrize("number", range(4))
@pytest.mark.parametrize(
    ("name", "pass_name"),
    [("elide_async_copies", "elide-copies"), ("materialize_copy_on_write", "materialize-cow")],
)
def test_the_original_passes_its_own_check_lines(tmp_path, name, pass_name, number):
    case = tmp_path / "case.mlir"
    case.write_text(lit_cases(CORPUS / "2021" / f"{name}.mlir")[number])
    output = printed(optimized(case, [pass_name], variant="original"))
    done = subprocess.run([TOOLS / "filecheck", case], input=output, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.thorough
@needs_corpus
def test_no_more_copies_than_iree_but_where_the_manual_says_why():
    manual = (ROOT / "docs" / "copies.md").read_text()
    cases, more = 0, []
    for path in sorted(CORPUS.glob("iree/stream/elide_*.mlir")):
        elided = iree_opt(
            path.read_text(), "--split-input-file", "--iree-stream-elide-async-copies"
        )
        for case, theirs in zip(lit_cases(path), elided.split("// -----\n"), strict=True):
            cases += 1
            ours = printed(optimized(case, ["elide-copies"]))
            if len(COPY.findall(ours)) > len(COPY.findall(theirs)):
                more.append(re.search(r"util\.func \w+ (@\w+)", case)[1])
    assert cases > 70
    assert len(more) <= cases / 10
    assert [name for name in more if f"`{name}`" not in manual] == []
