import json
import os
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from fixtures import KINDS, ROWS, SAVED, X, Y, scores
from hypothesis import given
from hypothesis import strategies as st
from messages import messages
from numpy.testing import assert_allclose, assert_array_equal
from reference import noisy
from sklearn.linear_model import LogisticRegression

from rosenblatt import Classifier, ModelFileError, Perceptron, load, save
from rosenblatt.model_file import to_bytes
from rosenblatt.model_file.archive import DOCUMENT, FORMAT_VERSION

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")
SAVED_MODELS = sorted(SAVED.glob("*/*.model"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for kind, fit in KINDS.items():
        save(fit(), folder / kind)
    return folder


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, json.dumps(change(json.loads(data))) if name == DOCUMENT else data)
    return target


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_comes_back_whole(files, kind):
    model, loaded = KINDS[kind](), load(files / kind)
    rows = ROWS[kind]
    assert_array_equal(scores(loaded, rows), scores(model, rows))
    assert (repr(loaded), loaded.predict(rows).dtype) == (repr(model), model.predict(rows).dtype)
    assert str(getattr(loaded, "evaluation_", None)) == str(getattr(model, "evaluation_", None))
    assert getattr(loaded, "n_units_", 0) == getattr(model, "n_units_", 0)
    assert kind not in ("classifier-units", "regressor") or loaded.n_units_
    assert getattr(loaded, "history_", None) == getattr(model, "history_", None)
    assert to_bytes(loaded) == (files / kind).read_bytes()
    if kind != "classifier-kernel":
        y = model.predict(rows)[::-1]
        assert to_bytes(loaded.partial_fit(rows, y)) == to_bytes(model.partial_fit(rows, y))


@pytest.mark.parametrize("kind", ["datetime64[D]", "datetime64[s]", "timedelta64[s]"])
def test_labels_that_are_dates_or_durations(tmp_path, kind):
    y = (Y > 0).astype(int).astype(kind)
    save(model := Classifier(positive=y.min().item()).fit(X, y), tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert (loaded.positive, loaded.evaluation_.classes) == (y.min().item(), np.unique(y).tolist())


@pytest.mark.parametrize("path", SAVED_MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_models_of_every_format_version_still_open(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    model = load(path)
    if hasattr(model, "classes_"):
        assert model.predict(expected["rows"]).tolist() == expected["predictions"]
    assert_allclose(scores(model, expected["rows"]), expected["scores"], 1e-5, 1e-6)


@pytest.mark.parametrize("path", SAVED_MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_they_save_again_and_go_on_learning(path, tmp_path):
    rows, model = json.loads(path.with_suffix(".json").read_text())["rows"], load(path)
    save(model, tmp_path / "m")
    assert_array_equal(scores(load(tmp_path / "m"), rows), scores(model, rows))
    if path.stem != "classifier-kernel":
        before = model.predict(rows)
        after = model.partial_fit(rows, before).predict(rows)
        if hasattr(model, "classes_"):
            assert (after == before).mean() > 0.8
        else:
            assert_allclose(after, before, atol=0.2 * before.std())


def test_a_correction_to_a_version_1_filter_leaves_other_messages_alone():
    model, (texts, _) = load(SAVED / "version-1" / "text.model"), messages(500, seed=1)
    before, slip = model.predict(texts), "thanks for the lunch and the notes, Zenobia"
    assert model.learn_one(slip, "spam").predict_one(slip) == "spam"
    assert (model.predict(texts) == before).mean() > 0.98


def test_a_document_may_gain_fields_but_a_new_kind_needs_a_new_release(files, tmp_path):
    def extend(document):
        for part in document, *(document[name] for name in ("settings", "prediction", "learning")):
            part["from a later release"] = 1
        return document

    def renew(document):
        document["prediction"]["transforms"][0]["kind"] = "splines"
        return document

    models = load(files / "table"), load(rewritten(files / "table", tmp_path / "m", extend))
    assert_array_equal(*(model.decision_function(ROWS["table"]) for model in models))
    with pytest.raises(ModelFileError, match=r"splines.*Upgrade"):
        load(rewritten(files / "table", tmp_path / "m", renew))


def test_an_unknown_set_of_text_features_needs_a_new_release(files, tmp_path):
    def renew(document):
        document["prediction"]["text_feature_set"] = 3
        return document

    with pytest.raises(ModelFileError, match=r"feature set 3.*Upgrade"):
        load(rewritten(files / "text", tmp_path / "m", renew))


def test_a_version_1_model_keeps_its_features_row_by_row():
    model, (texts, labels) = load(SAVED / "version-1" / "text.model"), messages(20, seed=1)
    model.learn_one("a new message altogether", labels[0])
    assert model.encoder_.layout.text_feature_set == 1
    singly = [[*model.predict_proba_one(text).values()] for text in texts]
    assert_allclose(singly, model.predict_proba(texts), 1e-6)


def test_every_kind_has_a_saved_model():
    assert {path.stem for path in (SAVED / "version-1").glob("*.model")} <= set(KINDS)
    newest = {path.stem for path in (SAVED / f"version-{FORMAT_VERSION}").glob("*.model")}
    assert newest == set(KINDS)


def test_the_last_bit_and_the_column_names_survive(tmp_path):
    gate = pd.DataFrame({"words": [0, 0, 1, 1], "sender": [0, 1, 0, 1]})
    model = Perceptron(0.1, ties="positive", shuffle=False, trace=True).fit(gate, [0, 0, 0, 1])
    save(model, tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert loaded.predict(gate).tolist() == [0, 0, 0, 1]
    assert loaded.feature_names_in_.tolist() == ["words", "sender"]
    assert_array_equal(loaded.trace_["coef"], model.trace_["coef"])


def test_foreign_truncated_and_newer_files(files, tmp_path):
    whole, path = (files / "table").read_bytes(), tmp_path / "m"
    for data, message in [
        (b"", "not a Rosenblatt model"),
        (pickle.dumps(Perceptron()), "not a Rosenblatt model"),
        (whole[:-30], "truncated or corrupt"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ModelFileError, match=message):
            load(path)
    with pytest.raises(ModelFileError, match=r"newer.*Upgrade"):
        load(rewritten(files / "table", path, lambda found: {**found, "format_version": 3}))


def test_an_array_past_the_limit_is_refused_before_it_is_made(files, tmp_path):
    def enlarge(document):
        document["prediction"]["weights"]["shape"] = [2, 1, 10**12]
        return document

    with pytest.raises(ModelFileError, match="limit"):
        load(rewritten(files / "perceptron", tmp_path / "m", enlarge))


@pytest.mark.parametrize(
    "model", [Perceptron(), LogisticRegression().fit(*noisy()), Classifier(LogisticRegression())]
)
def test_what_cannot_be_saved_is_refused(tmp_path, model):
    with pytest.raises(ModelFileError):
        save(model.fit(*noisy()) if isinstance(model, Classifier) else model, tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_previous_model(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    save(KINDS["perceptron"](), tmp_path / "m")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(KINDS["adaline"](), tmp_path / "m")
    assert (type(load(tmp_path / "m")), len(list(tmp_path.iterdir()))) == (Perceptron, 1)


@given(st.sampled_from(list(KINDS)), st.integers(0, 10**6), st.integers(1, 255))
def test_a_changed_byte_is_caught_or_harmless(files, kind, place, bits):
    data = bytearray((files / kind).read_bytes())
    data[place % len(data)] ^= bits
    (files / "changed").write_bytes(data)
    try:
        model = load(files / "changed")
    except ModelFileError:
        return
    assert_array_equal(*(scores(m, ROWS[kind]) for m in (model, load(files / kind))))
