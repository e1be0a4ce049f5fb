"""`python -m benchmarks` at a small size. Only counts are checked, never times."""

import re

import pytest

from benchmarks import headlines, one_shot
from benchmarks.__main__ import main, plot, table
from tests.support import MODELS

HEAT = [model for model in MODELS if model.name == "heat_stencil"]


@pytest.mark.thorough
def test_one_command_gives_the_table_the_versions_and_the_plot(tmp_path, capsys):
    main(["-o", str(tmp_path), "--models", "heat_stencil", "--ops", "30"])
    page = (tmp_path / "figures.md").read_text()
    assert page.startswith(capsys.readouterr().out)
    assert "| copies once compiled | 3 | 5, IREE | 0.60 |" in page
    assert "| seconds to elide, on clingo |" in page
    assert re.search(r"^- IREE: \d", page, re.MULTILINE)
    assert "allocations once bufferized" in (tmp_path / "figures.svg").read_text()


def test_a_missing_peer_is_named_and_our_figure_stays(monkeypatch):
    monkeypatch.setattr(one_shot, "MLIR_OPT", "no-such-mlir-opt")
    figures = headlines.bufferized(HEAT)
    assert figures[0].lastuse > 0
    assert table(figures).count("One-Shot is not installed") == 2
    assert [len(axes.patches) for axes in plot(figures).axes] == [1, 1]
    assert headlines.conditions()["MLIR"] == "not installed"
