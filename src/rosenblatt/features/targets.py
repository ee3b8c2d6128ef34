"""The labels that `Classifier` is given, as classes and codes."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import DataError
from rosenblatt.features.categories import coded
from rosenblatt.limits import MAX_CLASSES
from rosenblatt.rules.labels import as_labels, encode_labels

# Up to this many distinct labels are classes, whatever they look like.
FEW_LABELS = 20


def distinct_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct labels, and each row's place among them."""
    if isinstance(y, pl.Series) and y.has_nulls():
        raise _missing(y.null_count())
    if isinstance(y, pl.Series) and y.dtype == pl.String and len(y) == n_rows:
        codes, values = coded(y)
        return np.array(values, dtype=object), codes
    if hasattr(y, "isna") and (missing := int(np.sum(np.asarray(y.isna())))):
        raise _missing(missing)
    labels = as_labels(y, n_rows)
    if labels.dtype.kind == "f" and (missing := int(np.isnan(labels).sum())):
        raise _missing(missing)
    sample = labels[:: 1 + n_rows // 10_000]
    if labels.dtype.kind in "iuf" and ((sample % 1).any() or len(np.unique(sample)) > FEW_LABELS):
        return np.unique(labels, return_inverse=True)
    return encode_labels(labels)


def check_classes(classes: np.ndarray, counts: np.ndarray, name: Any, whole: bool = True) -> None:
    """Refuse labels that are measurements or names of rows, with the reason.

    Unless these are the `whole` data's labels, a class may be rare by chance.
    """
    label, n_rows = f"The label {name!r}" if name else "y", counts.sum()
    found = f"{len(classes):,} distinct values in {n_rows:,} rows"
    if len(classes) < 2:
        raise DataError(f"{label} has one class, {classes.tolist()[0]!r}. Training needs two.")
    many = len(classes) > (FEW_LABELS if whole else MAX_CLASSES)
    if classes.dtype.kind in "iuf":
        scattered = (counts < 3).sum() > 2 or float(classes[-1]) - float(classes[0]) > 2 * len(
            classes
        )
        fractions = (classes % 1).any() and len(classes) > (
            2 if np.median(counts) < 3 else FEW_LABELS
        )
        if fractions or (many and scattered):
            raise DataError(
                f"{label} looks like a regression target: it has {found}, from {classes[0]:g} to "
                f"{classes[-1]:g}. Choose another column, or group the values into classes. If "
                "they are classes, give them as strings (--categorical)."
            )
    if many and len(classes) > n_rows / 2:
        raise DataError(f"{label} has {found}, so it names rows rather than classes.")
    check_class_count(len(classes))


def sorted_classes(labels: Collection[Any]) -> np.ndarray:
    if len({isinstance(label, str) for label in labels}) > 1:
        raise DataError(f"The labels mix words and numbers: {sorted(labels, key=str)[:10]}.")
    ordered = sorted(labels)
    return np.array(ordered, dtype=object if isinstance(ordered[0], str) else None)


def check_class_count(n_classes: int) -> None:
    if n_classes > MAX_CLASSES:
        raise DataError(f"There are {n_classes:,} classes, past the limit of {MAX_CLASSES:,}.")


def _missing(count: int) -> DataError:
    return DataError(
        f"y is missing (NaN or null) in {count:,} rows. Leave them out; a table from "
        "rosenblatt.read does that with table.labelled()."
    )
