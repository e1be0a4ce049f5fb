import csv
import io
import json
import shlex
import subprocess

import pandas as pd
import pytest

import lastuse
from tests.api.conftest import SELECT, UPDATE
from tests.support import BOTH_ENGINES, needs_souffle

TWO = UPDATE + UPDATE.replace("@update", "@other").replace("%r", "%s")
OPERAND_COLUMNS = [
    *("function", "op", "index", "value", "op_name", "op_line", "value_op", "value_line"),
    *("op_id", "value_id", "python_file", "python_line"),
]
RULES = """\
/// `op` reads a constant. It is harmless.
.decl reads_constant(op: Op, op_line: number)
.output reads_constant
reads_constant(op, line) :-
    op_name(constant, "arith.constant"), result(constant, _, value),
    operand(op, _, value), op_line(op, line).
"""


@pytest.fixture(scope="module")
def analysis():
    return lastuse.analyze(TWO.encode())


def test_ids_become_names_and_lines(analysis):
    table = analysis["operand"]
    assert list(table.columns) == OPERAND_COLUMNS
    assert table.iloc[2, :8].tolist() == [
        "update",
        "tensor.insert",
        2,
        "%c0",
        "%r",
        3,
        "arith.constant",
        2,
    ]
    assert table.iloc[5, :8].tolist() == [
        "other",
        "tensor.insert",
        1,
        "%t",
        "%s",
        8,
        "func.func",
        6,
    ]
    assert analysis["block_parent"].iloc[1, :3].tolist() == ["update", "^bb0", "func.func"]


def test_tables_join_on_ids(analysis):
    joined = analysis["operand"].merge(analysis["result"], on="value_id")
    assert joined.value_x.tolist() == joined.value_y.tolist() == ["%c0", "%r", "%c0", "%s"]


def test_dtypes_do_not_depend_on_rows(analysis):
    full, empty = analysis["operand"], analysis.table("operand", line=999)
    assert empty.empty and empty.dtypes.equals(full.dtypes)
    assert {str(dtype) for dtype in full.dtypes} == {"string", "int64"}


@pytest.mark.parametrize(
    ("filters", "values"),
    [
        ({"function": "@other"}, "%x %t %c0 %s"),
        ({"value": "t"}, "%t %t"),
        ({"value": "%s"}, "%x %t %c0 %s"),
        ({"line": 2}, "%c0"),
        ({"function": "other", "line": 2}, ""),
    ],
)
def test_filters(filters, values, analysis, cli, file):
    assert " ".join(analysis.table("operand", **filters).value) == values
    flags = [part for name, value in filters.items() for part in (f"--{name}", value)]
    rows = json.loads(
        cli("analyze", file(TWO), "--relation", "operand", "--format", "json", *flags).out
    )
    assert " ".join(row["value"] for row in rows) == values


@pytest.mark.parametrize("line", [3, 999])
def test_every_format_holds_the_same_table(line, cli, file, tmp_path):
    expected = lastuse.analyze(file(TWO), relation="operand", line=line)
    for suffix in ("csv", "json", "parquet", "txt"):
        cli(
            "analyze",
            file(TWO),
            "--relation",
            "operand",
            "--line",
            line,
            "-o",
            tmp_path / f"t.{suffix}",
        )
    records = expected.to_dict("records")
    assert json.loads((tmp_path / "t.json").read_text()) == records
    assert pd.read_parquet(tmp_path / "t.parquet").astype(expected.dtypes).equals(expected)
    assert pd.read_csv(tmp_path / "t.csv", keep_default_na=False).to_dict("records") == records
    shown = [line.split() for line in (tmp_path / "t.txt").read_text().splitlines()]
    assert shown == [
        OPERAND_COLUMNS,
        *([str(cell) or "-" for cell in row.values()] for row in records),
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\\09=1", " =1"])
def test_no_name_is_a_formula(name, cli, file):
    text = UPDATE.replace("@update", f'@"{name}"')
    out = cli("analyze", file(text), "--relation", "result", "--format", "csv").out
    assert next(csv.DictReader(io.StringIO(out)))["function"] == "'" + name.replace("\\09", "\t")


def test_no_name_steers_the_terminal(cli, file):
    out = cli(
        "analyze", file(UPDATE.replace("@update", '@"\\1B[2J\\0Aé"')), "--relation", "result"
    ).out
    assert out.splitlines()[1].startswith("\\x1b[2J\\né ")


@pytest.mark.thorough
def test_the_list_counts_public_and_own_relations(cli, file):
    rules = file(RULES, "mine.dl")
    rows = json.loads(cli("analyze", SELECT, "--rules", rules, "--format", "json").out)
    analysis = lastuse.analyze(SELECT, rules=rules)
    assert {row["relation"]: row["rows"] for row in rows} == {
        name: len(analysis[name]) for name in analysis
    }
    assert {"last_user", "reads_constant"} <= set(analysis) and "operand" not in analysis
    assert "<td>`op` reads a constant</td>" in analysis._repr_html_()
    assert "reads_constant" in repr(analysis)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_own_relations_are_tables(engine, file):
    table = lastuse.analyze(
        TWO.encode(), relation="reads_constant", rules=[file(RULES, "r.dl")], engine=engine
    )
    assert table.op_line.tolist() == table.op_line_.tolist() == [3, 8]


def test_a_bad_rule_file_names_its_line(cli, file):
    rules = file(RULES.replace("result(", "reslt("), "mine.dl")
    done = cli("analyze", SELECT, "--rules", rules)
    assert done.status == 2 and done.err.startswith(f"{rules}:4:")


def test_mistyped_relation(cli):
    done = cli("analyze", SELECT, "--relation", "last_users")
    assert done.status == 2 and "did you mean `last_user`?" in done.err


def test_describe_needs_no_file(cli, analysis):
    out = cli("analyze", "--describe", "--relation", "operand").out
    assert "`op` uses `value` as operand `index`" in out and "the line that defines `value`" in out
    assert analysis.describe("operand").column.tolist() == ["", *OPERAND_COLUMNS]
    assert cli("analyze").status == 2


def test_cases_of_a_split_file_have_their_own_lines_and_ids():
    table = lastuse.analyze(
        f"{UPDATE}// -----\n{UPDATE}".encode(), relation="result", split_input_file=True
    )
    assert table.op_line.tolist() == [2, 3, 8, 9]
    assert table.op_id.is_unique and table.value_id.is_unique


@needs_souffle
def test_derivation_has_names_and_lines(cli, file):
    rules = file(RULES, "mine.dl")
    flags = ["--rules", rules, "--relation", "reads_constant", "--function", "other", "--derive"]
    assert cli("analyze", file(TWO), *flags, 0).out.splitlines()[:3] == [
        f"reads_constant(%s = tensor.insert at line 8, 8)  [{rules}:4]",
        '|- op_name(%c0 = arith.constant at line 7, "arith.constant")  [fact]',
        "|- result(%c0 = arith.constant at line 7, 0, %c0 at line 7)  [fact]",
    ]
    assert "has rows 0 to 0" in cli("analyze", file(TWO), *flags, 1).err


@needs_souffle
@pytest.mark.thorough
def test_plain_souffle_derives_the_same_rows_from_the_facts(cli, tmp_path):
    command = shlex.split(
        cli("facts", SELECT, "-o", tmp_path / "new" / "my facts").out.splitlines()[1]
    )
    command[command.index("-")] = str(tmp_path)
    subprocess.run(command, check=True, capture_output=True)
    analysis = lastuse.analyze(SELECT, engine="clingo")
    counts = {name: len((tmp_path / f"{name}.csv").read_text().splitlines()) for name in analysis}
    assert counts == {name: len(analysis[name]) for name in analysis} and counts["last_user"]


def test_facts_are_written_whole_and_spare_other_files(cli, file, tmp_path):
    folder = tmp_path / "facts"
    assert (
        cli("facts", file(f"{UPDATE}// -----\nbad"), "--split-input-file", "-o", folder).status == 2
    )
    assert not folder.exists()
    folder.mkdir()
    (folder / "mine.txt").write_text("mine")
    assert lastuse.write_facts(file(UPDATE), output=folder).name == "lastuse.dl"
    assert (folder / "mine.txt").read_text() == "mine"
    assert "tensor.insert" in (folder / "op_name.facts").read_text()
    assert not list(tmp_path.rglob(".lastuse*"))
    assert cli("facts", file(UPDATE), "-o", folder / "mine.txt").status == 2


def test_a_row_has_the_innermost_line_of_the_users_python():
    text = b"""func.func @main(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
      %r = tensor.insert %x into %t[%i] : tensor<4xf32> loc(#both)
      return %r : tensor<4xf32>
    }
    #library = loc("/env/site-packages/jax/ops.py":90:4)
    #own = loc(callsite("layers.py":7:2 at "train.py":30:0))
    #both = loc(callsite(#library at #own))"""
    table = lastuse.analyze(text)["last_user"]
    places = {(row.value, row.python_file, row.python_line) for row in table.itertuples()}
    assert {place for place in places if place[0] == "%r"} == {("%r", "layers.py", 7)}
    assert ("%t", "", 0) in places
