"""What is said of a model holds for the module that `compile` makes, and for its runs in IREE."""

import math
import re
from collections import Counter

import numpy as np
import pytest

import lastuse
from lastuse.compiler.iree import IreeFailed
from lastuse.compiler.pipeline import Compilation
from tests.compile.running import CASES, VMVX, Instance, arguments_of
from tests.compile.schedule import copies_in, kept_schedule
from tests.compile.trials import donation, text_of
from tests.generators.models import drawing
from tests.generators.models.oracle import calls
from tests.support import MODELS

pytestmark = pytest.mark.filterwarnings("ignore:donating")

#: Code generation changes no copy, and takes most of the time.
QUICK = (*VMVX, "--compile-to=stream")
FILES = [
    *(
        path
        for kind in ("jax", "torch", "stream", "hard")
        for path in sorted(CASES.glob(f"{kind}/*"))
    ),
    *(model / "tensor.mlir" for model in MODELS),
]
KERNEL = "stream.async.dispatch"


def explain(source, flags=QUICK, **options):
    return lastuse.explain(source, compiled=True, flags=flags, **options)


def moves(explanation):
    return [each for each in explanation if each.kind != "allocation"]


def drawn(dialect, first, count=8):
    return [drawing.program(dialect, seed) for seed in range(first, first + count)]


def assert_as_compiled(source, folder, **options):
    """Returns the explanation, if its copies are those of the text that IREE generates code from."""
    found = explain(source, advise=False, **options)
    lastuse.compile(source, flags=QUICK, keep=folder, **options)
    text = kept_schedule(folder)
    listed = Counter()
    for each in moves(found):
        size = KERNEL if each.op == KERNEL else math.inf if each.bytes is None else each.bytes
        listed[each.kind == "startup_copy", size] += each.count
    made = Counter((copy.function is None, copy.bytes) for copy in copies_in(text))
    kernels = len(re.findall(r"stream\.cmd\.dispatch \S*slow_memcpy", text))
    assert listed.pop((False, KERNEL), 0) + listed.pop((True, KERNEL), 0) == kernels
    assert listed == made
    assert [each for each in found if each.cause == "unexplained"] == []
    return found


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
@pytest.mark.sampled(40)
def test_the_copies_of_a_case_are_those_of_its_module(path, tmp_path):
    assert_as_compiled(path, tmp_path)


@pytest.mark.parametrize("dialect", ["stablehlo", "torch"])
@pytest.mark.parametrize("first", range(0, 100, 25))
@pytest.mark.thorough
def test_the_copies_of_random_models_are_those_of_their_module(dialect, first, tmp_path):
    programs = drawn(dialect, first, 12)
    assert moves(assert_as_compiled(text_of(programs).encode(), tmp_path, **donation(programs)))


@pytest.mark.thorough
@pytest.mark.parametrize("first", range(1, 150, 25))
@pytest.mark.sampled(6)
def test_the_bytes_of_random_models_are_those_that_the_backend_counts(first, tmp_path):
    programs = drawn("stablehlo", first, 4)
    text = text_of(programs).encode()
    lastuse.compile(text, flags=QUICK, keep=tmp_path)
    found = [each for each in moves(explain(text)) if each.op != KERNEL]
    startup = sum(each.total_bytes for each in found if each.kind == "startup_copy")
    for program in programs:
        own = [each for each in found if each.function == program.name]
        inputs = list(next(iter(calls(program)))[0].values())
        run = lastuse.run(tmp_path / "elided.mlir", entry=program.name, inputs=inputs, as_is=True)
        least = sum(each.total_bytes for each in own if each.runs_are == "exact")
        is_bounded = all(each.runs_are != "unknown" for each in own)
        most = sum(each.total_bytes for each in own) if is_bounded else math.inf
        assert least <= run.copied_bytes - startup <= most, program.name


def holders(instance, function, arrays):
    """For each argument, the results that lie in its buffer after a call."""
    buffers = [instance.to_device(array) for array in arrays]
    results = [result.to_host() for result in instance.call(function, *buffers)]
    return [
        [at for at, result in enumerate(results) if np.shares_memory(result, buffer.to_host())]
        for buffer in buffers
    ]


@pytest.mark.parametrize("first", range(0, 100, 25))
@pytest.mark.thorough
def test_a_result_lies_in_a_donated_buffer_just_if_that_is_said(first):
    programs = drawn("stablehlo", first, 12)
    text, options = text_of(programs).encode(), donation(programs)
    fates = explain(text, advise=False, **options).donations
    instance = Instance(lastuse.compile(text, flags=VMVX, **options).vmfb)
    assert {fate.result is None for fate in fates} == {True, False}
    for program in programs:
        held = holders(instance, program.name, next(iter(calls(program)))[0].values())
        own = {fate.argument: fate for fate in fates if fate.function == program.name}
        given = [at for at, it in enumerate(program.body.arguments) if program.gives_away(it)]
        assert list(own) == given
        for at, fate in own.items():
            assert fate.result is None or fate.result in held[at], fate
            assert not (fate.reason.startswith("no result") and held[at]), fate


def test_results_that_are_computed_in_donated_buffers_are_said_to_lie_there():
    found = explain(CASES / "jax" / "donated_step.mlir")
    assert ([fate.result for fate in found.donations], len(found)) == ([0, 1], 0)
    assert "donated argument 1: result 1 lies in its buffer" in str(found)


def measured(source, arrays, entry="main", **options):
    """The bytes that `compile` counts for a call, and the peak of IREE's allocator."""
    compiled = lastuse.compile(source, flags=VMVX, entry=entry, **options)
    instance = Instance(compiled.vmfb)
    instance.call(entry, *map(instance.to_device, arrays))
    return compiled.copied_bytes, instance.peak_bytes


@pytest.mark.thorough
def test_a_donation_saves_what_it_is_said_to():
    path = CASES / "torch" / "cache_returned.mlir"
    arrays = arguments_of(path, np.random.default_rng(0))
    found = explain(path)
    [copy] = found.copies
    before, after = measured(path, arrays), measured(path, arrays, donate=[0])
    assert (copy.remedy_flags, found.memory.peak_bytes) == (("--donate", "0"), before[1])
    assert (copy.saved_bytes, copy.saved_peak_bytes) == (before[0] - after[0], before[1] - after[1])
    assert "update argument 0 in place, to hold result 1; or pass `--donate 0`" in copy.remedy


@pytest.mark.thorough
@pytest.mark.parametrize("dialect", ["stablehlo", "torch"])
def test_the_remedy_for_a_random_model_removes_its_copy(dialect):
    cured = 0
    for program in drawn(dialect, 1, 10):
        text = text_of([program]).encode()
        before = explain(text, entry=program.name)
        if not (copies := [each for each in before.copies if each.remedy_flags]):
            continue
        donated = [int(each) for each in copies[0].remedy_flags[1].split(",")]
        after = explain(text, entry=program.name, donate=donated, advise=False)
        moved = [sum(each.total_bytes for each in moves(it)) for it in (before, after)]
        assert moved[0] - moved[1] == copies[0].saved_bytes
        assert before.memory.peak_bytes - after.memory.peak_bytes == copies[0].saved_peak_bytes
        borrowed = [it for it in after.copies if it.cause == "borrowed_argument"]
        assert not {(it.line, it.value) for it in copies} & {(it.line, it.value) for it in borrowed}
        cured += 1
    assert cured


@pytest.mark.thorough
@pytest.mark.parametrize("dialect", ["stablehlo", "torch"])
@pytest.mark.parametrize("seed", range(1, 7))
def test_the_peak_of_a_random_model_is_that_of_the_allocator(dialect, seed):
    program = drawing.program(dialect, seed, scale=8)
    text, arrays = text_of([program]).encode(), next(iter(calls(program)))[0].values()
    found = explain(text, entry=program.name, advise=False)
    peak, slack = measured(text, arrays, program.name)[1], 256
    assert found.memory.peak_bytes >= 0.9 * peak - slack
    if all(each.runs_are == "exact" for each in found):
        assert found.memory.peak_bytes <= 1.1 * peak + slack


@pytest.mark.thorough
def test_example_inputs_give_the_dynamic_sizes():
    path = CASES / "torch" / "growing_cache.mlir"
    past, new = arrays = arguments_of(path, np.random.default_rng(0), dynamic_size=300)[:2]
    found = explain(path, inputs=arrays, advise=False)
    assert [copy.bytes for copy in found.copies] == [past.nbytes, new.nbytes]
    assert found.memory.peak_bytes == pytest.approx(measured(path, arrays)[1], rel=0.01)


def test_without_inputs_a_dynamic_size_has_no_share_and_fails_the_gate(cli):
    path = CASES / "torch" / "growing_cache.mlir"
    done = cli("explain", path, "--fail-on-copy", "--min-bytes", "1G", "--no-advice", *QUICK)
    assert done.status == 1 and "%" not in done.out.partition("\n")[0]
    assert "give example --inputs" in done.out and "no Python locations" in done.out


PASTE = """\
func.func @main(%big: tensor<64x64xf32> {{jax.buffer_donor = true}}, %other: tensor<64x64xf32>,
                %at: tensor<i32>) -> ({types}) {{
  %part = stablehlo.slice {source} [1:33, 1:33] : (tensor<64x64xf32>) -> tensor<32x32xf32>
  %new = stablehlo.multiply %part, %part : tensor<32x32xf32>
  %all = stablehlo.dynamic_update_slice %big, %new, %at, %at
      : (tensor<64x64xf32>, tensor<32x32xf32>, tensor<i32>, tensor<i32>) -> tensor<64x64xf32>
  return {results} : {types}
}}
"""


def paste(source="%other", also_returned=False):
    results = "%all" + ", %new" * also_returned
    types = "tensor<64x64xf32>" + ", tensor<32x32xf32>" * also_returned
    return PASTE.format(source=source, results=results, types=types).encode()


@pytest.mark.thorough
def test_a_paste_stays_just_while_its_cause_is_there():
    assert explain(paste(), advise=False).copies == []
    [reading] = explain(paste("%big"), advise=False).copies
    assert (reading.cause, reading.line, reading.trail[-1].line) == ("reads_destination", 5, 4)
    [shared] = explain(paste(also_returned=True), advise=False).copies
    assert shared.cause == "source_shared" and "end of the call" in shared.reason


def test_the_fallback_of_compile_is_described(monkeypatch):
    finish = Compilation._finish

    def fail_unless_plain(self, output):
        if not self.is_plain:
            raise IreeFailed("no code for this kernel")
        return finish(self, output)

    monkeypatch.setattr(Compilation, "_finish", fail_unless_plain)
    found = explain(paste(), advise=False)
    assert [copy.bytes for copy in found.copies] == [32 * 32 * 4]
    assert "no result is computed in place, since IREE failed" in found.notes[0]


@pytest.mark.thorough
def test_what_iree_adds_is_not_blamed_on_the_line_of_the_function():
    found = explain(CASES / "jax" / "grad_of_scan_history.mlir", advise=False)
    [part] = [copy for copy in found.copies if copy.line == 93]
    assert "is returned" in part.reason and [mark.line for mark in part.trail] == [93]
    assert (part.trail[0].length, part.origin) == (len('"stablehlo.gather"'), "")
