"""PolyBench and MLIR's own tests, beside what mlir-opt makes of them."""

import re
import subprocess
from collections import defaultdict
from functools import cache
from statistics import mean

import numpy as np
import pytest

from benchmarks import polybench
from lastuse.backend.runner import run_module
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.support.errors import LastuseError
from tests.loops.running import depth, hoisted, trap_line
from tests.support import CORPUS, ROOT, lit_cases, needs_corpus, needs_mlir, optimized, parse

pytestmark = needs_corpus

KERNELS = sorted((CORPUS / "polybench").glob("*.mlir"))
AFFINE = CORPUS / "mlir" / "Affine" / "affine-loop-invariant-code-motion.mlir"
LINALG = CORPUS / "mlir" / "Linalg" / "hoisting.mlir"
PEER_PASSES = {AFFINE: "--affine-loop-invariant-code-motion", LINALG: "--transform-interpreter"}
#: The functions that the manual lists as hoisted further by MLIR.
LISTED = re.findall(
    r"`@(\w+)`", (ROOT / "docs" / "hoisting.md").read_text().partition("## MLIR")[2]
)
DTYPES = {"f64": np.float64, "i32": np.int32}
NEED_DISTINCT_ARGUMENTS = {
    "hoist_vector_transfer_pairs_disjoint",
    "hoist_vector_transfer_pairs_in_affine_loops",
}


def mlir_opt(text, *flags):
    command = ["mlir-opt-22", "--allow-unregistered-dialect", "--mlir-print-op-generic", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


@cache
def generic_cases(path, *flags):
    return re.split(r"(?m)^// -----$", mlir_opt(path.read_text(), "--split-input-file", *flags))


def upstream(*paths):
    for path in paths if CORPUS.is_dir() else ():
        for index, case in enumerate(lit_cases(path)):
            function = re.search(r"(?m)^ *func.func @(\w+)", case)[1]
            yield pytest.param(function, path, index, id=function)


def depths_by_name(root):
    found = defaultdict(list)
    for op in root.walk():
        if depth(op) and not effects_of(op) & Effect.TERMINATOR:
            found[op.name].append(depth(op))
    return {name: sorted(depths, reverse=True) for name, depths in found.items()}


def left_deeper(given, ours, theirs):
    """The kinds of op of the given program that we leave deeper in loops than the peer does."""
    mine, peer = depths_by_name(ours.root), depths_by_name(theirs.root)
    return [name for name in depths_by_name(given.root) if mine.get(name, []) > peer.get(name, [])]


@pytest.mark.thorough
@needs_mlir
def test_polybench_keeps_less_work_in_its_loops():
    work, texts = polybench.loop_work, [path.read_text() for path in KERNELS]
    ratios = [work(polybench.by_us(t, distinct=True)) / work(polybench.by_peer(t)) for t in texts]
    assert mean(ratios) <= polybench.MEAN_GOAL
    assert max(ratios) <= polybench.WORST_GOAL


@needs_mlir
@pytest.mark.thorough
def test_without_the_flag_mlir_is_ahead_only_where_it_is_wrong():
    # The guard of a loop that may not run counts as work too.
    behind = [row for row in polybench.measure() if row["plain_ratio"] > 1.001]
    assert behind and all(row["is_peer_unsound"] for row in behind)


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
@pytest.mark.sampled(12)
def test_a_kernel_gives_the_same_arrays_if_they_overlap(path):
    assert not polybench.is_wrong_on_overlap(path.read_text(), hoisted)


def arrays(module, sizes):
    """The bytes of the arguments after a run, or the line of the trap: some kernels use `A[n - 1]`."""
    function = module.root.body.first
    rng, given = np.random.default_rng(0), iter(sizes)
    inputs = [
        np.int32(next(given))
        if argument.type.text == "i32"
        else rng.uniform(1, 9, argument.type.shape).astype(DTYPES[argument.type.element.text])
        for argument in function.body.arguments
    ]
    try:
        outcome = run_module(module, function.attr("sym_name"), inputs, overwrite_resources=False)
    except LastuseError as error:
        return trap_line(error)
    assert 0 in sizes or 1 in sizes or not outcome.inputs_intact
    return [array.tobytes() for array in outcome.arguments]


@pytest.mark.sampled(3)
@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_a_kernel_gives_the_same_arrays(path):
    # The buffers are declared for the largest sizes.
    text = re.sub(r"(?<=[<x])\d{2,}(?=x)", "8", path.read_text())
    before, after = parse(text), hoisted(text, distinct_arguments=True)
    count = sum(each.type.text == "i32" for each in before.root.body.first.body.arguments)
    with_one_zero = [[3 * (k != empty) for k in range(count)] for empty in range(count)]
    for sizes in ([0] * count, [1] * count, *with_one_zero, [4, 5, 3, 4]):
        expected = arrays(before, sizes)
        assert arrays(after, sizes) == expected, sizes
    assert isinstance(expected, list)


@pytest.mark.sampled(3)
@needs_mlir
@pytest.mark.parametrize(("function", "path", "index"), list(upstream(AFFINE, LINALG)))
def test_each_upstream_hoist_is_made_or_listed(function, path, index):
    text, theirs = generic_cases(path)[index], parse(generic_cases(path, PEER_PASSES[path])[index])
    # Printing verifies.
    assert bool(left_deeper(parse(text), hoisted(text), theirs)) == (function in LISTED)
    if function in NEED_DISTINCT_ARGUMENTS:
        assert not left_deeper(parse(text), hoisted(text, distinct_arguments=True), theirs)


@needs_mlir
def test_the_original_variant_moves_what_the_affine_pass_moves():
    cases = [*generic_cases(AFFINE), *(path.read_text() for path in KERNELS)]
    flags = ("--split-input-file", "--mlir-print-local-scope")
    text = mlir_opt("\n// -----\n".join(cases), *flags)
    ours = optimized(text, ["hoist"], variant="original").root.body
    theirs = parse(mlir_opt(text, PEER_PASSES[AFFINE], *flags)).root.body
    assert list(map(depths_by_name, ours)) == list(map(depths_by_name, theirs))
