"""What passes with iree-compile in IREE's and StableHLO's own tests passes with us.

Set LASTUSE_IREE_CHECKOUT and LASTUSE_STABLEHLO_CHECKOUT to run these.
"""

import multiprocessing
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from os import getpid

import psutil
import pytest

from tests.upstream import suites
from tests.upstream.running import (
    WHOLE,
    compiled_by_iree,
    compiled_by_us,
    difference,
    on_reference,
    run_by_us,
)

pytestmark = pytest.mark.thorough
SECONDS = 300
#: These expect the rounding errors of a sum in the order, and of the width, that IREE's loops use.
BOUND_TO_AN_ORDER = ("linalg/large_linalg_matmul", "regression/associative_reordering")


class Worker:
    """One process, which is replaced when a program crashes it or runs for too long."""

    def __init__(self):
        self._start()

    def _start(self):
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process = psutil.Process(self._pool.submit(getpid).result())

    def stop(self):
        with suppress(psutil.NoSuchProcess):
            for process in (*self._process.children(recursive=True), self._process):
                process.kill()
        self._pool.shutdown()

    def __call__(self, function, *arguments):
        try:
            return self._pool.submit(function, *arguments).result(SECONDS)
        except (BrokenExecutor, TimeoutError) as error:
            self.stop()
            self._start()
            return {WHOLE: "timed out" if isinstance(error, TimeoutError) else "crashed"}


@pytest.fixture(scope="module")
def worker():
    worker = Worker()
    yield worker
    worker.stop()


def failures(program, outcomes, stock):
    """Why each function fails. The results of one that checks nothing itself must be IREE's."""
    found = {}
    for name, results in outcomes.items():
        if isinstance(results, str):
            found[name] = results
            continue
        if program.name.startswith("testdata/"):
            pairs = zip(results[::2], results[1::2], strict=True)
        elif results and not isinstance(expected := stock().get(name, "fails"), str):
            pairs = zip(results, expected, strict=True)
        else:
            pairs = []
        for value, wanted in pairs:
            # StableHLO counts units in the last place, to which IREE's kernels do not keep.
            tolerance = {"bfloat16": 2e-2, "float16": 3e-3}.get(value.dtype.name, 1e-4)
            if message := difference(value, wanted, tolerance, tolerance):
                found[name] = message
    return found


def judge(program, flags, worker):
    """The failures of each of our ways where IREE has none, and then IREE's, if it was asked."""
    answer = worker(on_reference, program.text, flags)
    assert not isinstance(answer, dict), f"the reference {answer[WHOLE]}"
    reference, calls = answer
    if calls is None:
        return {}, reference
    stock = cache(lambda: worker(compiled_by_iree, program.text, flags, calls))
    outcomes = {
        "compile": worker(compiled_by_us, program.text, flags, calls),
        "run": worker(run_by_us, program.text, calls),
        "reference": reference,
    }
    found = {way: failures(program, each, stock) for way, each in outcomes.items()}
    theirs = failures(program, stock(), stock) if any(found.values()) else {}
    ours = {
        (way, name): why
        for way, each in found.items()
        for name, why in each.items()
        if name not in theirs and WHOLE not in theirs
        if way == "compile" or program.name not in BOUND_TO_AN_ORDER or "but found" not in why
    }
    return ours, theirs


def cases(paths, variable):
    absent = pytest.param(None, marks=pytest.mark.skip(reason=f"{variable} names no checkout"))
    return [pytest.param(path, id=f"{path.parent.name}/{path.stem}") for path in paths] or [absent]


@pytest.mark.parametrize(
    "path",
    cases(suites.e2e_files(), suites.IREE) + cases(suites.testdata_files(), suites.STABLEHLO),
)
def test_compile_run_and_reference_pass_where_iree_does(path, worker):
    program = suites.read(path)
    for flags in program.targets:
        ours, theirs = judge(program, flags, worker)
        assert not ours, flags[1]
        if not theirs:
            return
    pytest.skip(f"fails with iree-compile too: {next(iter(theirs.values()))[:150]}")
