"""The names that users rely on, and the help that leads to them."""

import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest

import lastuse
from lastuse.cli import COMMANDS, main
from lastuse.cli.parser import parse_arguments
from tests.package.surface import surface
from tests.support import ROOT


def printed_by(capsys, *arguments):
    with pytest.raises(SystemExit, match="0"):
        main(arguments)
    return capsys.readouterr().out


def test_the_surface_is_as_pinned():
    pinned = Path(__file__).with_name("surface.txt").read_text()
    assert surface() == pinned, "if this change is meant to be kept for ever, run `make surface`"


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=" ".join)
def test_each_help_has_examples_that_parse(command, capsys):
    shown = printed_by(capsys, *command, "--help").partition("\nexample:\n")[2]
    examples = [shlex.split(line) for line in re.findall(r"(?m)^  lastuse (.*)", shown)]
    assert any(example[: len(command)] == command for example in examples)
    for example in examples:
        assert parse_arguments(example, COMMANDS)[1]


def test_version_names_the_engines(capsys, monkeypatch):
    shown = printed_by(capsys, "--version")
    assert re.match(rf"lastuse {lastuse.__version__}\nclingo \d", shown)
    assert bool(re.search(r"souffle .*\(\d\d-bit\)", shown)) == bool(shutil.which("souffle"))
    monkeypatch.setenv("PATH", "")
    assert "souffle not found" in printed_by(capsys, "--version")


def test_the_manual_lists_each_command_and_function():
    page = (ROOT / "docs" / "commands.md").read_text()
    functions = [name for name in lastuse.__all__ if inspect.isfunction(getattr(lastuse, name))]
    wanted = [*(f"`lastuse {name}" for name in COMMANDS), *(f"`{name}(" for name in functions)]
    assert [each for each in wanted if each not in page] == []
