import html
import json
import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.svm import LinearSVC

from rosenblatt import Adaline, Classifier, DataWarning, KernelPerceptron, evaluate
from rosenblatt.model import column_effects
from rosenblatt.report import classification_page
from rosenblatt.report.accuracy import percent
from rosenblatt.table import Table

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coarse_pictures")]
RANDOM = np.random.default_rng(0)
SIDES = np.arange(60) % 2
NOISY = SIDES + RANDOM.normal(0, 0.6, (12, 60))


def report(X, y, model=None, **options):
    model, y = model or Classifier(), pl.Series("kind", y)
    page = classification_page(
        model.fit(X, y), Table(X, y), title="Title", notes=["A note."], **options
    )
    return model, page


def words(page, anchor):
    section = re.search(f'<section id="{anchor}">(.*?)</section>', page, re.S)[1]
    return " ".join(html.unescape(re.sub("<.*?>", " ", section)).split())


def steps(page):
    return json.loads(re.search('class="steps">(.*?)</script>', page)[1])


@pytest.fixture(scope="module")
def iris():
    data = load_iris()
    return pl.DataFrame(data.data, data.feature_names), data.target_names[data.target]


def test_the_page_has_the_held_out_figures_and_the_test_sets(iris):
    test = evaluate(Classifier().fit(*iris), iris[0][:7], iris[1][:7])
    model, page = report(*iris, test=test)
    result, said = model.evaluation_, words(page, "accuracy")
    low, high = result.interval
    assert f"Accuracy {result.accuracy:.1%} 95% interval {low:.1%} to {high:.1%}" in said
    assert "Baseline 33.3%" in said
    for label, counts in zip(result.classes, result.confusion, strict=True):
        assert f"{label} {' '.join(map(str, counts))}" in said
    assert "7 of 7 right. That is not clearly better" in words(page, "test")
    assert "A note." in words(page, "reading")
    assert f"{model.learner_.n_iter_} epochs" in words(page, "training")
    assert 'id="player"' not in page


def test_the_worst_mistakes_are_held_out_ones_by_confidence(iris):
    labels = iris[1].copy()
    labels[10] = "virginica"
    model, page = report(iris[0], labels)
    listed = re.findall(r"row (\d+) is .*? at ([\d.]+)%", words(page, "mistakes"))
    held = model.held_out_
    assert listed[0][0] == "11"
    assert {int(row) - 1 for row, _ in listed} <= set(
        held.rows[labels[held.rows] != held.predicted]
    )
    assert listed == sorted(listed, key=lambda pair: -float(pair[1]))


@pytest.mark.parametrize("linear", [True, False])
def test_columns_come_first_with_their_values_rows_and_curves(linear):
    random, long = np.random.default_rng(0), "a_value_with_a_name_that_goes_on_" * 3
    age, plan = random.integers(18, 80, 2_000), random.choice(["basic", long], 2_000)
    plan[:9] = "rare"
    y = ((age > 40) * 4 + (plan == "basic") + random.logistic(size=2_000) > 3) & (plan != "rare")
    X = pl.DataFrame({"plan": plan, "age": age, "noise": random.normal(size=2_000)})
    model, page = report(X, y, Classifier(linear=linear))
    said = words(page, "effects")
    assert re.search(r"strength age [\d.]+ plan [\d.]+ noise", said)
    assert f"basic {(plan == 'basic').sum():,} +" in said and "rare 9 " in said and long in said
    assert page.count("<polyline") == 2 and ('id="units"' in page) == (not linear)
    curve = column_effects.number_effects(model.model_, ["age"], X)["age"]
    scores = [model.decision_function(X.with_columns(age=age)).mean() for age in curve.values]
    assert curve.effects[:, 0] == pytest.approx(scores - curve.shares @ scores, abs=0.1)


def test_words_are_text_and_a_picture_that_lacks_letters_warns(monkeypatch):
    monkeypatch.setattr("rosenblatt.plot.fonts.font_with", lambda letter: None)
    texts = np.where(SIDES, "very tasty 好吃 food here", "very awful 难吃 food here")
    with pytest.warns(DataWarning, match="No installed font has"):
        _, page = report(pl.DataFrame({"text": texts}), np.where(SIDES, "好", "差"))
    good, bad = words(page, "effects").split("For 好")[1].split("For 差")
    assert "“tasty” 30 +" in good and "好" in good and "“awful” 30 +" in bad


def test_text_that_is_learned_by_heart_does_not_head_the_columns():
    names = [f"Ann {a}{b}son" for a in "BCDFGHJKLMNP" for b in "aeiou"]
    _, page = report(pl.DataFrame({"name": names, "size": NOISY[0]}), SIDES)
    assert re.search(
        r"strength size [\d.]+ The text of name .* has learned", words(page, "effects")
    )


def test_a_telling_key_is_on_the_page():
    owners = np.arange(400) % 40
    X = pl.DataFrame({"customer_id": owners, "x": np.random.default_rng(0).normal(size=400)})
    model, page = report(X, np.random.default_rng(0).integers(2, size=40)[owners])
    new, said = model.evaluation_.new_keys, words(page, "accuracy")
    assert "Accuracy, known “customer_id” 100.0%" in said
    assert f"Accuracy, new “customer_id” {new.accuracy:.1%}" in said


def test_a_small_exercise_plays_in_its_own_units_and_order():
    X = pl.DataFrame({"a": [0, 0, 1, 1] * 2, "b": [0, 1, 0, 1] * 2})
    _, page = report(X, [0, 0, 0, 1] * 2)
    assert "not the saved model" in words(page, "player")
    assert "standardised" not in words(page, "player")
    assert steps(page)[0]["title"].endswith("epoch 1, row 1")
    assert steps(page)[-1]["lines"][-1][1].startswith("Converged")


def test_the_player_is_bounded_and_its_sums_are_right():
    codes = np.arange(5_000) % 12
    X = pl.DataFrame(
        {"id": range(5_000), "a": RANDOM.normal(codes + 1e4, 9), "b": RANDOM.random(5_000)}
    )
    _, page = report(X, codes)
    assert "standardised" in words(page, "player") and "8 commonest" in words(page, "player")
    assert len(steps(page)) == 300
    for step in steps(page):
        for _, line in (line for line in step["lines"] if line[0] == "Score"):
            w1, x1, w2, x2, b, score = map(
                float, re.findall(r"-?[\d.]+", line.split(":")[1].replace("−", "-"))
            )
            assert w1 * x1 + w2 * x2 + b == pytest.approx(score, abs=0.02)


FRAMES = {
    "one feature": {"a": NOISY[0]},
    "constant": {"a": np.ones(60), "b": np.zeros(60)},
    "booleans": {"a": NOISY[0] > 0.5, "b": NOISY[1] > 0.5},
    "never both present": {"a": np.where(SIDES, 1.5, np.nan), "b": np.where(SIDES, np.nan, 2.5)},
    "heavy tails": {"a": np.exp(5 * NOISY[0]), "b": 1e80 * NOISY[1]},
    "wide": {f"c{place}": column for place, column in enumerate(NOISY)},
    "mixed": {
        "size": [None, *NOISY[0, 1:]],
        "colour": np.where(NOISY[1] > 0.5, "red", "blue"),
        "day": [date(2020, 1, 1) + timedelta(days) for days in range(60)],
        "text": np.where(NOISY[2] > 0.5, "win 现金 🎉 now", "see you at lunch"),
    },
}


@pytest.mark.filterwarnings("error", "ignore::rosenblatt.errors.DataWarning")
@pytest.mark.parametrize("kind", [*FRAMES, "sparse"])
def test_every_kind_of_table_gets_its_pictures(kind):
    X = (
        pl.DataFrame(FRAMES[kind])
        if kind in FRAMES
        else sparse.csr_array(NOISY.T * (NOISY.T > 1.2))
    )
    _, page = report(X, SIDES == 1)
    assert page.count("<img") >= 2
    assert not re.search(r"\bnan\b", words(page, "accuracy") + words(page, "mistakes"))


@pytest.mark.filterwarnings("ignore::rosenblatt.DivergenceWarning")
@pytest.mark.parametrize(
    ("learner", "said"),
    [
        (Adaline(), "it converged"),
        (Adaline(eta0=1.0, max_iter=9), "it diverged"),
        (KernelPerceptron(), "KernelPerceptron stopped"),
        (LinearSVC(), "The worst mistakes"),
    ],
)
def test_other_learners(learner, said):
    assert said in report(pl.DataFrame(FRAMES["wide"]), SIDES, Classifier(learner))[1]


def test_labels_that_are_fractions():
    _, page = report(pl.DataFrame({"a": NOISY[0], "b": NOISY[1]}), SIDES + 0.5)
    assert "0.5 1.5" in words(page, "player")


def test_rounding_never_claims_perfection():
    assert [*map(percent, (0, 1e-5, 0.99999, 1))] == ["0.0%", "0.1%", "99.9%", "100.0%"]
