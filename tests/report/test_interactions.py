"""What a reader does with the page of a program, in headless Chromium."""

import pytest

import lastuse
from tests.api.conftest import UPDATE
from tests.report.browser import HOSTILE

FAR_APART = "  // nothing\n" * 80
#: `%4` is copied in a loop of 2,000 iterations, and so costs more than the larger `%40`.
PROGRAM = f"""\
func.func @main(%40: tensor<1024xf32>, %4: tensor<4xf32>, %tiny: tensor<2xf32>, %x: f32) -> (f32, tensor<2xf32>, tensor<1024xf32>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 2000 : index
  %t = tensor.insert %x into %tiny[%c0] : tensor<2xf32>
  %l = tensor.insert %x into %40[%c0] : tensor<1024xf32> // {"a long line " * 60}ends here
{FAR_APART}\
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %x) -> f32 {{
    %square = arith.mulf %x, %x : f32
    %next = arith.addf %sum, %square : f32
    %s = tensor.insert %next into %4[%c0] : tensor<4xf32>
    %y = tensor.extract %s[%i] : tensor<4xf32>
    scf.yield %y : f32
  }}
{FAR_APART}\
  return %r, %t, %l : f32, tensor<2xf32>, tensor<1024xf32>
}}
func.func @"{HOSTILE}"(%open: tensor<?xf32>, %x: f32, %i: index) -> tensor<?xf32> {{
  %u = tensor.insert %x into %open[%i] : tensor<?xf32> loc("{HOSTILE}")
  return %u : tensor<?xf32>
}}
"""
BY_COST = ["%4", "%open", "%40", "%tiny"]


def line_of(text):
    return next(at for at, line in enumerate(PROGRAM.split("\n"), 1) if text in line)


@pytest.fixture(scope="module")
def opened(show_for_module):
    return show_for_module(PROGRAM.encode(), distinct_arguments=True, engine="clingo")


@pytest.fixture
def reader(opened):
    opened.reset()
    yield opened
    assert opened.complaints == []


def values(reader):
    return reader.column("kept_copy", "value")


@pytest.mark.thorough
def test_a_search_finds_whole_names_and_sizes(reader):
    for query, found in {
        "%4": ["%4"],
        "%4*": ["%4", "%40"],
        "4096": ["%40"],
        "4 KiB": ["%40"],
        "2,000": ["%4"],
        "31.25K": ["%4"],
        ">4096": ["%4", "%open"],
        "<= 8 bytes": ["%tiny"],
        "dynamic BORROWED": ["%open"],
        "%t": [],
        "": BY_COST,
    }.items():
        reader.find(query)
        assert values(reader) == found, query
    reader.find("%4")
    assert reader.text("#kept_copy output") == "1 of 4 rows"
    for text in ("func.func @main", "into %4["):
        reader.page.press("#find", "Enter")
        assert reader.current_line()[0] == line_of(text)


def test_a_sort_is_reversed_reset_and_undone(reader):
    by_size = ["%open", "%40", "%4", "%tiny"]
    for order in (by_size, by_size[::-1], BY_COST):
        reader.sort("kept_copy", "size")
        assert values(reader) == order
    reader.sort("kept_copy", "cost")
    assert reader.column("kept_copy", "cost") == ["dynamic size", "31.25 KiB", "4 KiB", "8 bytes"]
    reader.page.click("#kept_copy .reset")
    assert values(reader) == BY_COST
    reader.page.go_back()
    assert values(reader) == ["%open", "%4", "%40", "%tiny"]


def test_rows_and_lines_lead_to_each_other_and_back(reader):
    reader.choose("kept_copy", "%tiny")
    assert reader.current_line()[0] == line_of("into %tiny")
    assert "copy of %tiny" in reader.text("#kept_copy .card")
    reader.choose("kept_copy", "%open")
    assert reader.current_line()[0] == line_of("into %open")
    reader.page.go_back()
    assert reader.current_line()[0] == line_of("into %tiny")
    reader.find("%open")
    reader.page.click(f"#L{line_of('into %40')} .badge.bad")
    assert values(reader) == BY_COST and "copy of %40" in reader.text("#kept_copy .card")
    assert "--donate" in reader.text("#kept_copy .card code") and "`" not in reader.text("main")


def test_a_jump_lands_at_the_top(reader):
    for link in reader.page.locator("header nav a").all():
        link.click()
        section = reader.page.locator(link.get_attribute("href").replace("at=", ""))
        assert (
            abs(section.bounding_box()["y"] - reader.page.locator("main").bounding_box()["y"]) < 2
        )
    assert reader.page.evaluate("scrollY") == 0


def test_an_op_says_why_it_leaves_its_loop_or_stays(reader):
    reader.page.click(f"#L{line_of('%square =')} .badge")
    assert "%square = arith.mulf is hoisted" in reader.text("#hoisted .card")
    reader.page.click(f"#L{line_of('%next =')} .badge")
    [said] = lastuse.explain(PROGRAM.encode(), line=line_of("%next ="))
    assert said.cause == "varies" and said.reason in reader.text("#varying .card")
    reader.page.locator("#varying .snippet a").first.click()
    assert reader.current_line()[0] == line_of("scf.for")


def test_the_plots_answer_hover_and_click(reader):
    arguments, copies = 4096 + 16 + 8, 4096 + 16 + 8
    assert f"Peak: {(arguments + copies) / 1024:.4g} KiB" in reader.text("#peak")
    assert "copy of %4" in reader.column("live", "buffer")
    tip = reader.hover(0, 0.5, 1)
    assert "func.func, line 1" in tip and "%40: 4 KiB" in tip and "copy of" not in tip
    reader.tap(0, 0.5, 1)
    assert reader.current_line()[0] == 1
    assert reader.column("live", "buffer") == ["%40", "%4", "%tiny"]
    assert "copy of %40: 4 KiB" in (tip := reader.hover(1, 3, 4.5)) and "it is returned" in tip
    reader.tap(1, 3, 4.5)
    assert reader.current_line()[0] == line_of("into %40")
    reader.page.click("#peak a")
    assert reader.current_line()[0] == line_of("into %4[")
    assert reader.column("buffers", "size")[0] == "dynamic size"


def test_the_source_is_whole_and_can_be_widened(reader):
    reader.choose("kept_copy", "%40")
    assert reader.current_line()[1].endswith("ends here")
    pane = reader.page.locator(".listing")
    assert pane.evaluate("pane => pane.scrollWidth <= pane.clientWidth")
    before = pane.bounding_box()["width"]
    reader.page.press("#divider", "ArrowLeft")
    assert 700 < before < pane.bounding_box()["width"] - 40
    reader.page.press("#divider", "ArrowRight")


def test_the_page_names_its_options(reader):
    flags = reader.page.locator("#options code").all_inner_texts()
    wanted = {"--engine clingo", "--distinct-arguments", "--passes cleanup,hoist,bufferize"}
    assert wanted <= set(flags)


def test_the_users_text_stays_text(reader):
    assert f"@{HOSTILE}" in reader.column("kept_copy", "function")
    reader.choose("kept_copy", "%open")
    assert HOSTILE in reader.current_line()[1] and HOSTILE in reader.text("#kept_copy .card")
    reader.page.select_option("#memory select", label=f"@{HOSTILE}")
    reader.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 300)))")
    assert HOSTILE in reader.hover(0, 0.5, 0.5)
    assert reader.page.locator("img").count() == 0


def test_a_load_would_be_noticed(reader):
    """Of a file beside the page, which its policy forbids too."""
    reader.page.evaluate(
        "new Promise(done => Object.assign(new Image(), { onerror: done, src: 'absent.png' }))"
    )
    assert any("absent.png" in str(each) for each in reader.complaints)
    reader.complaints.clear()


@pytest.mark.thorough
def test_an_address_keeps_what_was_chosen(reader):
    reader.sort("kept_copy", "size")
    reader.choose("kept_copy", "%open")
    reader.find("borrowed")
    order = values(reader)
    reader.page.reload()
    reader.wait()
    assert values(reader) == order and reader.current_line()[0] == line_of("into %open")
    reader.page.goto(
        f"{reader.address}#kept_copy=99&sort-kept_copy=x&step=-1&line=find&file=7&at=no"
    )
    assert values(reader) == BY_COST


@pytest.mark.thorough
def test_no_copy_left_is_green_and_a_doubt_is_not(show):
    def colour(**options):
        badge = show(UPDATE.encode(), **options).page.locator("header .badge").first
        return badge.inner_text(), badge.evaluate("badge => getComputedStyle(badge).color")

    assert colour(donate=[0]) == ("no copy left", "rgb(26, 112, 55)")
    assert colour(passes="cleanup") == ("cannot tell what is copied", "rgb(133, 91, 0)")


@pytest.mark.thorough
def test_thousands_of_rows_are_all_there_and_few_are_drawn(show):
    count = 3333
    reader = show(
        "".join(
            UPDATE.replace("@update", f"@f{n}").replace("<4x", f"<{n + 1}x") for n in range(count)
        ).encode()
    )
    assert reader.text("#kept_copy output") == "3,333 rows"
    reader.sort("kept_copy", "line")
    assert reader.column("kept_copy", "size")[:2] == ["4 bytes", "8 bytes"]
    assert reader.page.locator("#kept_copy .slick-row").count() < 50
    reader.page.click(f"#L{5 * count - 2} .badge.bad")
    assert f"@f{count - 1}" in reader.column("kept_copy", "function")
