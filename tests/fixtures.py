"""A small model of each kind. `python tests/fixtures.py` saves them for a new format version."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from messages import messages
from reference import noisy
from scipy import sparse

from rosenblatt import (
    Adaline,
    AdalineRegressor,
    AdalineSGD,
    AdalineSGDRegressor,
    Classifier,
    KernelPerceptron,
    Perceptron,
    Regressor,
    load,
    save,
)
from rosenblatt.cli import main
from rosenblatt.model_file.archive import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"
X, Y = noisy(60, 3, 3)
TEXTS, LABELS = messages(60)
TABLE = [
    {
        "id": n,
        "size": None if n % 9 == 0 else float(np.exp(2 * x[0])),
        "colour": ["red", "green"][int(x[1] > 0)],
        "open": bool(x[2] > 0),
        "day": f"2024-{1 + n % 12:02}-{1 + n % 28:02}",
        "text": text,
    }
    for n, (x, text) in enumerate(zip(X, TEXTS, strict=True))
]
WIDE = np.where(np.random.default_rng(0).random((60, 30)) < 0.1, 2.0, 0)

NAMED = pl.DataFrame(X, ["a", "b", "c"]).to_dicts()
NUMBERS = X @ [1.0, 2.0, 3.0] + Y
# No line fits a product, so models of these have units.
SQUARE = np.random.default_rng(0).uniform(-1, 1, (300, 2)).round(1)
BENT = [{"a": a, "b": b, "side": "left" if a < 0 else "right"} for a, b in SQUARE.tolist()]
PRODUCT = SQUARE.prod(axis=1)
# Keys that come and go, and are therefore no columns.
EVENTS = [
    {"size": x[0], "colour": row["colour"], **({f"tag {n % 5}": x[1], "via": "web"} if n else {})}
    for n, (x, row) in enumerate(zip(X.tolist(), TABLE, strict=True))
]


def learned_online():
    model = Classifier()
    for row, label in zip(EVENTS, Y.tolist(), strict=True):
        model.learn_one(row, label)
    return model


def trained_unscaled():
    """By the command, which alone records a rule's table, with one of its columns left out."""
    with TemporaryDirectory() as folder:
        data, path = f"{folder}/rows.csv", f"{folder}/model"
        pl.DataFrame(NAMED).with_columns(label=Y).write_csv(data)
        flags = ["--unscaled", "--ignore", "b", "--epochs", "3", "--json"]
        assert main(["train", data, *flags, "-o", path]) == 0
        return load(path)


KINDS = {
    "perceptron": lambda: Perceptron(keep="pocket", max_iter=5).fit(X, Y),
    "perceptron-penalised": lambda: Perceptron(
        penalty="elasticnet", alpha=0.01, early_stopping=True, max_iter=5
    ).fit(X, Y > 0),
    "perceptron-unscaled": trained_unscaled,
    "adaline": lambda: Adaline(class_weight={0: 2.0}).fit(X, Y),
    "adaline-sgd": lambda: AdalineSGD(max_iter=5).fit(X, Y > 0),
    "adaline-regressor": lambda: AdalineRegressor().fit(X, NUMBERS),
    "adaline-sgd-regressor": lambda: AdalineSGDRegressor(max_iter=5).fit(X, NUMBERS),
    "kernel": lambda: KernelPerceptron(keep="vote", max_iter=3).fit(X, Y),
    "classifier-kernel": lambda: Classifier(KernelPerceptron(max_iter=3)).fit(X, Y),
    "classifier-rule": lambda: Classifier(Perceptron(max_iter=3), costs=(1, 5)).fit(X, Y > 0),
    "classifier-threshold": lambda: Classifier(threshold=0.3, ignore=["c"]).fit(NAMED, Y > 0),
    "classifier-units": lambda: Classifier().fit(BENT, PRODUCT > 0),
    "classifier-online": learned_online,
    "regressor": lambda: Regressor().fit(BENT, np.sign(PRODUCT)),
    "table": lambda: Classifier().fit(TABLE, Y),
    "sparse": lambda: Classifier().fit(sparse.csr_array(WIDE), Y),
    "text": lambda: (
        Classifier(false_positive_rate=0.1).fit(TEXTS, LABELS).learn_one("免费 ＣＡＳＨ 🎉", "spam")
    ),
}
ROWS = dict.fromkeys(KINDS, X[:6].tolist())
ROWS |= {"table": TABLE[:6], "sparse": WIDE[:6].tolist(), "text": [*TEXTS[:5], "免费 Cash 🎉"]}

ROWS |= {"classifier-threshold": NAMED[:6], "classifier-online": EVENTS[:6]}
ROWS |= {"classifier-units": BENT[:6], "regressor": BENT[:6]}
ROWS["perceptron-unscaled"] = X[:6, [0, 2]].tolist()


def scores(model, rows):
    return getattr(model, "decision_function", model.predict)(rows)


if __name__ == "__main__":
    folder = SAVED / f"version-{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    for kind, fit in KINDS.items():
        model, rows = fit(), ROWS[kind]
        save(model, folder / f"{kind}.model")
        found = {"predictions": model.predict(rows), "scores": scores(model, rows)}
        record = {"rows": rows, **{name: values.tolist() for name, values in found.items()}}
        (folder / f"{kind}.json").write_text(json.dumps(record) + "\n")
