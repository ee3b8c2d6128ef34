"""Every form of X gets the scores and classes of a plain product."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import noisy
from scipy import sparse

from rosenblatt import Perceptron
from rosenblatt.columns.matrices import LONG_FRAME
from rosenblatt.threads import in_threads

NAMES = [f"x{n}" for n in range(11)]
FORMS = {
    "Fortran-ordered": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "lists": np.ndarray.tolist,
    "sparse": sparse.csr_array,
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES),
    "pandas of two types": lambda X: pd.DataFrame(X, columns=NAMES).astype({"x3": "float32"}),
    "Polars": lambda X: pl.DataFrame(X, NAMES),
}


@pytest.mark.parametrize("n_classes", [2, 9])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_scores_and_classes(form, n_classes):
    X, y = noisy(3 * LONG_FRAME, 11, n_classes)
    X = X.round()  # Whole numbers, so that there are ties.
    model = Perceptron(max_iter=1, keep="last").fit(form(X[:200]), y[:200])
    expected = X @ model.coef_.T + model.intercept_
    assert_allclose(model.decision_function(form(X)), expected.squeeze())
    codes = expected.argmax(axis=1) if n_classes > 2 else (expected[:, 0] >= 0).astype(int)
    assert_array_equal(model.predict(form(X)), model.classes_[codes])
    for value, name in (np.nan, "NaN"), (np.inf, "infinity"):
        X[-1, -1] = value
        with pytest.raises(ValueError, match=name):
            model.predict(form(X))


@pytest.mark.parametrize("kind", ["pandas", "Polars"])
def test_columns_in_another_order_are_refused(kind):
    X, y = noisy(LONG_FRAME, 11)
    frame = FORMS[kind](X)
    with pytest.raises(ValueError, match="same order"):
        Perceptron(max_iter=1).fit(frame, y).predict(frame[NAMES[::-1]])


@pytest.mark.parametrize("rows", [[[1, 2], [3]], [[1, 2], [3, "x"]], [[], []], [[1, 2], [3, 1j]]])
def test_odd_lists_are_refused(rows):
    with pytest.raises((ValueError, TypeError)):
        Perceptron().fit(rows, [0, 1])


def test_threads_keep_the_order_and_raise_the_first_error():
    assert in_threads(str, range(50), 4) == [str(n) for n in range(50)]
    with pytest.raises(IndexError, match=r"^7$"):
        in_threads(lambda n: n if n < 7 else (_ for _ in ()).throw(IndexError(n)), range(50), 4)
