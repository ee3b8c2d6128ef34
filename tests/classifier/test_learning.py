"""Online learning follows change, and neither slips nor corrections wreck a model."""

from collections import Counter
from copy import deepcopy

import numpy as np
import polars as pl
import pytest
from messages import messages
from numpy.testing import assert_allclose, assert_array_equal
from sources import rare_class

from rosenblatt import (
    AdalineSGD,
    Classifier,
    DataError,
    DataWarning,
    KernelPerceptron,
    Perceptron,
    load,
    read,
    save,
)
from rosenblatt.features import categories

pytestmark = pytest.mark.slow


def plane(n_rows, turned=False, seed=0, width=8):
    """Rows, their labels, and the best possible accuracy on them."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, width))
    y = X[:, int(turned)] + 0.2 * random.logistic(size=n_rows) > 0
    return X, y.astype(int), ((X[:, int(turned)] > 0) == y).mean()


def teach(model, X, y, size):
    model = deepcopy(model)
    for start in range(0, len(y), size):
        if size == 1:
            model.learn_one(X[start], y[start])
        else:
            model.partial_fit(X[start : start + size], y[start : start + size])
    return model


@pytest.fixture(scope="module")
def model():
    return Classifier().fit(*plane(100_000)[:2])


@pytest.mark.parametrize("size", [1, 7, 100, 3_000])
def test_nothing_but_its_own_mistakes_does_no_harm(model, size):
    X, y, _ = plane(40_000, seed=1)
    wrong, test = np.flatnonzero(model.predict(X) != y)[:3_000], plane(20_000, seed=2)[:2]
    assert teach(model, X[wrong], y[wrong], size).score(*test) > model.score(*test) - 0.005


def survey(n_rows, n_classes=2, seed=0):
    """Many categories, which all rows share, and a blurred class."""
    effects = np.random.default_rng(0).normal(size=(30, 4, n_classes)) / 2
    random = np.random.default_rng(seed + 1)
    answers = random.integers(4, size=(n_rows, 30))
    scores = effects[np.arange(30), answers].sum(axis=1) + random.gumbel(size=(n_rows, n_classes))
    return pl.DataFrame(np.array([*"abcd"])[answers]), scores.argmax(axis=1)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_no_unfair_batch_wrecks_a_small_model(n_classes):
    model = Classifier().fit(*survey(1_500, n_classes))
    (X, y), test = survey(12_000, n_classes, 1), survey(6_000, n_classes, 2)
    for chosen in model.predict(X) != y, y == 0, y == 1:
        for count in 3, 20, 200, 5_000:
            rows = np.flatnonzero(chosen)[:count]
            assert teach(model, X[rows], y[rows], 999).score(*test) > model.score(*test) - 0.015


def test_corrections_keep_the_false_positive_rate():
    model = Classifier(false_positive_rate=0.01).fit(*survey(2_000))
    (X, y), (new, truth) = survey(12_000, seed=1), survey(6_000, seed=2)
    wrong = np.flatnonzero(model.predict(X) != y)
    before, after = (
        each.predict(new)[truth == 0].mean()
        for each in (model, teach(model, X[wrong], y[wrong], 99))
    )
    assert after < before + 0.005


@pytest.mark.parametrize("count", [3, 20, 300])
@pytest.mark.parametrize("text", [False, True])
def test_a_new_class_that_comes_alone_leaves_the_old_ones(text, count):
    if text:
        X, y = map(np.array, messages(4_000, ("ham", "news", "spam")))
    else:
        X, y = survey(4_000, 3)
    old, new = np.flatnonzero(y != y[0]), np.flatnonzero(y == y[0])
    model, test = Classifier().fit(X[old[:1_000]], y[old[:1_000]]), (X[old[1_000:]], y[old[1_000:]])
    taught = deepcopy(model).correct(X[new[:count]], y[new[:count]])
    assert taught.score(*test) > model.score(*test) - 0.03


@pytest.mark.parametrize("order", [("ham", "spam"), ("spam", "ham")])
def test_a_filter_can_start_from_a_folder_of_each_class(order):
    (texts, labels), model = map(np.array, messages(1_000)), Classifier()
    for label in order:
        model.correct(texts[labels == label], labels[labels == label])
    test = messages(1_000, seed=1)
    assert model.score(*test) > Classifier().fit(texts, labels).score(*test) - 0.03
    assert model.n_rows_ == 1_000


def test_a_change_that_looks_like_mistakes_is_still_followed():
    """Nine rows in ten become one class, and the model calls them all the other."""
    model = Classifier().fit(*plane(20_000)[:2])
    X, _, _ = plane(8_000, seed=1)
    X[:, 0] = 0.2 + np.abs(X[:, 0]) / 3
    y = (X[:, 1] > 1.3).astype(int)
    assert teach(model, X[:3_000], y[:3_000], 500).score(X[3_000:], y[3_000:]) > 0.95


def test_one_absurd_row_does_no_harm(model):
    test = plane(20_000, seed=2)[:2]
    assert deepcopy(model).learn_one(np.full(8, 4.0), 0).score(*test) > model.score(*test) - 0.002


@pytest.mark.parametrize("size", [1, 50, 2_000])
@pytest.mark.parametrize("turned", [False, True])
def test_it_follows_a_turn_and_keeps_a_steady_course(model, size, turned):
    model = deepcopy(model).partial_fit(*plane(50_000, seed=3)[:2])
    *test, best = plane(40_000, turned, seed=2)
    taught = teach(model, *plane(2_000, turned, seed=1)[:2], size)
    assert taught.score(*test) > best - (0.01 if turned else 0.003)
    assert taught.predict_proba(test[0]).max(axis=1).mean() == pytest.approx(best, abs=0.04)


def test_a_complete_reversal_is_believed_in_the_end(model):
    X, y, best = plane(20_000, seed=1)
    assert deepcopy(model).partial_fit(X, 1 - y).score(X, 1 - y) > best - 0.01


def test_a_batch_equals_its_rows_one_by_one(model):
    X, y, _ = plane(500, True, seed=1)
    assert_allclose(*(teach(model, X, y, size).decision_function(X) for size in (1, 500)), 1e-9)


@pytest.mark.parametrize("rule", [Perceptron, AdalineSGD])
@pytest.mark.parametrize("size", [1, 100])
def test_a_bare_rule_follows_too_unless_the_exact_mean_is_asked_for(rule, size):
    *test, best = plane(20_000, True, seed=2)
    for keep, follows in ("auto", True), ("average", False):
        fitted = rule(max_iter=3, keep=keep).fit(*plane(50_000)[:2])
        taught = teach(fitted, *plane(3_000, True, seed=1)[:2], size)
        assert taught.score(*test) > best - 0.02 if follows else taught.score(*test) < 0.6


@pytest.mark.parametrize("rule", [Perceptron, AdalineSGD])
def test_in_a_steady_stream_a_bare_rule_keeps_the_exact_mean(rule):
    X, y, _ = plane(20_000)
    assert_array_equal(*(rule(keep=keep).partial_fit(X, y).coef_ for keep in ("auto", "average")))


@pytest.mark.parametrize("label", [-1, 2])
def test_a_new_class_is_soon_learned_and_the_old_odds_stay(model, label):
    X, y, best = plane(10_000, seed=1)
    named = deepcopy(model).partial_fit(X[:1], y[:1], classes=[0, 1, label])
    chances = dict(zip(named.classes_, named.predict_proba(X).T, strict=True))
    assert_allclose(np.log(chances[1] / chances[0]), model.decision_function(X), atol=0.05)
    assert chances[label].max() < 1e-3
    new = X + 5 * np.eye(8)[2]
    taught = teach(model, new[:200], np.full(200, label), 1)
    assert (taught.predict(new[200:]) == label).mean() > 0.9
    assert taught.score(X, y) > best - 0.015


def test_new_categories_are_bounded_and_move_no_other_weight(monkeypatch, tmp_path):
    monkeypatch.setattr(categories, "MOST_VALUES", 300)
    rows = [{"town": "ab"[n % 2], "text": text} for n, text in enumerate(messages(400)[0])]
    model = Classifier().fit(rows, [0, 1] * 200)
    for n in range(500):
        model.learn_one({"town": f"new {n}", "text": "hello"}, n % 2)
    assert len(model.explain()) == 300
    assert model.score(rows, [0, 1] * 200) == 1
    save(model, tmp_path / "m")
    assert_allclose(load(tmp_path / "m").decision_function(rows), model.decision_function(rows))


@pytest.mark.parametrize("late", ["number", "category", "text"])
@pytest.mark.parametrize("size", [1, 50])
def test_a_key_that_first_appears_later_is_learned(tmp_path, late, size):
    random, (texts, labels) = np.random.default_rng(0), messages(1_500, stray=0)
    spam = np.array(labels) == "spam"
    cells = {
        "number": 1_000 + spam + random.normal(size=1_500) / 9,
        "category": labels,
        "text": texts,
    }
    rows = [
        {"noise": noise, "late": cell}
        for noise, cell in zip(random.random(1_500).tolist(), cells[late], strict=True)
    ]
    model = Classifier().fit([{"noise": row["noise"]} for row in rows[:300]], spam[:300])
    save(teach(model, rows[300:1_200], spam[300:1_200].tolist(), size), tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.score(rows[1_200:], spam[1_200:]) > 0.95
    assert [*map(model.predict_one, rows[-20:])] == model.predict(rows[-20:]).tolist()
    assert model.explain(rows[-1:])["contribution"].sum() == pytest.approx(
        model.decision_function(rows[-1:])[0]
    )
    assert b"claim" not in repr(model.model_.encoder.transforms["keys"].document()).encode()


def test_a_lone_row_may_lack_a_key_as_one_of_a_batch_may():
    rows = [{"a": n % 7 + 0.5, "b": "xy"[n % 2]} for n in range(100)]
    model = Classifier().fit(rows, [0, 1] * 50)
    together = model.predict_proba([{"b": "y"}, rows[0]])[0]
    assert_array_equal(model.predict_proba([{"b": "y"}])[0], together)
    assert model.predict_proba_one({"b": "y"}) == pytest.approx(dict(enumerate(together)))
    assert model.learn_one({"b": "y"}, 1).predict_one({"B": "y"}) == 1
    with pytest.warns(DataWarning, match="No row has 'a'.*'aa'"):
        model.predict_one({"aa": 1, "b": "y"})


def test_a_misspelt_key_is_not_learned():
    model = Classifier().fit(
        [{"income": n % 7 + 0.5, "b": "xy"[n % 2]} for n in range(99)], [0, 1, 1] * 33
    )
    with pytest.raises(DataError, match="'incmoe' looks like a misspelling of 'income'"):
        model.learn_one({"incmoe": 1, "b": "y"}, 1)
    with pytest.warns(DataWarning, match="No row has 'income'"):
        model.predict_one({"incmoe": 1, "b": "y"})
    model.learn_one({"income": None, "incmoe": 1, "b": "y"}, 1)


@pytest.mark.parametrize("online", [False, True])
def test_word_counts(online):
    texts, labels = messages(2_000)
    bags = [Counter([*text.split(), f"word{n % 700}"]) for n, text in enumerate(texts)]
    model = (
        teach(Classifier(), bags[:1_500], labels[:1_500], 1)
        if online
        else Classifier().fit(bags[:1_500], labels[:1_500])
    )
    assert model.score(bags[1_500:], labels[1_500:]) > 0.94


@pytest.mark.parametrize("rows", [messages(90, ("ham", "news", "spam")), plane(90)[:2]])
@pytest.mark.parametrize("learner", [None, KernelPerceptron(max_iter=2)])
def test_one_rows_probabilities_equal_the_batchs(rows, learner):
    model = Classifier(learner).fit(*rows)
    expected = dict(zip(model.classes_, model.predict_proba(rows[0][:1])[0], strict=True))
    assert model.predict_proba_one(rows[0][0]) == pytest.approx(expected)


@pytest.mark.parametrize("size", [1, 100])
def test_balanced_weights_count_in_a_stream(size):
    X, y, _ = rare_class(6_000, np.random.default_rng(0))
    plain, balanced = (
        teach(Classifier(class_weight=w), X.to_numpy(), y, size).predict(X)[y == 1].mean()
        for w in (None, "balanced")
    )
    assert plain < 0.2 and balanced > 0.55


@pytest.mark.parametrize("kind", [Classifier, Perceptron, AdalineSGD, KernelPerceptron])
def test_a_batch_of_zero_weights_changes_nothing(kind):
    X, y, _ = plane(100)
    before = (model := kind().fit(X, y)).decision_function(X)
    assert_array_equal(
        model.partial_fit(X, 1 - y, sample_weight=0 * y).decision_function(X), before
    )


def test_a_stock_phrase_beside_numbers_takes_no_correction():
    X, y, _ = plane(2_000, width=2)
    frame = pl.DataFrame(X).with_columns(note=pl.lit("nothing was found to be wrong"))
    model = Classifier().fit(frame, y)
    before = model.score(frame, y)
    assert (
        model.learn_one(frame.row(int(X[:, 0].argmax()), named=True), 0).score(frame, y)
        > before - 0.01
    )


@pytest.fixture(scope="module")
def sms(data_folder):
    table = read(data_folder / "SMSSpamCollection")
    return table.X.to_series().to_numpy(), table.y.to_numpy()


def test_slips_block_few_other_messages(sms):
    texts, labels = sms
    model = Classifier(false_positive_rate=0.01).fit(texts[:1_674], labels[:1_674])
    good = texts[1_674:][labels[1_674:] == "ham"]
    slips, others = good[:10], good[~np.isin(good, good[:10])]
    taught = teach(model, slips, ["spam"] * 10, 1)
    assert set(taught.predict(slips)) == {"spam"}
    assert (taught.predict(others) == "spam").mean() <= (
        model.predict(others) == "spam"
    ).mean() + 0.005


def test_a_stream_with_wrong_labels(sms):
    texts, labels = sms
    noisy = (labels == "spam") ^ (np.random.default_rng(0).random(len(labels)) < 0.05)
    model = teach(Classifier(), texts[1_674:], noisy[1_674:].tolist(), 1)
    assert model.score(texts[:1_674], labels[:1_674] == "spam") >= 0.98


def test_adult_and_its_own_mistakes(data_folder):
    table = read(data_folder / "adult.data")
    X, y = table.X, table.y.to_numpy()
    model = Classifier().fit(X[:10_000], y[:10_000])
    wrong = 10_000 + np.flatnonzero((model.predict(X) != y)[10_000:25_000])
    for count, loss in (100, 0.003), (1_000, 0.015):
        taught = teach(model, X[wrong[:count]], y[wrong[:count]], 50)
        assert taught.score(X[25_000:], y[25_000:]) > model.score(X[25_000:], y[25_000:]) - loss
