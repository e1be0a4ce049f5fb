"""Resuming, and result folders that are foreign, damaged, old or new."""

import errno
import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

import lastuse
from lastuse.batch import folder
from tests.batch.conftest import PROGRAM, tables, write_corpus

pytestmark = pytest.mark.usefixtures("without_cluster")

#: Written by release 0.1.0. Never write these again: add a folder for each new format.
STORED = Path(__file__).parent / "format_1"
COMMAND = ["batch", "corpus", "-o", "out", "--engine=clingo", "--relation=kept_copy"]


def batch(output="out", **options):
    return lastuse.analyze_corpus(
        "corpus", output, **{"engine": "clingo", "relations": "kept_copy"} | options
    )


def content(path):
    return {file: file.read_bytes() for file in Path(path).rglob("*") if file.is_file()}


def test_only_changed_and_new_files_are_analysed_again(without_cluster):
    write_corpus(4)
    batch()
    assert batch().reused == 4 and len(without_cluster) == 4
    Path("corpus/1.mlir").write_text(PROGRAM.format(size=800))
    Path("corpus/2.mlir").rename("corpus/new.mlir")
    assert batch().reused == 2 and without_cluster[4:] == ["corpus/1.mlir", "corpus/new.mlir"]
    batch("fresh")
    assert tables("out") == tables("fresh")


@pytest.mark.thorough
def test_changed_rules_and_options_are_analysed_again():
    write_corpus(2)
    for number in (1, 2):
        Path("mine.dl").write_text(f".decl mine(n: number)\nmine({number}).\n")
        results = batch(rules="mine.dl", relations="mine")
        assert (results.reused, list(results["mine"]["n"])) == (0, [number, number])
    assert len(batch()["kept_copy"]) == 2 and not Path("out/relations/mine").exists()
    assert len(batch(donate=[0])["kept_copy"]) == 0


@pytest.mark.thorough
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()], ids=repr)
@pytest.mark.sampled(2)
def test_a_run_may_stop_at_any_write_and_resume(fault, monkeypatch):
    """The run removes a unit, adds three in two segments, and merges them."""
    monkeypatch.setattr(folder, "COMMIT_SECONDS", 0)
    write_corpus(1, old="")
    batch("start")
    Path("corpus/old.mlir").unlink()
    write_corpus(4)
    batch("whole")
    expected, writes = tables("whole"), itertools.count()

    def failing(function, at):
        def call(path, *arguments):
            if "out" in path.parts and next(writes) == at:
                raise fault
            return function(path, *arguments)

        return call

    for at in itertools.count(isinstance(fault, OSError), 2):
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("start", "out")
        writes = itertools.count()
        with monkeypatch.context() as patch:
            for name in ("replace", "unlink"):
                patch.setattr(Path, name, failing(getattr(Path, name), at))
            try:
                batch()
                break
            except (lastuse.LastuseError, KeyboardInterrupt):
                pass
        saved = lastuse.open_results("out")
        assert list(saved["kept_copy"]["unit"]) == list(saved.units["unit"])
        assert batch().is_complete and tables("out") == expected
    assert at > 25


def test_a_full_disk_is_named_and_the_same_command_resumes(cli, monkeypatch):
    write_corpus(4)
    monkeypatch.setattr(folder, "COMMIT_SECONDS", 0)

    def fsync(descriptor):
        if Path("out/units/part-000001.parquet").exists():
            raise OSError(errno.ENOSPC, "")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        status, _, err = cli(*COMMAND)
    assert status == 2 and err.startswith("out: cannot write: No space left on device;")
    status, out, _ = cli(*COMMAND)
    assert status == 0 and "had 2 of the units already" in out
    batch("whole")
    assert tables("out") == tables("whole")


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "units/part-000001.parquet"])
def test_a_foreign_folder_is_left_alone(name, cli):
    write_corpus(1)
    (path := Path("out", name)).parent.mkdir(parents=True)
    path.write_text('{"name": "mine"}')
    status, _, err = cli(*COMMAND)
    assert status == 2 and err.startswith("out: ")
    assert content("out") == {path: b'{"name": "mine"}'}


def test_batch_leaves_a_comparison_alone(cli):
    write_corpus(1)
    before = content(shutil.copytree(STORED / "compare", "out"))
    status, _, err = cli(*COMMAND)
    assert status == 2 and "`lastuse compare`" in err and content("out") == before


def test_a_newer_format_is_refused_by_name(cli):
    write_corpus(1)
    Path("out").mkdir()
    newer = {"format": "lastuse-results", "format_version": 2, "lastuse_version": "9.1"}
    Path("out/manifest.json").write_text(json.dumps(newer))
    status, _, err = cli(*COMMAND)
    assert status == 2 and err.startswith(
        "out/manifest.json: this folder has format 2, written by lastuse 9.1"
    )
    assert os.listdir("out") == ["manifest.json"]  # noqa: PTH208
    with pytest.raises(lastuse.LastuseError, match="format 2"):
        lastuse.open_results("out")


def cut(path):
    path.write_bytes(path.read_bytes()[:100])


def change_a_cell(path):
    path.write_bytes(path.read_bytes().replace(b"%given", b"%taken", 1))


@pytest.mark.parametrize(
    ("file", "damage", "named"),
    [
        ("manifest.json", cut, None),
        ("units/part-000001.parquet", cut, None),
        ("units/part-000001.parquet", Path.unlink, "units"),
        ("relations/kept_copy/part-000001.parquet", cut, None),
        ("relations/kept_copy/part-000001.parquet", Path.unlink, None),
        ("relations/kept_copy/part-000001.parquet", change_a_cell, None),
    ],
)
def test_damage_is_named_with_its_file(file, damage, named, cli):
    write_corpus(2)
    batch()
    damage(Path("out", file))
    message = f"out/{named or file}: the result folder is damaged: "
    status, _, err = cli(*COMMAND)
    assert status == 2 and err.startswith(message) and err.count("\n") == 1
    with pytest.raises(lastuse.LastuseError, match=message):
        lastuse.open_results("out")["kept_copy"]


def test_folders_of_format_1_open():
    results = lastuse.open_results(STORED / "batch")
    assert results["kept_copy"][["unit", "value", "cause", "bytes"]].to_numpy().tolist() == [
        ["corpus/0.mlir", "%given", "borrowed_argument", 8],
        ["corpus/1.mlir", "%given", "borrowed_argument", 16],
    ]
    assert str(results.summary()).startswith("3 units: 2 ok, 1 invalid\n")
    comparison = lastuse.open_results(STORED / "compare")
    assert comparison.totals[["copies", "wrong"]].to_numpy().tolist() == [[1, 0], [0, 1]]
    assert list(comparison.differences("kept_copy")["only_in"]) == ["default"]
    assert "original is WRONG on 1 unit" in str(comparison)


def test_a_folder_of_format_1_is_brought_up_to_date():
    write_corpus(3)
    shutil.copytree(STORED / "batch", "out")
    batch()
    batch("fresh")
    assert tables("out") == tables("fresh")
