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


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML as a file. The test fails if the page reports an error or asks for anything."""
    context, trouble = browser.new_context(offline=True), []
    file = tmp_path / "page.html"

    def open_page(html, width=1100):
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.clock.install()
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, trouble.append)
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    own = (file.as_uri(), "data:")
    assert [event for event in trouble if not getattr(event, "url", "").startswith(own)] == []
