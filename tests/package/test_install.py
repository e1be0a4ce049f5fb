"""What a stranger installs holds all that the work tree does, and runs with nothing beside it."""

import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

import lastuse
from tests.compile.running import Instance, assert_expected, model_arrays
from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = tuple(PROJECT["tool"]["setuptools"]["package-dir"].values())
MODEL = ROOT / "examples" / "models" / "heat_stencil"
COMPILE_AND_CALL = """
import lastuse, numpy as np
results = lastuse.compile("tensor.mlir").load()(*np.load("inputs.npz").values())
for pair in zip(results, np.load("expected.npz").values(), strict=True):
    np.testing.assert_allclose(*pair, rtol=1e-4, atol=1e-4)
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """A copy of the sources, so that no earlier build can supply a file."""
    copy = tmp_path_factory.mktemp("sources")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(tree, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    script = "import sys, setuptools.build_meta as backend; backend.build_wheel(sys.argv[1])"
    run(sys.executable, "-c", script, folder, cwd=tree)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file(tree, wheel):
    sources = (path for folder in FOLDERS for path in (tree / folder).rglob("*") if path.is_file())
    relative = (path.relative_to(tree).as_posix() for path in sources)
    expected = {f"lastuse/{name.removeprefix('api/')}" for name in relative}
    with zipfile.ZipFile(wheel) as archive:
        held = set(archive.namelist())
    assert {name for name in held if ".dist-info/" not in name} == expected
    assert {"lastuse/py.typed", "lastuse/rules/lastuse.dl"} <= held
    assert f"lastuse-{lastuse.__version__}.dist-info/licenses/LICENSE" in held


@pytest.mark.package
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installation_runs_the_main_job_alone(route, wheel, tmp_path):
    tools, folder = tmp_path / "venv" / "bin", tmp_path / "my work"
    run(sys.executable, "-m", "venv", tools.parent)
    run(tools / "pip", "install", "--quiet", wheel if route == "wheel" else f"git+{ROOT.as_uri()}")
    shutil.copytree(MODEL, folder)
    alone = {"cwd": folder, "env": {"PATH": str(tools), "HOME": str(tmp_path)}}

    def command(line):
        return run(tools / "lastuse", *line.split(), **alone)

    home = run(tools / "python", "-c", "import lastuse; print(lastuse.__file__)", **alone)
    assert Path(home).is_relative_to(tools.parent)
    assert "souffle not found" in command("--version")
    command("opt stream.mlir -o optimised.mlir")
    before, after = (
        json.loads(command(f"run {line} --inputs inputs.npz --json"))
        for line in ("stream.mlir --reference", "optimised.mlir --as-is")
    )
    assert after["results"] == before["results"] and after["inputs_intact"]
    assert after["copies"] < before["copies"]
    assert command("check tensor.mlir --inputs inputs.npz").startswith("ok")
    assert "stream.async" in command("analyze stream.mlir --relation last_user")
    command("report stream.mlir -o report.html")
    assert "<html" in (folder / "report.html").read_text()

    assert "per call" in command("compile tensor.mlir -o model.vmfb")
    assert_expected(
        Instance((folder / "model.vmfb").read_bytes()).run(model_arrays(MODEL, "inputs")).results,
        MODEL,
    )
    run(tools / "python", "-c", COMPILE_AND_CALL, **alone)
    (folder / "model.onnx").touch()
    lacking = subprocess.run(
        [tools / "lastuse", "compile", "model.onnx", "-o", "a.vmfb"],
        capture_output=True,
        text=True,
        **alone,
    )
    assert lacking.returncode == 2 and "lastuse[onnx]" in lacking.stderr
