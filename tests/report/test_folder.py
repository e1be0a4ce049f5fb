"""The page of a result folder."""

import pytest

import lastuse
from lastuse.explanations.report import folder
from tests.api.conftest import SELECT, UPDATE
from tests.report.browser import HOSTILE, records
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("without_cluster")


@pytest.fixture
def results(file, tmp_path):
    """Thirty copies of 4 to 120 bytes, one of dynamic size, and a file that does not parse."""
    sized = (UPDATE.replace("@update", f"@f{n}").replace("<4x", f"<{n}x") for n in range(1, 31))
    file("".join(sized), "thirty.mlir")
    file(UPDATE.replace("@update", f'@"{HOSTILE}"').replace("<4x", "<?x"), "dynamic.mlir")
    corpus = file("nonsense", "bad.mlir").parent
    lastuse.analyze_corpus(corpus, tmp_path / "out", relations="kept_copy", engine="clingo")
    return tmp_path / "out"


@pytest.mark.thorough
def test_a_corpus_says_what_it_counts_and_lists_it_all(results, show):
    reader = show(results)
    assert "31 copies before the passes" in reader.text("header")
    assert "before any pass has run" in reader.text(".note")
    assert "--engine clingo" in reader.text("#options")
    assert reader.text("#copies output") == "31 rows"
    assert reader.column("copies", "size")[:2] == ["dynamic size", "120 bytes"]
    assert reader.column("copies", "function")[0] == HOSTILE
    reader.sort("copies", "size")
    reader.sort("copies", "size")
    assert reader.column("copies", "size")[0] == "4 bytes"
    assert reader.column("units", "copies") == ["30", "1"]
    assert reader.hover(0, 1, 0.5) == "borrowed_argument: 31"
    reader.choose("failures", "invalid")
    assert "nonsense" in reader.text("#failures .card")
    assert reader.page.locator("img").count() == 0


def test_a_corpus_says_how_many_rows_it_leaves_out(results, monkeypatch):
    monkeypatch.setattr(folder, "MOST_ROWS", 10)
    page = lastuse.report(results)
    assert [it["size"][1] for it in records(page, "copies")] == [None, *range(120, 84, -4)]
    assert "leaves out 21 more" in page and "31 copies before the passes" in page


@pytest.mark.thorough
def test_a_comparison_agrees_with_the_page_of_each_program(show, tmp_path):
    paths = [SELECT, ROOT / "examples" / "models" / "heat_stencil" / "tensor.mlir"]
    lastuse.compare(paths, "default,original", check=True, output=tmp_path / "out")
    rows = records(lastuse.report(tmp_path / "out"), "units")
    for path in paths:
        [row] = (it for it in rows if (it["unit"], it["variant"]) == (str(path), "default"))
        own = lastuse.report(path)
        sizes = [it["size"][1] for it in records(own, "kept_copy")]
        assert (row["copies"][1], row["bytes"][1]) == (len(sizes), sum(sizes))
        assert row["hoists"][1] == len(records(own, "hoisted"))
    reader = show(tmp_path / "out")
    assert set(reader.column("faults", "variant")) == {"original"}
    assert reader.column("variants", "variant") == ["default", "WRONG: original"]


@pytest.mark.parametrize(("kind", "table"), [("batch", "copies"), ("compare", "differences-0")])
def test_a_folder_of_the_first_format_has_a_page(kind, table):
    assert records(lastuse.report(ROOT / "tests" / "batch" / "format_1" / kind), table)


def test_a_corpus_without_a_copy(file, tmp_path):
    lastuse.analyze_corpus(file(UPDATE), tmp_path / "out", donate=[0], relations="kept_copy")
    page = lastuse.report(tmp_path / "out")
    assert "0 copies before the passes" in page and "--donate 0" in page
    with pytest.raises(lastuse.LastuseError, match="takes no option"):
        lastuse.report(tmp_path / "out", compiled=True)
