"""Paths, skip markers and small helpers that the tests share."""

import json
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from lastuse.analysis.solver import Solver
from lastuse.datalog.engines import load_rules
from lastuse.frontend.reader import read_module
from lastuse.frontend.settings import Settings
from lastuse.frontend.writer import write_module
from lastuse.rewrite.pipeline import run_passes

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
MODELS = sorted(path for path in (ROOT / "examples" / "models").iterdir() if path.is_dir())
CORPUS = ROOT.parent / "shared" / "corpus"
TOOLS = Path(sys.executable).parent

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is missing")
needs_souffle = pytest.mark.skipif(not shutil.which("souffle"), reason="souffle is not on PATH")
needs_mlir = pytest.mark.skipif(
    not shutil.which("mlir-opt-22"), reason="mlir-opt-22 is not on PATH"
)
BOTH_ENGINES = ["clingo", pytest.param("souffle", marks=needs_souffle)]


#: Loading reads every rule file again, to notice edits.
rules_of = cache(load_rules)


def parse(source):
    """Read a Path, or MLIR text."""
    if isinstance(source, Path):
        return read_module(source.read_bytes(), str(source))
    return read_module(source.encode(), "test.mlir")


def printed(module):
    """The module in custom syntax. Fails if it does not verify."""
    return b"".join(write_module(module)).decode()


def solver(variant="default", engine="clingo", rules=None, **settings):
    return Solver(rules or rules_of(variant), engine, Settings(**settings))


def optimized(source, passes=None, **options):
    module = parse(source)
    run_passes(module, solver(**options), passes)
    return module


def count_ops(module, *names):
    return sum(op.name in names for op in module.root.walk())


def lit_cases(path):
    """The cases of a file that `// -----` separates."""
    return re.split(r"(?m)^// -----$", path.read_text())


def header(path, key):
    """The JSON after `// KEY:` in a case."""
    return json.loads(re.search(rf"^// {key}: (.*)", path.read_text(), re.MULTILINE)[1])


def iree_opt(text, *flags):
    done = subprocess.run([TOOLS / "iree-opt", *flags], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
