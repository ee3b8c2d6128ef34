import shutil

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def tab(browser):
    """One for all the tests, since each new one is a new process. Also gives what it reports."""
    page, events = browser.new_context(offline=True).new_page(), []
    page.clock.install()
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, events.append)
    return page, events


@pytest.fixture
def visit(tab, tmp_path):
    """Opens HTML as a file. The test fails if the page reports an error or asks for anything."""
    (page, trouble), file = tab, tmp_path / "page.html"
    trouble.clear()

    def open_page(html, width=1100):
        file.write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(file.as_uri())
        return page

    yield open_page
    page.evaluate("0")  # Lets any last events arrive.
    own = (file.as_uri(), "data:")
    assert [event for event in trouble if not getattr(event, "url", "").startswith(own)] == []
