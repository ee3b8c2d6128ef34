"""Every form of input, and every option, through the call that users make."""

import numpy as np
import pandas as pd
import polars as pl
from mlxtend import classifier as mlxtend
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.measure import Timing, seconds
from benchmarks.problems import dense_problem, read_seconds, sparse_problem
from rosenblatt import Adaline, AdalineSGD, Classifier, Perceptron

EPOCHS = 5


def compare(job, ours, theirs, peer="scikit-learn", remark=""):
    return Timing(job, seconds(ours, patience=1), peer, seconds(theirs, patience=1), remark)


def fits(job, X, y, weights=None, plain=None, theirs=None, **options):
    ours = Perceptron(max_iter=EPOCHS, n_iter_no_change=None, **options)
    peer = linear_model.Perceptron(max_iter=EPOCHS, tol=None, n_jobs=-1, **theirs or {})
    timing = compare(
        job, lambda: ours.fit(X, y, weights), lambda: peer.fit(X, y, sample_weight=weights)
    )
    reading = EPOCHS * read_seconds(X if plain is None else plain)
    timing.remark = f"{timing.ours / reading:.1f}x the reading time"
    if ours.n_iter_ < EPOCHS:
        timing.remark = f"ours converged after {ours.n_iter_} epochs"
    return timing


def forms():
    X, y = dense_problem(300_000, 30, seed=7)
    words = np.array(["no", "yes"])[y]
    for name, form, labels in [
        ("float32", X.astype(np.float32), y),
        ("Fortran-ordered", np.asfortranarray(X), y),
        ("strided", X.repeat(2, axis=1)[:, ::2], y),
        ("integer", (X * 10).astype(int), y),
        ("boolean", X > 0, y),
        ("pandas", pd.DataFrame(X), pd.Series(y)),
        ("Polars", pl.DataFrame(X), pl.Series(y)),
        ("Python lists", X.tolist(), y.tolist()),
        ("string labels", X, words),
        ("pandas string labels", X, pd.Series(words)),
    ]:
        yield fits(f"fit, {name}", form, labels, plain=X)
        if "labels" not in name:
            ours, peer = Perceptron().fit(form, y), linear_model.Perceptron().fit(form, y)
            calls = (lambda model=model, X=form: model.predict(X) for model in (ours, peer))
            yield compare(f"predict, {name}", *calls)
    yield fits("fit, sample weights", X, y, np.random.default_rng(0).random(len(y)))
    yield fits(
        "fit, class weights", X, y, class_weight="balanced", theirs={"class_weight": "balanced"}
    )
    yield fits("fit, pocket", X, y, keep="pocket")
    yield fits("fit, trace", X, y, trace=True)
    yield fits("fit, margin", X, y, margin=30)
    ours, peer = Perceptron(), linear_model.Perceptron()
    calls = (lambda model=model: cross_val_score(model, X, y) for model in (ours, peer))
    yield compare("cross_val_score", *calls)
    calls = (
        lambda model=model: [
            model.partial_fit(X[n : n + 100], y[n : n + 100], [0, 1]) for n in range(200)
        ]
        for model in (ours, peer)
    )
    yield compare("200 partial_fit calls of 100 rows", *calls)


def shapes():
    yield fits("fit, 30% label noise", *dense_problem(300_000, 30, noise=0.3))
    yield fits("fit, 300 x 10", *dense_problem(300, 10))
    yield fits("fit, 500 x 100,000", *dense_problem(500, 100_000))
    yield fits("fit, sparse, 2,000,000 columns", *sparse_problem(100_000, 2_000_000, 40))
    for name, X, y in [
        ("120 x 60,000", *dense_problem(120, 60_000)),
        ("200,000 x 54, 7 classes", *dense_problem(200_000, 54, n_classes=7)),
        ("30,000 x 50, 100 classes", *dense_problem(30_000, 50, n_classes=100)),
    ]:
        yield fits(f"fit, {name}", X, y)
        models = Perceptron(max_iter=1).fit(X, y), linear_model.Perceptron(max_iter=1).fit(X, y)
        yield compare(f"predict, {name}", *(lambda m=model, X=X: m.predict(X) for model in models))
    yield fits("fit, 100 classes, joint", X, y, multiclass="joint")


def adalines():
    for shape in (100, 2), (50_000, 30), (2_000, 5_000):
        X, y = dense_problem(*shape)
        rate, size = 0.1 / X.size, f"{shape[0]:,} x {shape[1]:,}"
        batch, mini = (mlxtend.Adaline(rate, 50, n) for n in (1, max(1, len(y) // 32)))
        for job, ours, theirs, peer in [
            ("Adaline, 50 epochs", Adaline(rate, 50, tol=None), batch, "mlxtend"),
            (
                "AdalineSGD, batches of 32",
                AdalineSGD(rate, 50, tol=None, batch_size=32),
                mini,
                "mlxtend",
            ),
            ("Adaline()", Adaline(), linear_model.RidgeClassifier(), "RidgeClassifier"),
        ]:
            calls = (lambda model=model, X=X, y=y: model.fit(X, y) for model in (ours, theirs))
            yield compare(f"{job}, {size}", *calls, peer)


def practical():
    """`Classifier.fit` also measures and calibrates, so the peer cross-validates or holds out."""
    for n_rows, n_columns in (500, 10), (500_000, 20), (500, 20_000):
        X, y = dense_problem(n_rows, n_columns)
        frame = pd.DataFrame(X).add_prefix("x").assign(town=(X[:, 0] * 5).astype(int).astype(str))
        frame["town"] = "town " + frame["town"]
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), ["town"]), remainder=StandardScaler()
        )
        ours, peer = Classifier(), make_pipeline(encoder, linear_model.Perceptron())
        folds = 5 if n_rows < 20_000 else [np.split(np.arange(n_rows), [n_rows * 4 // 5])]

        def theirs(peer=peer, frame=frame, y=y, folds=folds):
            cross_val_score(peer, frame, y, cv=folds)
            peer.fit(frame, y)

        size = f"pandas, {n_rows:,} x {n_columns:,}"
        yield compare(f"Classifier.fit, {size}", lambda m=ours, X=frame, y=y: m.fit(X, y), theirs)
        calls = (lambda model=model, X=frame: model.predict(X) for model in (ours, peer))
        yield compare(f"Classifier.predict, {size}", *calls)


def run():
    for part in (forms, shapes, adalines, practical):
        yield from part()
