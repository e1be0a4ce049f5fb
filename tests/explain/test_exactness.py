"""The copies that are listed are those that the written program makes when it runs."""

import random
from collections import defaultdict
from contextlib import contextmanager

import pytest

from lastuse.backend.runner import run_module
from lastuse.backend.signature import random_inputs
from lastuse.backend.translate import TRANSLATORS
from lastuse.explanations.findings.given import position
from lastuse.explanations.passes.survey import Survey
from lastuse.rewrite.pipeline import run_passes
from tests.generators import borders, stream, tensor
from tests.support import CASES, MODELS, parse, solver

GENERATORS = {"stream": stream, "tensor": tensor, "borders": borders}
FILES = [
    *sorted(CASES.glob("[st]*/*.mlir")),
    *(model / f"{level}.mlir" for model in MODELS for level in ("stream", "tensor")),
]
COPYING = ("clone", "copy", "slice", "transfer")


@pytest.fixture(autouse=True)
def without_trials(monkeypatch):
    monkeypatch.setattr("lastuse.explanations.passes.donations._MOST_TRIALS", 0)


@contextmanager
def watched_ops():
    """Yields, for each op without regions that has run, the bytes that it was counted to copy."""
    seen, originals = {}, dict(TRANSLATORS)

    def translate(code, op):
        step, heap = originals[op.name](code, op), code.machine.heap
        if step is None or op.regions or op.name.endswith(".call") or code.on_device:
            return step

        def watched(frame):
            copies, moved = heap.copies, heap.copied_bytes
            step(frame)
            sizes = seen.setdefault(op, set())
            sizes.update([heap.copied_bytes - moved] * (heap.copies > copies))

        return watched

    TRANSLATORS.update(dict.fromkeys(originals, translate))
    try:
        yield seen
    finally:
        TRANSLATORS.update(originals)


def mismatches(source, listed=Survey.kept_copies):
    """The places at which findings and counters disagree, and the number of copies that ran."""
    survey = Survey(parse(source), solver(), run_passes, None)
    module, findings = survey.optimized, defaultdict(list)
    for finding in listed(survey):
        findings[finding.line, finding.column].append(finding)
    with watched_ops() as seen:
        for seed in range(3):
            inputs = random_inputs(module, "main", seed)
            run_module(module, inputs=inputs, overwrite_resources=True)
    counted, idle = defaultdict(list), defaultdict(int)
    for op in module.root.walk():
        if seen.get(op):
            counted[position(op)].append(seen[op])
        elif op not in seen or op.name == "memref.copy":
            # It never ran, or it went into an argument or a part of a buffer, as an update does.
            idle[position(op)] += op.name.rpartition(".")[2] in COPYING
    wrong = {}
    for place in {*findings, *counted}:
        left = list(findings[place])
        for sizes in sorted(counted[place], key=len):
            fitting = [it for it in left if {it.bytes} == sizes] or [
                it for it in left if not it.bytes
            ]
            if fitting:
                left.remove(fitting[0])
            else:
                wrong[place] = f"a copy of {sizes} bytes is not listed"
        if len(left) > idle[place]:
            wrong[place] = f"{[it.cause for it in left]} is listed, and copies nothing"
    return wrong, sum(map(len, counted.values()))


@pytest.mark.parametrize("first", range(0, 100, 2))
@pytest.mark.parametrize("name", GENERATORS)
@pytest.mark.sampled(50)
def test_random_programs(name, first):
    for seed in range(first, first + 2):
        assert mismatches(GENERATORS[name].program(random.Random(seed), 12))[0] == {}, seed


@pytest.mark.thorough
@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_cases_and_models(path):
    assert mismatches(path)[0] == {}


def test_a_missing_or_an_invented_finding_fails():
    path = CASES / "stream" / "select_then_fill.mlir"
    assert mismatches(path) == ({}, 1)
    for listed in (lambda survey: [], lambda survey: survey.kept_copies() * 2):
        assert mismatches(path, listed)[0]
