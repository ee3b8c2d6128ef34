"""`plot.decision_regions` against mlxtend's, from the call to a finished PNG."""

import io
import warnings
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from mlxtend.plotting import plot_decision_regions
from sklearn.datasets import load_iris, make_moons
from sklearn.svm import SVC

from benchmarks.measure import Timing, seconds
from rosenblatt import Perceptron, plot


def picture(draw):
    figure = Figure()
    with warnings.catch_warnings(action="ignore"):
        draw(ax=figure.add_subplot())
        figure.savefig(io.BytesIO(), format="png")


def run():
    flowers, species = load_iris(return_X_y=True)
    random = np.random.default_rng(0)
    sides = random.integers(2, size=1_000_000)
    clouds = random.normal(size=(len(sides), 2)) + 3 * sides[:, None]
    jobs = {
        "perceptron, 150 rows": (Perceptron(), flowers[:, [0, 2]], species),
        "RBF SVC, 500 rows": (SVC(), *make_moons(500, noise=0.25, random_state=0)),
        "perceptron, 1,000,000 rows": (Perceptron(), clouds, sides),
    }
    empty = seconds(partial(picture, lambda ax: None), 15)
    yield f"Each time includes {empty * 1e3:.0f} ms that Matplotlib takes for empty axes."
    for name, (model, X, y) in jobs.items():
        model.fit(X, y)
        ours = seconds(partial(picture, partial(plot.decision_regions, model, X, y)), 15)
        theirs = seconds(partial(picture, partial(plot_decision_regions, X, y, model)), 15)
        share = f"{(theirs - empty) / (ours - empty):.1f}x without the empty axes"
        remark = share + "; we draw a sample of the rows" * (len(X) > 2_000)
        yield Timing(f"decision regions to PNG, {name}", ours, "mlxtend", theirs, remark)
