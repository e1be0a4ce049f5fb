"""The whole corpus in one command."""

from pathlib import Path

import pytest

import lastuse
from tests.support import CASES, CORPUS, needs_corpus, needs_mlir


@needs_corpus
@needs_mlir
@pytest.mark.thorough
def test_only_the_cases_that_are_invalid_on_purpose_fail(cli):
    flags = ["--split-input-file", "--syntax-tool=mlir-opt-22", "--jobs=1", "-o", "out"]
    status, out, _ = cli("batch", CORPUS, CASES, *flags)
    units = lastuse.open_results("out").units
    assert set(units["file"]) == {str(p) for each in (CORPUS, CASES) for p in each.rglob("*.mlir")}
    failed = units[units["status"] != "ok"]
    assert status == 1 and list(failed["status"]) == ["invalid"] * 3
    for file, line in zip(failed["file"], failed["line"], strict=True):
        case = "\n".join(Path(file).read_text().splitlines()[line:]).partition("// -----")[0]
        assert "expected-error" in case
    assert "Copies kept, by cause" in out
