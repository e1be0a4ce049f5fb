"""What the page of a file of IR holds."""

import re

import pytest

import lastuse
from lastuse.explanations.report import findings
from tests.api.conftest import UPDATE
from tests.explain.test_command import THREE_COPIES
from tests.report.browser import embedded, records
from tests.support import CASES, ROOT

PROGRAMS = [
    *sorted((ROOT / "examples" / "models").glob("*/tensor.mlir")),
    *sorted((ROOT / "examples" / "models").glob("*/stream.mlir")),
    *sorted(CASES.glob("*/*.mlir")),
]


@pytest.mark.sampled(100)
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_page_agrees_with_explain_and_with_itself(path):
    page = lastuse.report(path)
    listed = [(it["line"][1], it["size"][1], it["cause"]) for it in records(page, "kept_copy")]
    assert listed == [(it.line, it.bytes, it.cause) for it in lastuse.explain(path).copies]
    for buffer in records(page, "buffers"):
        assert buffer["last use"][1] is None or buffer["made"][1] <= buffer["last use"][1]
    memory = embedded(page)["memory"]
    for number, function in enumerate(memory["functions"]):
        own = [it[3:] for it in memory["buffers"] if it[0] == number]
        live = [size or 0 for size, first, last in own if first <= function["peak"] <= last]
        assert sum(live) == max(step[-1] for step in function["steps"])
    assert set(re.findall(r"line=(L\d+)", page)) <= set(re.findall(r'id="(L\d+)"', page))


def test_lifetimes_of_a_tensor_program():
    program = b"""func.func @main(%t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, f32) {
      %big = tensor.splat %x : tensor<64xf32>
      %bigger = tensor.insert %x into %big[%i] : tensor<64xf32>
      %u = tensor.insert %x into %t[%i] : tensor<4xf32>
      %c0 = arith.constant 0 : index
      %y = scf.for %j = %c0 to %i step %i iter_args(%z = %x) -> f32 {
        %e = tensor.extract %bigger[%j] : tensor<64xf32>
        scf.yield %e : f32
      }
      return %u, %y : tensor<4xf32>, f32
    }"""
    page = lastuse.report(program, passes="bufferize")
    spans = {
        it["buffer"]: (it["size"][1], it["made"][1], it["last use"][1], it["kept because"])
        for it in records(page, "buffers")
    }
    assert spans == {
        "%t": (16, 1, 4, "the caller holds it"),
        "%big": (256, 2, 8, "each iteration of the loop on line 6 needs it, on line 7"),
        "copy of %t": (16, 4, 10, "it is returned on line 10"),
    }
    assert "peak memory: 288 bytes" in page


@pytest.mark.parametrize("is_hexadecimal", [True, False])
def test_weights_stay_out_of_the_page(is_hexadecimal):
    count = 1 << (20 if is_hexadecimal else 10)
    data = (
        f'"0x{"0123ABCD" * (count - 1)}00000000"' if is_hexadecimal else [0.0, 1.25] * (count // 2)
    )
    weights = f"%t = arith.constant dense<{data}> : tensor<{count}xf32>"
    program = UPDATE.replace("%t: tensor<4xf32>, ", "").replace("  %c0 =", f"  {weights}\n  %c0 =")
    page = lastuse.report(program.replace("<4x", f"<{count}x").encode())
    assert len(page) < len(lastuse.report(UPDATE.encode())) + 3000
    assert records(page, "kept_copy")[0]["size"][1] == 4 * count
    assert not re.search(r"(0123ABCD|0\.0, 1\.25, ){10}", page)


def test_a_table_says_how_many_rows_it_leaves_out(monkeypatch):
    monkeypatch.setattr(findings, "MOST_ROWS", 2)
    page = lastuse.report(THREE_COPIES.encode())
    assert len(records(page, "kept_copy")) == 2
    assert "leaves out 1 more" in page and "3 copies left" in page


def test_advice_that_all_copies_share_is_in_the_page_once():
    numbers = range(60)
    arguments = "".join(f"%t{n}: tensor<4xf32>, " for n in numbers)
    writes = "".join(f"%u{n} = tensor.insert %x into %t{n}[%i] : tensor<4xf32>\n" for n in numbers)
    results, types = ", ".join(f"%u{n}" for n in numbers), ", ".join(["tensor<4xf32>"] * 60)
    program = f"func.func @main({arguments}%x: f32, %i: index) -> ({types}) {{\n{writes}return {results} : {types}\n}}"
    page = lastuse.report(program.encode())
    assert len(records(page, "kept_copy")) == 60
    assert page.count(",".join(map(str, numbers))) == 1


def test_the_cases_of_a_split_file_share_a_page():
    text = f"{UPDATE}// -----\n{UPDATE.replace('<4x', '<8x')}"
    page = lastuse.report(text.encode(), split_input_file=True)
    assert [(it["line"][1], it["size"][1]) for it in records(page, "kept_copy")] == [
        (9, 32),
        (3, 16),
    ]


def test_the_page_never_replaces_the_program(cli, file):
    path = file(UPDATE)
    assert cli("report", path, "-o", path).status == 2 and path.read_text() == UPDATE


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--iree-opt-level=O2"], "apply only to a model"),
        (["--inputs", "a.npz"], "only to a model"),
        (["--compiled", "-p", "hoist"], "do not apply"),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused(flags, message, cli, file, tmp_path):
    done = cli("report", file(UPDATE), "-o", tmp_path / "a.html", *flags)
    assert done.status == 2 and message in done.err and not (tmp_path / "a.html").exists()
