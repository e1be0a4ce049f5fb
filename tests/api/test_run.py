import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import lastuse
from lastuse.commands.check import array_difference
from lastuse.session import execution
from tests.api.conftest import SELECT, UPDATE
from tests.support import CASES, MODELS, header

HEAT = next(model for model in MODELS if model.name == "heat_stencil")
ZEROS = np.zeros(4, np.float32)


def test_json_has_the_fixed_keys_and_the_three_modes_differ(cli):
    optimized, reference, as_is = (
        json.loads(cli("run", SELECT, "--json", *flags).out)
        for flags in ([], ["--reference"], ["--as-is"])
    )
    assert list(optimized) == [
        *("results", "copies", "copied_bytes", "allocations", "peak_bytes", "inputs_intact")
    ]
    assert optimized["results"] == reference["results"] == header(SELECT, "RESULT")
    assert as_is["results"] != reference["results"]
    assert as_is["copies"] < optimized["copies"] < reference["copies"]


def test_passes_that_place_no_copies_leave_value_semantics():
    assert lastuse.run(SELECT, passes=[]).results == header(SELECT, "RESULT")
    assert lastuse.run(SELECT, passes="cleanup").results == header(SELECT, "RESULT")


@pytest.mark.parametrize("level", ["stream", "tensor"])
def test_a_model_from_npz_to_npz(level, cli, tmp_path):
    out = tmp_path / "results"
    done = cli("run", HEAT / f"{level}.mlir", "--inputs", HEAT / "inputs.npz", "--outputs", out)
    assert done.status == 0 and "inputs intact: yes" in done.out
    found, expected = np.load(out), np.load(HEAT / "expected.npz")
    assert sorted(found) == sorted(expected)
    for key in expected:
        np.testing.assert_allclose(found[key], expected[key], rtol=1e-4, atol=1e-4)


def test_the_only_public_function_is_the_entry_and_inputs_are_never_changed():
    given = ZEROS.copy()
    for inputs in ([given, 7], {"arg0": given, "arg1": 7}):
        result = lastuse.run(UPDATE.encode(), inputs=inputs, donate=[0])
        assert (result.results[0].tolist(), result.copies) == ([7, 0, 0, 0], 0)
    assert not given.any()
    assert not lastuse.run(UPDATE.encode(), inputs=[given, 7], as_is=True).inputs_intact


def test_json_has_no_bare_nan():
    result = lastuse.run(UPDATE.encode(), inputs=[[0, np.inf, -np.inf, 1.5], np.nan])
    assert json.loads(result.to_json())["results"] == [["NaN", "Infinity", "-Infinity", 1.5]]


def test_split_file_gives_a_line_per_good_case(cli, file):
    done = cli(
        "run",
        file(f"{SELECT.read_text()}// -----\nbad\n// -----\n{SELECT.read_text()}"),
        "--json",
        "--split-input-file",
    )
    assert done.status == 2
    assert [json.loads(line)["results"] for line in done.out.splitlines()] == [[9, 1]] * 2


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


class Unpickled:
    def __reduce__(self):
        return pytest.fail, ("an .npz file was unpickled",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an .npz file"),
        (b"\x80\x04K\x01.", "not an .npz file"),
        (npz(arg0=ZEROS, arg1=1.0)[:-30], "cannot read the archive"),
        (zipped("arg0.npy", "text"), "cannot read arg0"),
        (npz(arg0=np.array([Unpickled()]), arg1=1.0), "never unpickled"),
        (npz(arr_0=ZEROS, arg1=1.0), "takes arg0 to arg1, but the inputs lack arg0 and have arr_0"),
        (npz(arg0=np.zeros(5, np.float32), arg1=1.0), "arg0 has shape [5]"),
        (npz(arg0=np.zeros(4), arg1=1.0), "arg0 has dtype float64"),
        (npz(arg0=np.array(list("abcd")), arg1=1.0), "arg0 holds"),
        (npz(arg0=np.zeros(1 << 20), arg1=1.0), "raise --max-memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_npz(content, cause, cli, file):
    path = file(content, "in.npz")
    done = cli("run", file(UPDATE), "--inputs", path, "--max-memory", "1M")
    assert done.status == 2 and done.err.startswith(f"{path}: ") and cause in done.err


@pytest.mark.parametrize(
    ("flag", "limit"), [("--max-steps", 5), ("--max-call-depth", 1), ("--max-memory", 4)]
)
def test_limits_of_a_run(flag, limit, cli):
    done = cli("run", CASES / "stream" / "recursive_fill.mlir", flag, limit)
    assert done.status == 2 and flag in done.err


def test_bad_usage(cli, file):
    assert "takes 2 arguments; give --inputs" in cli("run", file(UPDATE)).err
    assert "only one of" in cli("run", SELECT, "--reference", "--as-is").err


def test_check_passes_a_sound_variant_and_catches_the_original(cli):
    done = cli("check", SELECT)
    assert done.status == 0 and done.out.startswith("ok")
    statuses = {
        cli("check", path, "--variant", "original").status for path in (CASES / "stream").iterdir()
    }
    assert statuses == {0, 1}


MEMREF = """\
func.func @main(%m: memref<4xi32>, %t: tensor<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %scratch = memref.alloc() : memref<4xi32>
  memref.store %seven, %m[%c0] : memref<4xi32>
  memref.dealloc %scratch : memref<4xi32>
  %quotient = arith.divsi %seven, %seven : i32
  return %quotient : i32
}
"""


def store_elsewhere(ops):
    ops["memref.store"].set_operand(2, ops["arith.constant", 1].result)


def divide_by_zero(ops):
    ops["arith.constant"].set_attr("value", "0 : i32")


def return_seven(ops):
    ops["func.return"].set_operand(0, ops["arith.constant"].result)


def forget_to_free(ops):
    ops["memref.dealloc"].erase()


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        (store_elsewhere, ":1:1: afterwards, argument 0 differs in 2 of 4 elements; at [0] it is"),
        (divide_by_zero, ":8:15: only the optimised program fails"),
        (return_seven, ":1:1: result 0 is 7, where the reference has 1"),
        (forget_to_free, ":5:14: the optimised program never frees this buffer"),
    ],
)
def test_check_says_what_a_faulty_pass_changed(damage, finding, cli, file, monkeypatch):
    def faulty(module, solver, passes):
        body = list(module.root.body.first.body)
        damage({op.name: op for op in body} | {("arith.constant", 1): body[1]})

    assert cli("check", file(MEMREF)).status == 0
    monkeypatch.setattr("lastuse.session.execution.run_passes", faulty)
    done = cli("check", file(MEMREF))
    assert done.status == 1 and finding in done.out


def test_check_sees_an_overwritten_input(monkeypatch):
    def donating(module, solver, passes):
        solver.settings = replace(solver.settings, donate=(0,))
        real(module, solver, passes)

    real = execution.run_passes
    assert lastuse.check(UPDATE.encode())
    monkeypatch.setattr(execution, "run_passes", donating)
    assert "overwrites a borrowed input" in lastuse.check(UPDATE.encode()).findings[-1]


def test_a_leak_or_trap_of_the_reference_is_no_finding(cli, file):
    assert cli("check", file(MEMREF.replace("memref.dealloc", "// "))).status == 0
    done = cli("check", file(MEMREF.replace("7 : i32", "0 : i32")))
    assert done.status == 2 and "on random inputs" in done.err


@pytest.mark.parametrize(
    ("expected", "found", "dtype", "differs"),
    [
        ([np.nan, np.inf], [np.nan, np.inf], "f4", False),
        ([np.nan, 1], [1, 1], "f4", True),
        ([np.inf], [-np.inf], "f4", True),
        ([1, 1e-9, 1], [1 + 1e-6, 2e-9, 1], "f4", False),
        ([1e30, 1, 1], [1e30, 1, 1.001], "f4", True),
        ([2**62], [2**62 + 1], "i8", True),
        ([1, 2], [[1, 2]], "i4", True),
    ],
)
def test_comparison(expected, found, dtype, differs):
    assert bool(array_difference(np.array(expected, dtype), np.array(found, dtype))) == differs
