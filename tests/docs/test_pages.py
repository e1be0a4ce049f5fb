"""Runs the code blocks of the manual. The words after a block's opening fence say how.

sh            runs, and must succeed
console       each `$ command` runs, and must print what follows it, where `...` is any text
python        runs, in the same namespace as the page's other Python blocks
file=NAME     is written to that file
needs=PROGRAM is left out where that program is missing, which shows as a skip
not-run       is left out
"""

import doctest
import os
import re
import shutil
import subprocess
import textwrap

import pytest

from tests.support import ROOT, TOOLS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: The pages that need an extra, each with a module of it.
FRAMEWORKS = {"jax": "jax", "onnx": "onnx", "pytorch": "iree.turbine", "tutorial": "iree.turbine"}
SLOW = ("corpora", "explain", "ops", "report", "rules", "souffle", "tutorial_ir", "walkthrough")
BLOCK = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)
EXCHANGE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def shell(script):
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def run_block(language, code, namespace, place):
    if language == "python":
        exec(compile(code, place, "exec"), namespace)
    elif language == "sh":
        done = shell(code)
        assert done.returncode == 0, f"{place}:\n{done.stdout}"
    elif language == "console":
        for command, shown in EXCHANGE.findall(code):
            printed = shell(command).stdout
            matches = doctest.OutputChecker().check_output(shown, printed, LOOSELY)
            assert matches, f"{place}: `{command}` prints\n{printed}"


def run_page(page, folder):
    """Run the blocks of `page` in `folder`, and return the programs that some of them lacked."""
    text, namespace, missing = page.read_text(), {"__name__": "__main__"}, set()
    for block in BLOCK.finditer(text):
        language, *words = block[2].split() or [""]
        options = dict(word.partition("=")[::2] for word in words)
        code, line = textwrap.dedent(block[3]), text.count("\n", 0, block.start()) + 1
        if "needs" in options and not shutil.which(options["needs"]):
            missing.add(options["needs"])
        elif "file" in options:
            (folder / options["file"]).write_text(code)
        elif "not-run" not in options:
            run_block(language, code, namespace, f"{page.name}:{line}")
    return missing


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("examples", "tests", "rules"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(TOOLS), prepend=os.pathsep)
    return tmp_path


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(p, marks=[pytest.mark.thorough] * (p.stem in SLOW))
        for p in PAGES
        if p.stem not in FRAMEWORKS
    ],
    ids=lambda p: p.stem,
)
def test_page(page, folder):
    if missing := run_page(page, folder):
        pytest.skip(f"some blocks need {', '.join(sorted(missing))}")


@pytest.mark.pretrained
@pytest.mark.parametrize("name", FRAMEWORKS)
def test_page_of_a_framework(name, folder):
    pytest.importorskip(FRAMEWORKS[name])
    assert not run_page(ROOT / "docs" / f"{name}.md", folder)


@pytest.mark.parametrize(
    "block", ["sh\nfalse\ntrue", "console\n$ echo one two\none ... three", "python\nassert False"]
)
def test_a_wrong_block_fails(block, folder):
    (page := folder / "page.md").write_text(f"```{block}\n```\n")
    with pytest.raises(AssertionError):
        run_page(page, folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
