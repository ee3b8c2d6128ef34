"""What the features of text let a model learn, also from long texts and in many classes."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from messages import topics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, random_array
from scipy.special import softmax
from sklearn.metrics import log_loss

from rosenblatt import Classifier, load, save
from rosenblatt.engine.block import Block
from rosenblatt.engine.driver import train
from rosenblatt.engine.loops.rows import Settings
from rosenblatt.engine.source import InMemory
from rosenblatt.engine.state import State
from rosenblatt.features.hashing import hash_texts
from rosenblatt.training import supported

pytestmark = pytest.mark.slow


def long_texts(count, size, seed):
    """Every text has the same four telling words, late, and only their order gives its class."""
    random = np.random.default_rng(seed)
    letters = random.choice([*"abcdefghij"], (count, size, 3))
    liked, endings = random.random(count) < 0.5, ["not good very bad", "not bad very good"]
    return [
        f"{' '.join(map(''.join, words))} {endings[like]}"
        for words, like in zip(letters, liked.tolist(), strict=True)
    ], liked


def test_the_order_of_words_is_learned_and_explained():
    model, (texts, liked) = Classifier().fit(*long_texts(300, 80, 0)), long_texts(200, 80, 1)
    assert model.score(texts, liked) == 1
    strongest = model.explain([texts[liked.argmax()]])["value"][:3]
    assert set(strongest) == {"not bad", "bad very", "very good"}


def test_long_texts_drop_the_features_that_only_one_has_and_still_take_corrections():
    texts, liked = long_texts(300, 600, 0)
    model, rows = Classifier().fit(texts, liked), np.bincount(hash_texts(texts).indices)
    assert_array_equal(model.encoder_.transforms["text"].buckets, np.flatnonzero(rows > 1))
    (slip, *others), (truth, *truths) = long_texts(100, 600, 1)
    assert model.learn_one(slip, not truth).predict_one(slip) != truth
    assert model.score(others, truths) == 1


@pytest.mark.parametrize("seed", range(3))
def test_supported_steps_equal_dense_ones_under_a_mask(seed):
    random = np.random.default_rng(seed)
    X = random_array((40, 15), density=0.3, format="csr", dtype=np.float32, rng=random)
    block = Block(X, random.integers(6, size=40, dtype=np.int16), random.random(40) + 0.5)
    mask, rates = random.random((16, 6)) < 0.6, random.random(16) / 2
    lists = csr_array(mask).indptr.astype(np.int64), csr_array(mask).indices.astype(np.uint16)
    settings = Settings(1.0, 1.0, joint=True, averages=True)
    steps = supported.SupportedSteps(settings, False, 1, rates=rates, lists=lists, n_classes=6)
    train(InMemory(block), steps, state := State.starting_from(np.zeros((1, mask.sum())), 0), 2)
    state.changed("average")

    weights, history = np.zeros(mask.shape), []
    for i in [*range(40)] * 2:
        row = np.append(X[[i]].toarray(), 1)
        errors = np.eye(6)[block.targets[i]] - softmax(row @ weights)
        weights = weights + block.row_weights[i] * mask * np.outer(rates * row, errors)
        history.append(weights)
    assert_allclose(state.kept()[0], np.mean(history, axis=0)[mask], atol=1e-4)


@pytest.mark.parametrize("beside_a_number", [False, True])
def test_many_classes_keep_the_features_there_is_room_for(monkeypatch, tmp_path, beside_a_number):
    def rows(each, seed):
        texts, labels = topics(200, each, seed)
        noise = np.random.default_rng(seed).normal(size=len(texts))
        return pl.DataFrame({"text": texts} | ({"n": noise} if beside_a_number else {})), labels

    (X, y), (fresh, truth) = rows(30, 0), rows(10, 1)
    monkeypatch.setattr(supported, "MOST_WEIGHTS", 2**21)
    model = Classifier().fit(X, y)
    accuracy, chances = model.score(fresh, truth), model.predict_proba(fresh)
    assert model.model_.weights.values.size <= 2**21
    assert accuracy > 0.8  # With every weight, it is 0.83.
    assert model.evaluation_.accuracy == pytest.approx(accuracy, abs=0.05)
    scores = model.decision_function(fresh)
    losses = [log_loss(truth, softmax(scale * scores, axis=1)) for scale in (1, 0.7, 0.85, 1.2)]
    assert losses[0] < 1.03 * min(losses)

    save(model, tmp_path / "m")
    assert_array_equal((model := load(tmp_path / "m")).predict_proba(fresh), chances)
    for row in rows(1, 2)[0][:5].to_dicts():
        assert model.learn_one(row, "topic 7").predict_one(row) == "topic 7"
    assert model.score(fresh, truth) > accuracy - 0.01


def test_heavier_rows_count_for_more_among_many_classes():
    texts, labels = topics(200, 30)
    disputed, rivals = ["a disputed phrase", "words in question"], ["topic 1", "topic 2"]
    texts, labels = [*texts, *np.repeat(disputed, 2).tolist()], [*labels, *rivals * 2]
    model = Classifier().fit(texts, labels, sample_weight=[*[1] * 6_000, 3, 1, 1, 3])
    assert model.predict(disputed).tolist() == rivals


def test_900_classes_take_little_memory():
    texts, labels = topics(900, 10)
    tracemalloc.start()
    try:
        Classifier().fit(texts, labels)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 600e6
