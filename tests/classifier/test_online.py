"""`Classifier` on text, and learning from corrections."""

import pickle

import numpy as np
import polars as pl
import pytest
from messages import messages
from numpy.testing import assert_allclose, assert_array_equal
from reference import noisy
from scipy import sparse

from rosenblatt import AdalineSGD, Classifier, DataError, DataWarning, KernelPerceptron, load, save

pytestmark = pytest.mark.filterwarnings("ignore:Values lie far:rosenblatt.DataWarning")
TEXTS, LABELS = messages(600)
NEW_TEXTS, NEW_LABELS = messages(300, seed=1)
OTHER = {"ham": "spam", "spam": "ham"}


@pytest.mark.parametrize("rate", [None, 0.01])
@pytest.mark.parametrize("learner", [None, AdalineSGD(0.001)])
def test_a_corrected_message_is_right_straight_afterwards(rate, learner):
    model = Classifier(learner, false_positive_rate=rate).fit(TEXTS, LABELS)
    for n, text in enumerate(NEW_TEXTS[:30]):
        wanted = OTHER[model.predict_one(text)]
        model.learn_one(text, wanted) if n % 2 else model.partial_fit([text], [wanted])
        assert [model.predict_one(text), *model.predict([text])] == [wanted, wanted]


def test_a_batch_of_mistakes_is_corrected_together():
    model = Classifier().fit(*messages(600, ("ham", "news", "spam")))
    texts, wanted = NEW_TEXTS[:12], ["news"] * 6 + [OTHER[label] for label in NEW_LABELS[6:12]]
    assert model.partial_fit(texts, wanted).predict(texts).tolist() == wanted


@pytest.mark.parametrize("order", [("ham", "news", "spam"), ("spam", "ham", "news")])
def test_starting_from_nothing_with_classes_that_come_late(order):
    model = Classifier()
    for n in (1, 2, 3):
        for text, label in zip(*messages(100 * n, order[:n], seed=n), strict=True):
            assert model.learn_one(text, label).predict_one(text) == label
        assert model.classes_.tolist() == sorted(order[:n])
        assert_allclose(model.predict_proba(TEXTS).sum(axis=1), 1)
    assert model.score(*messages(300, order, seed=9)) > 0.88


def test_a_new_class_leaves_the_old_ones_alone():
    model = Classifier(false_positive_rate=0.05).fit(TEXTS, LABELS)
    before = model.predict(NEW_TEXTS)
    model.learn_one("election weather storm", "news")
    assert model.predict_one("election weather storm") == "news"
    assert (model.predict(NEW_TEXTS) == before).mean() > 0.85


def test_a_noisy_table_learned_row_by_row_stays_accurate():
    X, y = noisy(4_000, noise=0.2)
    X = X * [1, 1e3, 1e-3, 1, 1] + [0, 0, 0, 500, 0]
    model, right = Classifier().learn_one(X[0], y[0]), []
    for row, label in zip(X[1:], y[1:], strict=True):
        right.append(model.predict_one(row) == label)
        model.learn_one(row, label)
    assert np.mean(right[1_000:]) > Classifier().fit(X, y).evaluation_.accuracy - 0.02


def test_small_noisy_batches_are_not_taken_for_corrections():
    X, y = noisy(3_000, noise=0.3)
    model, scores = Classifier().fit(X[:2_000], y[:2_000]), []
    for start in range(2_000, 2_400, 8):
        scores.append(model.partial_fit(X[start : start + 8], y[start : start + 8]).score(X, y))
    assert min(scores) > 0.8


def test_a_correction_beside_numbers_lies_in_the_words():
    rows = [{"text": text, "size": len(text)} for text in TEXTS]
    model = Classifier().fit(rows, LABELS)
    before = model.learner_.coef_[0, 0], model.decision_function(rows[1:]).mean()
    model.learn_one(rows[0], OTHER[model.predict_one(rows[0])])
    assert model.learner_.coef_[0, 0] == pytest.approx(before[0], abs=0.01)
    assert model.decision_function(rows[1:]).mean() == pytest.approx(before[1], abs=0.05)


def test_a_column_that_was_constant_can_still_be_learned():
    X, y = noisy(1_500, 1, noise=0)
    X = np.column_stack([X, np.random.default_rng(1).normal(size=1_500)])
    model = Classifier().fit(X[:100] * [0, 1], y[:100])
    for row, label in zip(X[100:], y[100:], strict=True):
        model.learn_one(row, label)
    assert model.score(X, y) > 0.9


def test_a_first_message_of_one_word_starts_a_text_column():
    model = Classifier().learn_one({"said": "ok", "n": 1}, "ham")
    model.partial_fit([{"said": text, "n": 1} for text in TEXTS], LABELS)
    assert model.score([{"said": text, "n": 1} for text in NEW_TEXTS], NEW_LABELS) > 0.88


def test_new_categories_and_sparse_features_are_taken_in():
    frame = pl.DataFrame({"town": ["Oslo", "Rome"] * 50, "n": [1.0, 2, 3, 4] * 25})
    model = Classifier().fit(frame, ["cold", "warm"] * 50)
    model.learn_one({"town": "Nuuk", "n": 4.0}, "cold")
    assert "town = Nuuk" in model.explain()["feature"]
    assert model.predict_one({"town": "nuuk", "n": 4.0}) == "cold"
    model = Classifier().fit(sparse.eye_array(10, format="csr"), [0, 1] * 5)
    wider = sparse.eye_array(12, format="csr")[10:]
    assert model.correct(wider, [1, 0]).predict(wider).tolist() == [1, 0]


@pytest.mark.parametrize("text", [True, False])
def test_learning_after_save_and_load_equals_learning_without(tmp_path, text):
    X, y = (TEXTS, LABELS) if text else noisy(600, noise=0.3)
    kept = Classifier().fit(X[:500], y[:500])
    save(kept, tmp_path / "m")
    for start in range(500, 600, 10):
        reloaded = load(tmp_path / "m")
        for model in kept, reloaded:
            model.partial_fit(X[start : start + 9], y[start : start + 9])
            model.learn_one(X[start + 9], y[start + 9])
        save(reloaded, tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").decision_function(X), kept.decision_function(X))


def test_bad_rows_leave_the_model_as_it_was():
    X, y = noisy()
    model = Classifier().fit(X, y)
    before = pickle.dumps(model)
    for rows, labels in [(X[:, :3], y), (X * np.inf, y), (X, y.astype(str)), (X, X[:, 0])]:
        with pytest.raises(DataError):
            model.partial_fit(rows, labels)
    assert pickle.dumps(model) == before
    with pytest.raises(DataError, match="Only a linear rule"):
        Classifier(KernelPerceptron()).fit(X, y).learn_one(X[0], 1)


@pytest.mark.parametrize("positive", [None, "ham"])
def test_the_false_positive_rate_holds_on_new_messages(positive):
    model = Classifier(false_positive_rate=0.01, positive=positive).fit(*messages(3_000, stray=0.4))
    texts, labels = messages(4_000, seed=1, stray=0.4)
    blocked = model.predict(texts) == (positive or "spam")
    good = np.array(labels) != (positive or "spam")
    assert 0.002 < blocked[good].mean() < 0.02
    assert blocked[~good].mean() > 0.3


def test_a_rate_too_low_to_measure_is_mentioned():
    with pytest.warns(DataWarning, match="can vouch for"):
        Classifier(false_positive_rate=1e-6).fit(TEXTS, LABELS)


def test_text_beside_numbers_and_categories():
    random = np.random.default_rng(0)
    trusted = random.random(600) < 0.3
    frame = pl.DataFrame(
        {
            "words": TEXTS,
            "reputation": trusted * 5 + random.normal(size=600),
            "via": ["a", "b"] * 300,
        }
    )
    model = Classifier().fit(frame, np.where(trusted, "ham", LABELS))
    assert model.evaluation_.accuracy > 0.92
    parts = model.explain(frame[:1])
    assert_allclose(parts["contribution"].sum(), model.decision_function(frame[:1]), 1e-5)


def test_explain_names_the_words_and_the_file_holds_none(tmp_path):
    model = Classifier().fit(TEXTS, LABELS)
    assert model.explain(["please claim this today"])["value"][0] == "claim"
    save(model, tmp_path / "m")
    assert b"claim" not in pickle.dumps(load(tmp_path / "m"))


def test_correcting_a_blank_message_leaves_the_others_alone():
    model = Classifier().fit(TEXTS, LABELS)
    before = model.decision_function(NEW_TEXTS)
    model.learn_one("", OTHER[model.predict_one("")])
    assert_allclose(model.decision_function(NEW_TEXTS), before, atol=0.01)


@pytest.mark.parametrize("text", ["", "  ", "🎉🎉", "\ud83d free", "cash " * 2_000_000], ids=len)
def test_odd_texts(text):
    model = Classifier().fit([*TEXTS, text], [*LABELS, "spam"])
    wanted = OTHER[model.predict([text])[0]]
    assert model.learn_one(text, wanted).predict([text]).tolist() == [wanted]
