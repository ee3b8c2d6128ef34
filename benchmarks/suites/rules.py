"""The linear rules through `fit`, input checks included, against scikit-learn on both cores."""

import numpy as np
from river import linear_model as river
from scipy import sparse, stats
from sklearn import linear_model
from sklearn.datasets import load_iris

from benchmarks.measure import FASHION_MNIST, Timing, fashion_mnist, seconds
from benchmarks.problems import dense_problem, read_seconds, sparse_problem
from rosenblatt import Adaline, AdalineSGD, Perceptron

ORDERS = "unshuffled", "shuffled", "fully shuffled"


def problems():
    for shape in [(1_000_000, 2), (1_000_000, 20), (200_000, 100), (20_000, 2_000)]:
        yield f"{shape[0]:,} x {shape[1]:,}", dense_problem(*shape)
    for filled in (20, 75):
        yield f"sparse 500,000 rows of {filled}", sparse_problem(500_000, 100_000, filled)
    if FASHION_MNIST.exists():
        yield "Fashion-MNIST", fashion_mnist()


def versus(job, ours, theirs, X, y, remark=""):
    times = [seconds(lambda model=model: model.fit(X, y), patience=2) for model in (ours, theirs)]
    return Timing(job, times[0], "scikit-learn", times[1], remark)


def ten_epochs():
    ratios = {order: [] for order in ORDERS}
    for name, (X, y) in problems():
        reading = 10 * read_seconds(X)
        for order, found in ratios.items():
            shuffle = order != "unshuffled"
            if order == "fully shuffled":  # Rows that are sorted by class are not shuffled in runs.
                X, y = X[by_class := np.argsort(y, kind="stable")], y[by_class]
            timing = versus(
                f"10 {order} epochs, {name}",
                Perceptron(max_iter=10, n_iter_no_change=None, shuffle=shuffle),
                linear_model.Perceptron(max_iter=10, tol=None, shuffle=shuffle, n_jobs=-1),
                X,
                y,
            )
            timing.remark = f"{timing.ours / reading:.1f}x the reading time"
            found.append(timing.ratio)
            yield timing
    for order, found in ratios.items():
        yield f"Geometric mean over the {order} jobs: {stats.gmean(found):.1f}x."


def numpy_adaline(X, y, rate, epochs):
    weights, bias, losses = np.zeros(X.shape[1]), 0.0, []
    for _ in range(epochs):
        errors = y - X @ weights - bias
        weights += rate * (X.T @ errors)
        bias += rate * errors.sum()
        losses.append(errors @ errors / 2)


def adalines():
    for shape in [(1_000_000, 20), (200_000, 100)]:
        X, y = dense_problem(*shape)
        theirs = linear_model.SGDClassifier(
            "squared_error",
            penalty=None,
            learning_rate="constant",
            eta0=1e-3,
            max_iter=10,
            tol=None,
        )
        job = f"AdalineSGD, 10 epochs, {shape[0]:,} x {shape[1]}"
        yield versus(job, AdalineSGD(1e-3, 10, tol=None), theirs, X, y)
    ours = seconds(lambda: Adaline(1e-6, 100, tol=None).fit(X, y))
    theirs = seconds(lambda: numpy_adaline(X, 2.0 * y - 1, 1e-6, 100))
    yield Timing("Adaline, 100 epochs, 200,000 x 100", ours, "a NumPy loop", theirs)


def defaults():
    X, y = dense_problem(1_100_000, 20, noise=0.1)
    models = Perceptron(), linear_model.Perceptron()
    timing = versus("Defaults, 1,000,000 x 20, 10% noise", *models, X[:1_000_000], y[:1_000_000])
    scores = (f"{model.score(X[1_000_000:], y[1_000_000:]):.1%}" for model in models)
    timing.remark = " against ".join(scores)
    yield timing
    for name, rows in [
        ("1,000,000 x 20", X[:1_000_000]),
        ("sparse", sparse.csr_array(X[:500_000])),
    ]:
        ours, theirs = (seconds(lambda m=model, X=rows: m.predict(X)) for model in models)
        yield Timing(f"predict, {name}", ours, "scikit-learn", theirs)
    yield versus("Defaults, iris", *models, *load_iris(return_X_y=True))


def each_call(call, *columns):
    return seconds(lambda: list(map(call, *columns))) / len(columns[0])


def one_row():
    X, y = dense_problem(5_000, 20)
    ours, theirs = Perceptron().fit(X, y), linear_model.Perceptron().fit(X, y)
    batches = list(X[:500, None]), list(y[:500, None])
    times = each_call(ours.partial_fit, *batches), each_call(theirs.partial_fit, *batches)
    yield Timing("One-row partial_fit, 20 features", times[0], "scikit-learn", times[1])
    theirs, rows, labels = river.Perceptron(), list(X), y.astype(bool).tolist()
    dicts = [dict(enumerate(row)) for row in X.tolist()]
    times = each_call(ours.learn_one, rows, labels), each_call(theirs.learn_one, dicts, labels)
    yield Timing("learn_one, 20 features", times[0], "River", times[1])
    times = each_call(ours.predict_one, rows), each_call(theirs.predict_one, dicts)
    yield Timing("predict_one, 20 features", times[0], "River", times[1])


def run():
    for part in (ten_epochs, adalines, defaults, one_row):
        yield from part()
