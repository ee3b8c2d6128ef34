"""The pages in headless Chromium."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

from rosenblatt import Classifier, Perceptron
from rosenblatt.report import Section, classification_page, render
from rosenblatt.table import Table

pytestmark = pytest.mark.slow

MARKUP = ["</script><b id=x>", "<img src=x onerror=alert(1)>", "{{7*7}} \"'&amp; $a^$ <!--"]


@pytest.fixture(scope="module")
def li_hang():
    X, y, section = [[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"], Section("a", "Example")
    section.player(Perceptron(shuffle=False, trace=True).fit(X, y), X, y, ["first", "second"])
    return render("Example", "", [section])


@pytest.fixture(scope="module")
def marked_up():
    random = np.random.default_rng(0)
    codes = np.arange(90) % 3
    names = [MARKUP[0], MARKUP[1] + "w" * 200]
    X = pl.DataFrame(random.normal(size=(90, 2)) + codes[:, None], names)
    y = pl.Series(MARKUP[2], np.array(MARKUP)[codes])
    table = Table(X, y, row_names=pl.Series([MARKUP[1]] * 90))
    return classification_page(Classifier().fit(X, y), table, title=MARKUP[1], notes=MARKUP)


def text(page, selector):
    return " ".join(page.inner_text(selector).split())


def update(page):
    return int(text(page, ".title").split()[1])


def test_a_step_shows_the_row_the_sums_and_both_lines(visit, li_hang):
    page = visit(li_hang)
    first_line = page.get_attribute(".after", "d")
    assert first_line and not page.get_attribute(".before", "d")
    page.click("text=Next")
    assert text(page, ".title") == "Update 2 of 7: epoch 1, row 3"
    assert text(page, ".lines") == (
        "Row x = (1, 1) is no, so y = −1 "
        "Score w·x + b = 3 × 1 + 3 × 1 + 1 = 7 "
        "Mistake The row is on the wrong side. "
        "w + ηyx (3, 3) + 1 × (−1) × (1, 1) = (2, 2) "
        "b + ηy 1 + 1 × (−1) = 0 "
        "Now The row scores 4: still wrong."
    )
    assert page.get_attribute(".before", "d") == first_line != page.get_attribute(".after", "d")
    row = page.locator(".rows path").first.bounding_box()
    ring = page.locator(".cause").bounding_box()
    assert ring["x"] < row["x"] < ring["x"] + 10 and ring["y"] < row["y"] < ring["y"] + 10


def test_buttons_slider_and_keys(visit, li_hang):
    page = visit(li_hang)
    page.locator(".slider").fill("5")
    assert update(page) == 5
    page.click("text=Back")
    assert update(page) == 4
    for start in (".back", ".slider", ".player"):
        page.focus(start)
        keys = [("End", 7), ("ArrowRight", 7), ("ArrowLeft", 6), ("Home", 1), ("ArrowRight", 2)]
        for key, expected in keys:
            page.keyboard.press(key)
            assert update(page) == expected == int(page.input_value(".slider"))


def test_play_pauses_and_stops_at_the_end(visit, li_hang):
    page = visit(li_hang)
    page.click(".play")
    page.clock.run_for(2300)
    page.keyboard.press("Space")
    paused = update(page)
    page.clock.run_for(5000)
    assert 3 <= paused == update(page) < 7
    page.focus(".player")
    page.keyboard.press("Space")
    page.clock.run_for(20_000)
    assert (update(page), text(page, ".play")) == (7, "Play")
    assert "Converged: epoch 6" in text(page, ".lines")


@pytest.mark.parametrize("control", [".forward", ".back", ".slider", ".stage"])
def test_space_plays_and_pauses_after_a_click_anywhere(visit, li_hang, control):
    page = visit(li_hang)
    page.click(".forward")
    page.click(control)
    start = update(page)
    for label in ("Pause", "Play"):
        page.keyboard.press("Space")
        assert text(page, ".play") == label
    assert update(page) == start
    page.press(".forward", "Enter")
    assert update(page) == start + 1


@pytest.mark.parametrize("width", [360, 1100])
@pytest.mark.parametrize(("scale", "shift"), [(1e5, 0), (1e9, -2e9), (1e-3, 1e5), (1e-9, 0)])
def test_ticks_and_titles_are_whole_and_apart(visit, scale, shift, width):
    X, y = np.array([[3, 3], [4, 3], [1, 1]]) * scale + shift, [1, 1, 0]
    section, names = Section("a", "Example"), ["long name " * 9, "花萼长度" * 12]
    section.player(Perceptron(max_iter=2, trace=True).fit(X, y), X, y, names)
    page = visit(render("Example", "", [section]), width)
    stage, *boxes = page.eval_on_selector_all(
        ".stage, .stage text", "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) >= 6
    for box in boxes:
        assert stage["left"] - 1 <= box["left"] and box["right"] <= stage["right"] + 1
        assert stage["top"] - 1 <= box["top"] and box["bottom"] <= stage["bottom"] + 1
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) <= 0


def test_markup_in_names_and_labels_stays_text(visit, marked_up):
    page = visit(marked_up)
    page.click("text=Next")
    assert page.title() == MARKUP[1]
    assert page.locator("b, img:not([src^='data:'])").count() == 0
    for part in ("#reading", "#accuracy", "#player", "#mistakes"):
        assert all(markup in text(page, part) for markup in MARKUP[:2])
    assert MARKUP[2] in text(page, "header")
    assert update(page) == 2


@pytest.mark.parametrize("width", [320, 390, 1100])
def test_nothing_spills_over_the_width(visit, marked_up, width):
    page = visit(marked_up, width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(i => i.naturalWidth && i.width > 280)")
    assert page.locator(".play").bounding_box()["height"] >= 40


@pytest.fixture(scope="module", params=[0, 1])
def priced(request):
    random = np.random.default_rng(0)
    x, labels = random.normal(size=600), np.array(sorted(MARKUP[:2]))
    X = pl.DataFrame({f"{MARKUP[2]} {n}": random.normal(size=600) for n in range(8)})
    X = X.with_columns(
        x=x, text=pl.Series([f"{'unbroken' * 90} {n} and so on" for n in range(600)])
    )
    y = pl.Series("y", labels[(2 * x + random.logistic(size=600) > 1).astype(int)])
    model = Classifier(costs=(1, 3), positive=labels[request.param], linear=True).fit(X, y)
    return model.evaluation_, classification_page(model, Table(X, y), title="Title", notes=[])


def test_the_slider_moves_the_table_and_the_cost(visit, priced):
    (own, html), code = priced, priced[0].ranking.positive
    page = visit(html)

    def check(result):
        cells = page.locator(".chooser :is(.right, .wrong)").all_inner_texts()
        assert cells == [*map(str, result.confusion.ravel())]
        assert float(text(page, ".cost")) == pytest.approx(result.cost, rel=0.006)
        assert page.locator(".chooser .recall").first.inner_text() == f"{result.recall[0]:.1%}"

    check(own)
    page.press(".cut", "ArrowRight")
    assert text(page, ".chosen") == "0.26"
    page.locator(".price").first.fill("12")
    check(own.at(np.log(26 / 74), code, (12, 3)))
    page.click(".cheapest")
    check(own.at(np.log(4), code, (12, 3)))
    page.locator(".price").first.fill("-1")
    page.click(".reset")
    assert (text(page, ".chosen"), text(page, ".cost")) == ("0.25", "–")
    assert page.locator("b").count() == 0


@pytest.mark.parametrize("width", [360, 1100])
def test_more_is_shown_on_request_and_nothing_is_off_the_edge(visit, priced, width):
    page = visit(priced[1], width)
    assert page.locator(".mistake:visible").count() == 10
    page.locator("#mistakes .more > summary").first.click()
    assert page.locator(".mistake:visible").count() > 20
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    edges = "all => all.map(each => each.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("main *", edges)) <= width
