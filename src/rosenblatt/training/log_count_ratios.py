"""How much each feature of text is worth, by how unevenly the classes use it."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from rosenblatt.compiled import compiled
from rosenblatt.engine.block import Block, raw
from rosenblatt.engine.loops.rows import Matrix
from rosenblatt.engine.source import Source
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.text import Text

# A mean log-count ratio that is only rounding.
EVEN_USE = 1e-5


def log_count_ratios(source: Source, encoder: Encoder, n_classes: int) -> np.ndarray | None:
    """The `stretch_from` these rows, if they have text."""
    if Text.name not in encoder.transforms:
        return None
    counts = source.total(_presence, n_classes)[:, encoder.features_of(Text.name)]
    totals = counts.sum(axis=1, keepdims=True)
    if (present := int(np.count_nonzero(totals))) < 2:
        return np.ones(encoder.width, np.float32)
    even = np.multiply(counts, totals.sum() / present / totals.clip(1), dtype=np.float32)
    return stretch_from(even.max(axis=0), even.sum(axis=0), present, encoder)


def stretch_from(
    most: np.ndarray, total: np.ndarray, n_classes: int, encoder: Encoder
) -> np.ndarray:
    """A factor for each feature of text, by how much more one class uses it than the others do
    (Wang and Manning, 2012). The factors leave the texts about as long as they were.

    The rows that have it are `most` in that class and `total` in all, had each as much text.
    """
    stretch = np.ones(encoder.width, np.float32)
    ratios = np.log((most + 0.5) / ((total - most) / (n_classes - 1) + 0.5)).clip(0)
    if (mean := (ratios * total).sum() / total.sum()) > EVEN_USE:
        stretch[encoder.features_of(Text.name)] = np.sqrt(ratios / mean)
    return stretch


def stretched(block: Block, stretch: np.ndarray) -> Block:
    """For a rule that has one rate for all its features."""
    X = block.X
    assert not isinstance(X, np.ndarray)
    values = X.data * stretch.astype(np.float32)[X.indices]
    return replace(block, X=sparse.csr_array((values, X.indices, X.indptr), X.shape))


def _presence(block: Block, n_classes: int) -> np.ndarray:
    """For each class, how many rows have each feature."""
    found = np.zeros((n_classes, block.X.shape[1]), np.uint32)
    # Numbers are standardised, and count as above or below their mean.
    codes = (
        (block.targets > 0).astype(np.int16) if block.targets.dtype.kind == "f" else block.targets
    )
    _count(raw(block.X), codes, block.rows, found)
    return found


@compiled()
def _count(X: Matrix, codes: np.ndarray, rows: np.ndarray, found: np.ndarray) -> None:
    _, indices, starts = X
    for i in rows:
        counts = found[codes[i]]
        for place in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            counts[np.uintp(indices[place])] += 1
