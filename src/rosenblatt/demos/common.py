"""The data and the sums that several demos share."""

from collections.abc import Iterable

import numpy as np
from sklearn.datasets import load_iris

IRIS_FEATURES = ("sepal length (cm)", "petal length (cm)")
STANDARD_FEATURES = ("sepal length (standardised)", "petal length (standardised)")


def two_irises() -> tuple[np.ndarray, np.ndarray]:
    """Fisher's 50 setosa and 50 versicolor flowers, by sepal and petal length."""
    iris = load_iris()
    return iris.data[:100, [0, 2]], iris.target_names[iris.target[:100]]


def curvatures(X: np.ndarray) -> np.ndarray:
    """The eigenvalues of XᵀX, with a column of ones for the bias, from the least."""
    with_bias = np.column_stack([X, np.ones(len(X))])
    return np.linalg.eigvalsh(with_bias.T @ with_bias)


def listed(values: Iterable[float]) -> str:
    return ", ".join(f"{round(value, 12) + 0.0:.6g}" for value in values).replace("-", "−")
