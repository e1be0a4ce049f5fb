"""What `lastuse batch` takes, writes and prints."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import lastuse
from tests.batch.conftest import PROGRAM, statuses, write_corpus
from tests.support import CASES, TOOLS

pytestmark = pytest.mark.usefixtures("without_cluster")
GOOD = PROGRAM.format(size=8)


def batch(paths, **options):
    return lastuse.analyze_corpus(paths, "out", engine="clingo", **options)


def test_each_dataset_holds_what_analyze_gives():
    files = [CASES / "stream" / "select_then_fill.mlir", CASES / "loops" / "arguments_alias.mlir"]
    results = batch(files)
    for file in files:
        alone = lastuse.analyze(file, engine="clingo")
        alone.summary()
        assert results.relations == alone.relations
        for name in alone:
            stored, expected = pd.read_parquet(f"out/relations/{name}"), alone[name]
            own = stored[stored["unit"] == str(file)][list(expected)]
            assert own.to_dict("records") == expected.to_dict("records")
    assert len(results["kept_copy"]) and len(results["hoist_obstacle"])


def test_the_command_sums_up_and_names_each_failure(cli):
    write_corpus(3)
    Path("corpus/cut.mlir").write_text(GOOD[:150])
    Path("corpus/link.mlir").symlink_to("nowhere")
    status, out, err = cli("batch", "corpus", "-o", "out", "--engine=clingo")
    assert status == 1
    assert [line.split(":")[:2] for line in err.splitlines()] == [
        ["corpus/cut.mlir", "4"],
        ["corpus/link.mlir", " cannot read"],
    ]
    lines = [line.split() for line in out.splitlines()]
    assert out.startswith("5 units: 3 ok, 1 error, 1 invalid\n")
    assert ["borrowed_argument", "3", "48", "0"] in lines and ["my.op", "3", "3"] in lines
    assert [line[-1] for line in lines if line[:1] and line[0].startswith("corpus/")] == [
        "24",
        "16",
        "8",
    ]

    units = pd.read_parquet("out/units").set_index("unit")
    good, bad = units.loc["corpus/0.mlir"], units.loc["corpus/cut.mlir"]
    assert (good.ops, good.unmodelled_ops, good.unmodelled_names) == (8, 1, "my.op")
    assert 0 < good.solve_seconds < good.seconds and pd.isna(bad.ops)
    manifest = json.loads(Path("out/manifest.json").read_text())
    assert (manifest["format_version"], manifest["lastuse_version"]) == (1, lastuse.__version__)
    assert manifest["engine_version"] and manifest["rules"]["default"]


def test_folders_patterns_and_files_name_each_file_once():
    for name in ("a/x.mlir", "a/deep/y.mlir", "a/notes.txt", "b c/z[1].txt", "d/e/w.ir"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(GOOD)
    units = batch(["a", "./a/x.mlir", "b c/z[1].txt", "**/*.ir"], relations="in_place").units
    assert list(units["unit"]) == ["a/deep/y.mlir", "a/x.mlir", "b c/z[1].txt", "d/e/w.ir"]


def test_each_case_of_a_lit_file_is_a_unit_with_the_lines_of_the_file():
    Path("lit.mlir").write_text("// -----\n".join([GOOD, "prose\n", GOOD]))
    results = batch("lit.mlir", split_input_file=True)
    assert list(results.units["status"]) == ["ok", "invalid", "ok"]
    assert results.failures["error"][0].startswith("lit.mlir:10:")
    copies = results["kept_copy"]
    assert (list(copies["unit"]), list(copies["op_line"])) == (
        ["lit.mlir:1", "lit.mlir:12"],
        [5, 16],
    )


def test_each_dump_of_a_log_is_a_unit():
    command = [TOOLS / "iree-opt", "--cse", "--symbol-dce", "--mlir-print-ir-after-all"]
    with Path("passes.log").open("w") as log:
        source = CASES / "stream" / "select_then_fill.mlir"
        subprocess.run([*command, source, "-o", "last.mlir"], stderr=log, check=True)
    units = batch("passes.log", relations="last_user").units
    assert list(units["status"]) == ["ok", "ok"]
    assert "CSE" in units["title"][0]
    assert "SymbolDCE" in units["title"][1]


def test_a_rule_that_fails_on_one_unit_spares_those_solved_with_it():
    write_corpus(1)
    Path("corpus/empty.mlir").write_text("")
    Path("mine.dl").write_text(
        ".decl big(n: number)\n.output big\nbig(n * 2000000000) :- n = 2, kept_copy(_, _, _, _).\n"
    )
    results = batch("corpus", rules="mine.dl", relations="big")
    assert statuses(results) == {"0": "error", "empty": "ok"}
    assert "mine.dl:3" in results.failures["error"][0]


def test_results_are_read_lazily_as_pandas_or_dask_frames():
    batch(write_corpus(3))
    shutil.rmtree("out/relations/last_user")
    results = lastuse.open_results("out")
    frame = results.dask("kept_copy", ["unit", "bytes"])
    assert frame["bytes"].sum().compute() == results["kept_copy"]["bytes"].sum() == 48
    assert results.row_count("last_user") > 0
    assert len(results.dask("hoistable").compute()) == 0 and "loop" in results["hoistable"]
    with pytest.raises(lastuse.LastuseError, match="did you mean `kept_copy`"):
        results["kept_copies"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent: no such file"),
        (["*.nothing"], "nothing matches"),
        (["-"], "made of files"),
        (["corpus", "--jobs=0"], "--jobs 0"),
        (["corpus", "--timeout=nan"], "--timeout nan"),
        (["corpus", "--relation=kept"], "no relation `kept`"),
        (["corpus", "--rules=corpus/0.mlir"], "corpus/0.mlir:1:"),
        (["corpus", "--syntax-tool=./absent-opt"], "no such program"),
    ],
)
def test_bad_usage_makes_no_folder(cli, arguments, message):
    write_corpus(1)
    status, _, err = cli("batch", *arguments, "-o", "out")
    assert status == 2 and message in err and not Path("out").exists()
