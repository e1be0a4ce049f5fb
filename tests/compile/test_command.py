"""`lastuse compile` as a user types it, and the forms of a model that Python takes."""

import io
import re
import sys
from importlib import metadata

import numpy as np
import pytest

import lastuse
from tests.api.conftest import process
from tests.compile.running import VMVX, Instance
from tests.compile.schedule import copies_in, kept_schedule
from tests.support import iree_opt

POKE = """\
func.func @poke(%cache: tensor<64xf32>, %x: tensor<8xf32>) -> tensor<64xf32> {
  %row = arith.addf %x, %x : tensor<8xf32>
  %new = tensor.insert_slice %row into %cache[8] [8] [1] : tensor<8xf32> into tensor<64xf32>
  return %new : tensor<64xf32>
}
"""
INPUTS = [np.zeros(64, np.float32), np.ones(8, np.float32)]
POKED = [0] * 8 + [2] * 8 + [0] * 48


def test_it_writes_a_module_and_ends_with_the_copies_of_a_call(cli, file):
    source = file("\ufeff" + POKE.replace("\n", "\r\n"))
    output, steps = source.with_suffix(".vmfb"), source.with_name("kept steps")
    done = cli("compile", source, "-o", output, "--keep", steps, *VMVX)
    assert done.status == 0, done.err
    assert re.search(r"\b1 copy\b.* 256 bytes", done.out.splitlines()[-1])
    assert [copy.bytes for copy in copies_in(kept_schedule(steps))] == [256]
    outcome = Instance(output.read_bytes()).run(INPUTS, "poke")
    assert outcome.results[0].tolist() == POKED and all(outcome.intact)


def test_a_donated_argument_is_overwritten_and_saves_the_copy(file):
    source = file(POKE)
    output = source.with_suffix(".vmfb")
    done = process(
        "compile", "-", "-o", output, "--entry=poke", "--donate=0", *VMVX, input=POKE.encode()
    )
    assert done.returncode == 0 and not done.stderr
    assert re.search(rb"\b(0|no) cop", done.stdout)
    outcome = Instance(output.read_bytes()).run(INPUTS, "poke")
    assert outcome.results[0].tolist() == POKED and outcome.intact == [False, True]


def test_a_donation_without_effect_says_so(file):
    source = file("""
      func.func @main(%x: tensor<64xf32>) -> tensor<2xf32> {
        %head = tensor.extract_slice %x[0] [2] [7] : tensor<64xf32> to tensor<2xf32>
        %twice = arith.addf %head, %head : tensor<2xf32>
        return %twice : tensor<2xf32>
      }""")
    done = process("compile", source, "-o", source.with_suffix(".vmfb"), "--donate=0", *VMVX)
    assert done.returncode == 0
    assert re.search(rb"argument 0.*no effect", done.stderr)


@pytest.mark.parametrize("form", ["bytecode", "open file"])
def test_python_takes_other_forms_of_a_model(form, file):
    source = file(POKE)
    if form == "bytecode":
        iree_opt(POKE, "--emit-bytecode", "-o", source := source.with_suffix(".mlirbc"))
    model = source if form == "bytecode" else io.StringIO(POKE)
    compiled = lastuse.compile(model, output := source.with_suffix(".vmfb"), flags=VMVX)
    assert compiled.vmfb == output.read_bytes()
    assert (compiled.copies, compiled.copied_bytes, compiled.startup_copied_bytes) == (1, 256, 0)
    assert compiled.load()(*INPUTS).tolist() == POKED


def test_source_locations_reach_the_module():
    text = POKE.replace(": tensor<8xf32>\n", ': tensor<8xf32> loc("model.py":12:3)\n')
    flags = [*VMVX, "--compile-to=stream", "--mlir-print-debuginfo"]
    assert b'"model.py":12:3' in lastuse.compile(text.encode(), flags=flags).vmfb


NO_LOWERING = """\
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = stablehlo.custom_call @nowhere(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}"""


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (None, [], r"a\.mlir: .*[Nn]o such file"),
        ("func.func @main( {", [], r"a\.mlir:1:\d+: "),
        (b"ML\xefR broken", [], r"a\.mlir"),
        (NO_LOWERING, [], r"a\.mlir:2:\d+: .*custom_call"),
        (POKE, ["--iree-no-such-flag=1"], "iree-no-such-flag"),
        (POKE, ["--iree-hal-target-backends=abacus"], "abacus"),
        (POKE, ["--entry=poke", "--donate=2", *VMVX], r"\b2\b"),
        (POKE, ["--entry=peek", "--donate=0", *VMVX], "peek"),
    ],
    ids=["missing", "syntax", "bytecode", "lowering", "flag", "target", "argument", "entry"],
)
def test_bad_input_gives_one_message_and_leaves_the_old_module(cli, file, text, flags, message):
    output = file(b"old", "a.vmfb")
    source = output.with_suffix(".mlir") if text is None else file(text)
    done = cli("compile", source, "-o", output, *flags)
    assert (done.status, done.out) == (2, "")
    [line] = done.err.splitlines()
    assert re.search(message, line)
    assert output.read_bytes() == b"old"
    assert set(output.parent.iterdir()) <= {source, output}


def test_a_missing_extra_is_named(cli, file, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    source = file(b"", "a.onnx")
    done = cli("compile", source, "-o", source.with_suffix(".vmfb"))
    assert done.status == 2 and "lastuse[onnx]" in done.err
    assert list(source.parent.iterdir()) == [source]


def test_another_version_of_iree_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(metadata, "version", lambda _: "3.2.0")
    with pytest.raises(lastuse.LastuseError, match=r"3\.14.*3\.2\.0"):
        lastuse.compile(POKE.encode())


def test_the_model_is_never_overwritten(cli, file):
    source = file(POKE, "scheduled.mlir")
    assert cli("compile", source, "-o", source, *VMVX).status == 2
    assert (
        cli("compile", source, "-o", source.with_suffix(".vmfb"), "--keep", source.parent).status
        == 2
    )
    assert source.read_text() == POKE


def test_a_missing_folder_is_named(cli, file):
    source = file(POKE)
    done = cli("compile", source, "-o", source.parent / "nowhere" / "a.vmfb", *VMVX)
    assert done.status == 2 and "nowhere" in done.err
