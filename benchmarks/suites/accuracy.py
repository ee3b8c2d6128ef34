"""`Classifier` against standardised, one-hot logistic regression, on the same folds."""

import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler

from benchmarks.measure import DATA
from benchmarks.tables import TABLES
from rosenblatt import Classifier, evaluate, read


def logistic_regression(X, y):
    """It is spared the row ids, as `Classifier` spares itself."""
    if not isinstance(X, pl.DataFrame):
        return make_pipeline(MaxAbsScaler(), LogisticRegression(max_iter=1000))
    used = Classifier().fit(X, y).encoder_.layout.used
    words = [name for name in used if X[name].dtype == pl.String]
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), [n for n in used if n not in words]),
        (OneHotEncoder(handle_unknown="ignore"), words),
    )
    return make_pipeline(encoder, LogisticRegression(max_iter=1000))


def run():
    if DATA is None:
        yield "Set ROSENBLATT_DATA to the folder of public tables."
        return
    yield "| Table | Rows | Rosenblatt | Logistic regression | Gap |\n|---|--:|--:|--:|--:|"
    results = []
    for name, label in TABLES.items():
        table = read(DATA / name, label).labelled()
        X, y = table.X, table.y.to_numpy()
        folds = RepeatedStratifiedKFold(n_repeats=3 if len(y) < 2_000 else 1, random_state=0)
        models = Classifier(), logistic_regression(X, y)
        ours, theirs = (100 * cross_val_score(model, X, y, cv=folds).mean() for model in models)
        results.append((ours, theirs))
        yield f"| {name} | {len(y):,} | {ours:.1f} | {theirs:.1f} | {ours - theirs:+.1f} |"
    ours, theirs = np.mean(results, axis=0)
    yield f"| Mean | | {ours:.1f} | {theirs:.1f} | {ours - theirs:+.1f} |\n"
    table = read(DATA / "adult.data")
    model = Classifier().fit(table.X, table.y)
    test = read(DATA / "adult.test", like=model.schema_)
    result = evaluate(model, test.X, test.y)
    yield f"adult.data tested on adult.test: {result.accuracy:.2%}, log loss {result.log_loss:.3f}."
