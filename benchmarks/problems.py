"""Generated classification problems: a random plane, and a share of flipped labels."""

import numpy as np
from scipy import sparse

from benchmarks.measure import seconds


def labels_for(X, random, noise, n_classes=2):
    y = (X @ random.normal(size=(X.shape[1], n_classes))).argmax(axis=1)
    flipped = random.random(len(y)) < noise
    y[flipped] = (y[flipped] + random.integers(1, n_classes, flipped.sum())) % n_classes
    return y


def dense_problem(n_rows, n_features, noise=0.02, n_classes=2, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_features))
    return X, labels_for(X, random, noise, n_classes)


def sparse_problem(n_rows, n_features, filled, noise=0.02):
    random = np.random.default_rng(0)
    columns = random.integers(n_features, size=n_rows * filled, dtype=np.int32)
    starts = np.arange(0, len(columns) + 1, filled, dtype=np.int32)
    X = sparse.csr_array((random.normal(size=len(columns)), columns, starts), (n_rows, n_features))
    X.sum_duplicates()
    return X, labels_for(X, random, noise)


def read_seconds(X):
    """The time for one core to read X once."""
    arrays = [X.data, X.indices] if sparse.issparse(X) else [X]
    return seconds(lambda: [array.view(f"u{array.itemsize}").max() for array in arrays])
