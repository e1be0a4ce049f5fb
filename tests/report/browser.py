"""A report in headless Chromium, as a reader uses it."""

import json
import re

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
#: Markup, the end of a script, TeX, and the fields of Bokeh's tooltips.
HOSTILE = "</script><img src=x onerror=x()>$$a$$@x"

_ROWS = """rows => rows
  .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
  .map(row => [...row.children].map(cell => cell.textContent))"""
_PLOT_POINT = """([number, x, y]) => {
  const view = [...Bokeh.index.all_views()].filter(each => each.model instanceof Bokeh.Plot)[number];
  view.el.scrollIntoView({ block: "center" });
  const { left, top } = view.el.getBoundingClientRect();
  return [left + view.frame.x_scale.compute(x), top + view.frame.y_scale.compute(y)];
}"""


def embedded(html):
    """What a page's scripts are given, without a browser."""
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', html)[1])


def records(html, table):
    """The rows of a table. A cell is its text, or a list of its text, number and line."""
    found = embedded(html)["tables"].get(table, {"columns": [], "rows": []})
    names = [column["name"] for column in found["columns"]]
    return [dict(zip(names, row, strict=True)) for row in found["rows"]]


class Reader:
    """`complaints` gets all that the page logs, throws or tries to load."""

    def __init__(self, browser, path):
        self.page = page = browser.new_page(viewport={"width": 1400, "height": 800})
        self.address, self.complaints = path.as_uri(), []
        page.set_default_timeout(60_000)
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", self.complaints.append)
        page.on("request", self._on_request)
        page.goto(self.address)
        self.wait()

    def _on_request(self, request):
        if not request.url.startswith((self.address, "data:")):
            self.complaints.append(request.url)

    def wait(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def reset(self):
        self.page.goto(f"{self.address}#at=kept_copy")

    def text(self, selector):
        return self.page.locator(selector).first.inner_text()

    def column(self, table, name):
        """The cells that are drawn, from the top."""
        names = self.page.locator(f"#{table} button[data-column]").all_inner_texts()
        rows = self.page.locator(f"#{table} .slick-row").evaluate_all(_ROWS)
        return [row[names.index(name)] for row in rows]

    def sort(self, table, name):
        self.page.locator(f"#{table}").get_by_role("button", name=re.compile(f"^{name}")).click()

    def choose(self, table, text):
        self.page.locator(f"#{table} .slick-cell", has_text=text).first.click()

    def find(self, query):
        self.page.fill("#find", query)

    def current_line(self):
        """The number and text of the marked line of the source, which must be wholly in sight."""
        line = self.page.locator(".listing > [aria-current]")
        box, pane = line.bounding_box(), self.page.locator(".listing:visible").bounding_box()
        assert pane["y"] - 1 <= box["y"] <= pane["y"] + pane["height"] - box["height"] + 1
        return int(line.locator("i").inner_text()), line.evaluate("line => lineText(line)")

    def hover(self, plot, x, y):
        """Points at a place in the plot's own units, and gives the tooltip."""
        self.page.mouse.move(0, 0)
        self.page.locator(".tip").wait_for(state="hidden")
        self.page.mouse.move(*self.page.evaluate(_PLOT_POINT, [plot, x, y]), steps=2)
        return self.text(".tip:visible")

    def tap(self, plot, x, y):
        before = self.page.url
        self.page.mouse.click(*self.page.evaluate(_PLOT_POINT, [plot, x, y]))
        self.page.wait_for_url(lambda url: url != before)
