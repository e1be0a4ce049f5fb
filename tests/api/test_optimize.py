import codecs
import gc
import io
import re
import subprocess

import pytest

import lastuse
from tests.api.conftest import SELECT, UPDATE, process
from tests.generators.stream_shorthand import expand
from tests.support import CASES, MODELS, TOOLS, iree_opt


def test_each_kind_of_source_gives_what_the_command_prints(cli):
    expected = cli("opt", SELECT).out
    assert "stream.async.clone" in expected
    with SELECT.open("rb") as opened:
        sources = [
            SELECT,
            str(SELECT),
            SELECT.read_bytes(),
            io.StringIO(SELECT.read_text()),
            opened,
        ]
        assert [lastuse.optimize(source) for source in sources] == [expected] * 5
    assert process("opt", "-", input=SELECT.read_bytes()).stdout.decode() == expected
    assert gc.isenabled()


def test_text_is_not_mistaken_for_a_path():
    with pytest.raises(lastuse.LastuseError, match="StringIO"):
        lastuse.optimize(UPDATE)


def test_unknown_keyword():
    with pytest.raises(TypeError, match="donated"):
        lastuse.optimize(SELECT, donated=[0])


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.rstrip(),
        lambda data: "// naïve 模型\n".encode() + data + b"// \xe9\n",
        lambda data: b"// -----// IR Dump Before Pass (pass) //----- //\n" + data,
    ],
)
def test_files_as_they_come(change, file):
    assert lastuse.optimize(file(change(SELECT.read_bytes()))) == lastuse.optimize(SELECT)


def test_generic_form_and_locations(cli):
    assert '"stream.async.fill"(' in cli("opt", SELECT, "--generic").out
    assert f'loc("{SELECT}":20:' in cli("opt", SELECT, "--print-locations").out


def test_timing_names_each_phase(cli):
    phases = re.findall(r"(?m)^([a-z ]+?) +\d+\.\d{3} s$", cli("opt", SELECT, "--timing").err)
    assert {"translate", "parse", "facts", "solve", "read rows", "rewrite", "print"} <= set(phases)


def test_donation_spares_the_copy(cli, file):
    assert "memref.copy" in cli("opt", file(UPDATE)).out
    donated = cli("opt", file(UPDATE), "--donate", "0")
    assert "memref.store" in donated.out and "memref.copy" not in donated.out
    assert donated.err == ""


READS_ONE = """func.func @main(%read: tensor<4xf32>, %back: tensor<4xf32>, %i: index)
    -> (f32, tensor<4xf32>) {
  %x = tensor.extract %read[%i] : tensor<4xf32>
  return %x, %back : f32, tensor<4xf32>
}"""


@pytest.mark.parametrize(
    "text",
    [READS_ONE, expand("%a = import %view0\n%b = import %view1\n%c = fill %b 0:4\nsee %a\nsee %c")],
    ids=["tensor", "stream"],
)
def test_a_donation_without_effect_is_a_warning(cli, file, text):
    first = 0 if text is READS_ONE else 1
    done = cli("opt", file(text), "--donate", f"{first},{first + 1}")
    assert re.findall(r"warning: donating argument (\d) of @main has no effect", done.err) == [
        str(first)
    ]
    assert (
        cli("opt", file(text), "--donate", str(first)).out == cli("opt", file(text)).out != done.out
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--donate", "2"], ":1:1: --donate 2: @update has arguments 0 to 1"),
        (["--donate", "0,1"], "argument 1 of @update is f32, not a buffer"),
        (["--donate", "x"], "not a whole number"),
        (["--entry", "f"], "no function @f with a body; choose one with --entry: @update"),
        (["-p", "bufferise"], "unknown pass 'bufferise'"),
        (["--variant", "best"], "no variant 'best'"),
        (["--engine", "z3"], "no engine 'z3'"),
        (["--rules", "absent.dl"], "absent.dl"),
        (["--max-file-size", "100"], "larger than 100 bytes; raise --max-file-size"),
        (["--max-nesting", "0"], ":1:64: regions nest more than 0 deep; raise --max-nesting"),
        (["--max-bracket-nesting", "1"], "raise --max-bracket-nesting"),
        (["--dump", "1"], "no `IR Dump` banner"),
    ],
)
def test_bad_usage(flags, cause, cli, file):
    done = cli("opt", file(UPDATE), *flags)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


def test_missing_file_and_folder(cli, tmp_path):
    assert cli("opt", "absent.mlir") == (
        2,
        "",
        "absent.mlir: cannot read: No such file or directory\n",
    )
    assert cli("opt", tmp_path).err == f"{tmp_path}: cannot read: Is a directory\n"


def test_missing_engine(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = cli("opt", SELECT, "--engine", "souffle")
    assert done.status == 2 and "needs `souffle` on PATH" in done.err


def named(name):
    return f"func.func @{name}() {{\n  return\n}}\n"


SPLIT = "// -----\n".join([named("a"), "\nbad one\n", named("b"), "bad again\n"])


def test_split_file_reports_each_bad_case_and_goes_on(cli, file):
    path = file(SPLIT)
    done = cli("opt", path, "--split-input-file")
    assert done.status == 2
    assert [line.split(": ")[0] for line in done.err.splitlines()] == [
        f"{path}:6:1",
        f"{path}:12:1",
    ]
    assert [re.findall(r"@\w+", case) for case in done.out.split("// -----\n")] == [
        ["@a"],
        [],
        ["@b"],
        [],
    ]


def test_a_bad_case_leaves_the_output_file_alone(cli, file):
    path = file(SPLIT)
    assert cli("opt", path, "--split-input-file", "-o", path).status == 2
    assert path.read_text() == SPLIT


LOG = "warning: noise\n" + "".join(
    f"// -----// IR Dump After P{name} (p-{name}) //----- //\n{named(name)}\n" for name in "abc"
)


def test_a_log_of_dumps(cli, file):
    path = file(LOG)
    done = cli("opt", path)
    assert done.status == 2
    assert "3 IR dumps; choose one with --dump N" in done.err
    assert "2 is at line 7 (After Pb (p-b))" in done.err
    for flags, functions in [("--dump 2", "b"), ("--dump -1", "c"), ("--split-input-file", "abc")]:
        assert "".join(re.findall(r"@(\w+)", cli("opt", path, *flags.split()).out)) == functions
    assert "has dumps 1 to 3" in cli("opt", path, "--dump", "4").err
    assert f'"{path}":8:1' in lastuse.optimize(path, dump=2, print_locations=True)


def function_dump(path, pass_name):
    """What IREE prints before a pass that runs on each function."""
    pipeline = f"--pass-pipeline=builtin.module(util.func({pass_name}))"
    command = [
        TOOLS / "iree-opt",
        path,
        pipeline,
        "--mlir-print-ir-before-all",
        "--mlir-disable-threading",
    ]
    return subprocess.run(command, capture_output=True, check=True).stderr


def test_the_dump_of_one_function_lacks_its_executables(file):
    model = next(model for model in MODELS if model.name == "heat_stencil") / "stream.mlir"
    dump = function_dump(model, "iree-stream-materialize-copy-on-write")
    assert b"stream.executable" not in dump
    optimized, whole = lastuse.optimize(file(dump)), lastuse.optimize(model)
    for op in ("stream.async.dispatch", "stream.async.clone", "stream.async.transfer"):
        assert optimized.count(op) == whole.count(op)


def test_a_dumped_function_does_not_overwrite_what_a_missing_global_holds(cli, file):
    dump = function_dump(CASES / "stream" / "global_load_filled.mlir", "cse")
    outputs = lastuse.optimize(file(dump), split_input_file=True)
    assert "stream.async.clone" in outputs
    unmarked = file(dump.rpartition(b"//----- //")[2])
    assert "--mlir-print-ir-module-scope" in cli("opt", unmarked).err


def test_elided_weights_can_be_optimised_but_not_run(cli, file):
    text = "func.func @main() -> tensor<4xi32> {\n  %w = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>\n  return %w : tensor<4xi32>\n}"
    path = file(iree_opt(text, "--mlir-elide-elementsattrs-if-larger=2"))
    assert "__elided__" in cli("opt", path).out
    done = cli("run", path)
    assert done.status == 2 and "elided" in done.err and done.err.startswith(f"{path}:")


def test_a_malformed_op_that_nothing_could_verify_is_bad_input(cli, file):
    text = """"util.func"() <{function_type = () -> (), sym_name = "main", x = #arith.future<1>}> ({
      %r = "stream.async.fill"() : () -> !stream.resource<*>
      "util.return"() : () -> ()
    }) : () -> ()"""
    for command in ("opt", "run", "analyze"):
        done = cli(command, file(text))
        assert done.status == 2 and done.err.startswith(f"{file(text)}:2:"), done.err


NOISE = "model.mlir:3:8: warning: slow target\n  %0 = foo\n       ^\n"


def test_diagnostics_around_a_dump_are_skipped(file):
    dump = f"// -----// IR Dump After P (p) //----- //\n// a.mlir:1:1: note: kept\n{named('a')}\n"
    expected = lastuse.optimize(named("a").encode())
    assert lastuse.optimize(file(NOISE + dump)) == expected
    assert lastuse.optimize(file(f"{dump}<unknown>:0: error: failed\n")) == expected
    assert lastuse.optimize(file(dump + NOISE + dump), dump=1) == expected
    assert "@b" in lastuse.optimize(file(named("b") + dump))


def test_colour_codes_are_named(cli, file):
    assert "colour codes" in cli("opt", file(f"\x1b[1m{UPDATE}\x1b[0m")).err


def test_names_need_not_be_ascii(file):
    text = UPDATE.replace("@update", '@"größe 模型"')
    table = lastuse.analyze(file(text, "模型.mlir"), relation="last_user", entry="größe 模型")
    assert set(table.function) == {"größe 模型"}


def test_every_truncation_is_placed(cli, file):
    for end in range(1, len(UPDATE.rstrip()), 3):
        path = file(UPDATE[:end])
        done = cli("opt", path, "-p", "")
        assert done.status == 2 and re.match(rf"{re.escape(str(path))}:\d+:\d+: ", done.err), end


def test_a_bad_rule_file_is_placed(cli, file):
    rules = file(".decl mine(op: Op)\r\nmine(op) :- absent(op).", "mine.dl")
    done = cli("opt", SELECT, "--rules", rules)
    assert done.status == 2 and done.err.startswith(f"{rules}:2:") and "absent" in done.err
