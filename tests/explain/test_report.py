"""The HTML page, in headless Chromium."""

import re
import shutil

import pytest

import lastuse
from lastuse.explanations.passes.survey import Survey
from lastuse.explanations.report.program import gather
from lastuse.rewrite.pipeline import run_passes
from tests.api.conftest import SELECT, UPDATE
from tests.batch.conftest import without_cluster  # noqa: F401
from tests.explain.test_command import THREE_COPIES
from tests.support import CASES, ROOT, parse, solver

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SCRIPT = "<script>x()</script>"
MODEL = ROOT / "examples" / "models" / "heat_stencil"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Open the report of a source. The test fails if the page logs, throws or loads anything."""
    page, complaints = browser.new_page(viewport={"width": 1400, "height": 700}), []
    path = tmp_path / "report.html"
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda r: r.url.startswith((path.as_uri(), "data:")) or complaints.append(r))

    def open_report(source, **options):
        lastuse.report(source, output=path, **options)
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert (
            page.evaluate(
                "[...document.links].filter(a => !document.getElementById(a.hash.slice(1))).map(a => a.hash)"
            )
            == []
        )
        return page

    yield open_report
    page.close()
    assert complaints == []


def follow(page, link):
    """The text of what a link leads to, which must then be in sight."""
    link.click()
    target = page.locator(":target")
    assert 0 <= target.bounding_box()["y"] < page.viewport_size["height"]
    return target.inner_text()


def column(page, grid, number):
    return page.locator(f"#{grid} tbody tr:visible td:nth-child({number})").all_inner_texts()


@pytest.mark.parametrize("level", ["stream", "tensor"])
@pytest.mark.sampled(2)
def test_links_lead_to_their_lines_and_back(level, show):
    path = MODEL / f"{level}.mlir"
    page, lines = show(path), path.read_text().splitlines()
    [copy] = lastuse.explain(path)
    links = page.locator("#kept_copy-1 .snippet a").all()
    assert {int(link.inner_text()) for link in links} == {mark.line for mark in copy.trail}
    for link in links:
        assert lines[int(link.inner_text()) - 1][:200] in follow(page, link)
    assert copy.reason in follow(page, page.locator(f"#L{copy.line} a.kept_copy"))
    assert "%" in follow(page, page.locator("#source a.elided_copy").last)
    assert page.locator("#memory img").count() == 1


def test_a_hoist_is_marked_and_linked_to_its_loop(show):
    page = show(CASES / "loops" / "invariant_load_distinct_buffers.mlir")
    assert "memref.load" in follow(page, page.locator("#source a.hoisted").first)
    assert ".for" in follow(page, page.locator("tr:target a", has_text="invariant"))


def test_tables_sort_and_filter(show):
    page = show(THREE_COPIES.encode())
    size = page.locator("#kept_copy th", has_text="size")
    assert column(page, "kept_copy", 5) == ["16 bytes", "256 bytes", "8 bytes"]
    size.click()
    assert column(page, "kept_copy", 5) == ["8 bytes", "16 bytes", "256 bytes"]
    size.click()
    assert column(page, "kept_copy", 5) == ["256 bytes", "16 bytes", "8 bytes"]
    page.fill("#kept_copy input", "TINY borrowed")
    assert column(page, "kept_copy", 4) == ["%tiny"]


def test_markup_in_the_program_shows_as_text(show, file):
    program = UPDATE.replace("@update", f'@"{SCRIPT}"').replace(
        "[%c0] : tensor<4xf32>", f'[%c0] : tensor<4xf32> loc("</p>{SCRIPT}")'
    )
    page = show(file(program, "<img src=x>$a$.mlir"))
    assert column(page, "kept_copy", 2) == [SCRIPT]
    for place in ("#L1", "figcaption", "#kept_copy-1"):
        assert SCRIPT in page.inner_text(place)
    assert "<img src=x>" in page.title() and page.locator("script").count() == 1


@pytest.mark.usefixtures("without_cluster")
def test_the_page_of_a_corpus(show, file, tmp_path):
    file(UPDATE.replace("@update", f'@"{SCRIPT}"'), "good.mlir")
    folder = file("nonsense", "bad.mlir").parent
    lastuse.analyze_corpus([folder, SELECT], tmp_path / "out", engine="clingo")
    page = show(tmp_path / "out")
    assert sorted(column(page, "causes", 1)) == ["borrowed_argument", "later_use"]
    assert SCRIPT in column(page, "largest", 2) and column(page, "failures", 2) == ["invalid"]
    assert page.locator("img").count() == 2


@pytest.mark.usefixtures("without_cluster")
def test_the_page_of_a_comparison(show, tmp_path):
    lastuse.compare(
        SELECT, "default,original", check=True, output=tmp_path / "out", engine="clingo"
    )
    page = show(tmp_path / "out")
    assert column(page, "faults", 2) == ["original"] and "%picked" in page.inner_text("main")


def test_weights_stay_out_of_the_page():
    count = 1 << 20
    weights = (
        f'%t = arith.constant dense<"0x{"0123ABCD" * (count - 1)}00000000"> : tensor<{count}xf32>'
    )
    program = UPDATE.replace("%t: tensor<4xf32>, ", "").replace("  %c0 =", f"  {weights}\n  %c0 =")
    page = lastuse.report(program.replace("<4x", f"<{count}x").encode())
    assert len(page) < 100_000 and "4 MiB" in page
    assert not re.search("(0123ABCD){10}", page)


def test_lifetimes_of_a_tensor_program():
    program = """func.func @main(%t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, f32) {
      %big = tensor.splat %x : tensor<64xf32>
      %bigger = tensor.insert %x into %big[%i] : tensor<64xf32>
      %u = tensor.insert %x into %t[%i] : tensor<4xf32>
      %c0 = arith.constant 0 : index
      %y = tensor.extract %bigger[%c0] : tensor<64xf32>
      return %u, %y : tensor<4xf32>, f32
    }"""
    [timeline] = gather(Survey(parse(program), solver(), run_passes, ["bufferize"])).timelines
    spans = {b.name: (b.kind, b.bytes, timeline.lines[b.last]) for b in timeline.buffers}
    assert spans == {
        "%t": ("borrowed", 16, 4),
        "%big": ("allocation", 256, 6),
        "copy of %t": ("copy", 16, 7),
    }
    assert timeline.peak == 16 + 256 + 16


def test_the_page_never_replaces_the_program(cli, file):
    path = file(UPDATE)
    assert cli("report", path, "-o", path).status == 2 and path.read_text() == UPDATE
