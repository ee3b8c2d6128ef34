"""`separability` against one linear programme over all the rows."""

import time

import numpy as np
from scipy.optimize import linprog

from benchmarks.measure import Timing, seconds
from rosenblatt import separability


def linear_programme(X, y):
    """Whether some plane gives every row y(w·x + b) >= 1."""
    Z = np.c_[X, np.ones(len(X))] * np.where(y, 1, -1)[:, None]
    return linprog(np.zeros(Z.shape[1]), -Z, -np.ones(len(Z)), bounds=(None, None)).success


def run():
    random = np.random.default_rng(0)
    X = random.normal(size=(200_000, 50))
    scores, noise = X @ random.normal(size=50), random.normal(size=len(X))
    for name, y in {"separable": scores > 0, "overlapping": scores + noise > 0}.items():
        start = time.perf_counter()
        verdict = linear_programme(X, y)
        theirs = time.perf_counter() - start
        assert separability(X, y).separable is verdict
        ours = seconds(lambda y=y: separability(X, y), repeats=3)
        yield Timing(f"separability, 200,000 x 50, {name}", ours, "SciPy linprog", theirs)
