import re
import runpy

from tests.support import ROOT


def test_the_demo_shows_fewer_copies_and_bytes(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["demo.py"])
    assert runpy.run_path(ROOT / "examples" / "demo.py")["main"]() == 0
    printed = capsys.readouterr().out.replace(",", "")
    for counter in ("copies", "copied bytes"):
        before, after = re.search(rf"(?m)^{counter} +(\d+) +(\d+)$", printed).groups()
        assert int(after) < int(before)
