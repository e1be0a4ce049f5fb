import shutil

import pytest

import lastuse
from tests.api.conftest import cli, file  # noqa: F401
from tests.batch.conftest import without_cluster  # noqa: F401
from tests.report.browser import OFFLINE, Reader


@pytest.fixture(scope="package")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


def opened(browser, folder):
    """Gives a function that opens a report, and fails if a page logs, throws or loads anything."""
    readers = []

    def open_report(source, **options):
        path = folder / f"report{len(readers)}.html"
        lastuse.report(source, output=path, **options)
        readers.append(Reader(browser, path))
        return readers[-1]

    yield open_report
    for reader in readers:
        reader.page.close()
    assert [each for reader in readers for each in reader.complaints] == []


@pytest.fixture
def show(browser, tmp_path):
    yield from opened(browser, tmp_path)


@pytest.fixture(scope="module")
def show_for_module(browser, tmp_path_factory):
    yield from opened(browser, tmp_path_factory.mktemp("report"))
