"""Labels to class codes, and sample and class weights to one weight a row."""

from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from rosenblatt.limits import MAX_CLASSES, MAX_MAGNITUDE

SAMPLED_LABELS = 1_024
FEW_CLASSES = 12


def as_labels(y: Any, n_rows: int | None = None) -> np.ndarray:
    if y is None:
        raise ValueError("Training requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1:
        y = np.array(y, dtype=object)  # NumPy would turn the numbers, and NaN, into text.
    labels = np.asarray(y)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if n_rows is not None and len(labels) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(labels)} labels.")
    return labels


def encode_labels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each label's place among them as int16."""
    if labels.dtype == object:
        classes = checked_classes(set(labels.tolist()))
        return classes, codes_among(labels, classes)
    # A sample nearly always holds every class, which saves sorting all the labels.
    classes = checked_classes(np.unique(labels[:: 1 + len(labels) // SAMPLED_LABELS]))
    codes = _places(labels, classes)
    if codes.size and codes.min() < 0:
        classes = checked_classes(np.union1d(classes, labels[codes < 0]))
        codes = _places(labels, classes)
    return classes, codes


def checked_classes(distinct: Any) -> np.ndarray:
    if isinstance(distinct, set):
        if all(isinstance(label, str) for label in distinct):
            distinct = np.array(sorted(distinct), dtype=object)
        elif all(isinstance(label, int | float | np.number | np.bool_) for label in distinct):
            distinct = np.unique(list(distinct))
        else:
            kinds = ", ".join(sorted({type(label).__name__ for label in distinct}))
            raise ValueError(f"Unknown label type: y has a missing label or a mixture ({kinds}).")
    if distinct.dtype.kind == "c":
        raise ValueError("Complex data not supported as labels.")
    if distinct.dtype.kind == "f":
        if not np.isfinite(distinct).all():
            raise ValueError("Input y contains NaN or infinity. Every row needs a label.")
        if (distinct % 1).any():
            raise ValueError(
                "Unknown label type: continuous. y holds fractions, like a regression target."
            )
    if len(distinct) > MAX_CLASSES:
        raise ValueError(f"y has more than the limit of {MAX_CLASSES:,} classes.")
    return distinct


def require_two(classes: np.ndarray) -> None:
    if len(classes) < 2:
        raise ValueError(f"Training needs two classes, but y has one class: {classes.tolist()}.")


def codes_among(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's place among the known `classes`."""
    if labels.dtype != object:
        distinct, codes = encode_labels(labels)
        return codes_among(distinct.astype(object), classes)[codes]
    places = {label: place for place, label in enumerate(classes.tolist())}
    try:
        return np.fromiter(map(places.__getitem__, labels.tolist()), np.int16, len(labels))
    except KeyError as error:
        raise unknown_label(error.args[0], classes) from None


def unknown_label(label: Any, classes: np.ndarray) -> ValueError:
    return ValueError(
        f"The label {label!r} is not among the classes {classes.tolist()}. "
        "Name every class in the first call, with partial_fit(X, y, classes=...)."
    )


def _places(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """-1 marks a label that is not among `classes`."""
    if len(classes) > FEW_CLASSES:
        places = np.searchsorted(classes, labels).clip(max=len(classes) - 1).astype(np.int16)
        places[classes[places] != labels] = -1
        return places
    places = np.full(len(labels), -1, np.int16)
    for place, label in enumerate(classes):
        places += (labels == label) * np.int16(place + 1)
    return places


def as_sample_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Empty when every row counts once."""
    if sample_weight is None:
        return np.empty(0)
    weights = np.array(sample_weight, dtype=np.float64)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not (weights.min() >= 0 and weights.max() < MAX_MAGNITUDE):
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample weight is zero, so there is nothing to learn.")
    return weights


def class_factors(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each class's weight. `totals` is how much of each class there is."""
    if class_weight == "balanced":
        return totals.sum() / len(classes) / np.where(totals > 0, totals, np.inf)
    known = classes.tolist()
    # A fold may lack a class that is weighted, so a stray key is wrong only beside a missing one.
    if (strays := set(class_weight) - set(known)) and set(known) - set(class_weight):
        raise ValueError(f"class_weight names {list(strays)}, but the classes are {known}.")
    return np.array([class_weight.get(label, 1.0) for label in known], dtype=np.float64)


def with_class_weights(
    weights: np.ndarray, class_weight: Any, classes: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    if class_weight is None:
        return weights
    totals = np.bincount(codes, weights if len(weights) else None, len(classes))
    factors = class_factors(class_weight, classes, totals)[codes]
    return as_sample_weights(factors * weights if len(weights) else factors, len(codes))


def training_labels(
    y: Any, sample_weight: Any, class_weight: Any, n_rows: int, classes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Classes, codes and row weights. Rows of weight zero do not bring in a class."""
    labels, weights = as_labels(y, n_rows), as_sample_weights(sample_weight, n_rows)
    if len(weights) and not weights.all():
        labels = np.where(weights > 0, labels, labels[weights.argmax()]).astype(labels.dtype)
    if classes is None:
        classes, codes = encode_labels(labels)
    else:
        codes = codes_among(labels, classes)
    require_two(classes)
    return classes, codes, with_class_weights(weights, class_weight, classes, codes)
