import re
import runpy

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(
    "arguments", [pytest.param([], marks=pytest.mark.thorough), ["mlp_adam"]], ids=str
)
def test_the_demo_shows_less_memory_and_fewer_bytes_copied(capsys, monkeypatch, arguments):
    monkeypatch.setattr("sys.argv", ["demo.py", *arguments])
    assert runpy.run_path(ROOT / "examples" / "demo.py")["main"]() == 0
    printed = capsys.readouterr().out.replace(",", "")
    assert re.search(r"(?m)^one call +lastuse +iree-compile\nrun time ms +[\d.]+ +[\d.]+$", printed)
    for row in ("peak memory", "copied"):
        ours, theirs = re.search(rf"(?m)^{row} MiB +([\d.]+) +([\d.]+)$", printed).groups()
        assert float(ours) < float(theirs)


@pytest.mark.pretrained
def test_the_demos_model_is_what_jax_exports():
    pytest.importorskip("jax")
    jitted, arguments = runpy.run_path(ROOT / "examples" / "large" / "models.py")["build"](
        "kv_decoder"
    )
    assert (
        jitted.lower(*arguments).as_text() == (ROOT / "examples/large/kv_decoder.mlir").read_text()
    )
