"""Stretch each text feature by how unevenly the classes use it (Wang and Manning, 2012).

The stretch is folded into the weights afterwards, so only training knows of it.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.compiled import compiled
from rosenblatt.engine.block import Block, raw
from rosenblatt.engine.source import Source
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.layout import TEXT_LENGTH


def emphasis_for(source: Source, encoder: Encoder, n_classes: int) -> np.ndarray:
    """A factor for each feature, which leaves the texts' mean squared length as it was."""
    presence = source.total(_presence, n_classes)
    seen = encoder.wide.start + np.flatnonzero(presence[-1, encoder.wide])
    emphasis = np.ones(encoder.width, np.float32)
    presence = presence.take(seen, axis=1)
    counts = presence[:-1][presence[:-1].any(axis=1)] + 0.5
    if len(counts) > 1:
        shares = counts / counts.sum(axis=1, keepdims=True)
        squares = np.log(shares.max(axis=0) / shares.min(axis=0))
        if length := (squares * presence[-1]).sum() / source.n_rows:
            wanted = TEXT_LENGTH**2 * len(encoder.layout.text_names)
            emphasis[seen] = np.sqrt(squares * (wanted / length))
    return emphasis


def emphasised(block: Block, emphasis: np.ndarray) -> Block:
    X = block.X
    values = np.empty_like(X.data)
    _multiply(raw(X), emphasis, values)
    return replace(block, X=sparse.csr_array((values, X.indices, X.indptr), X.shape))


def _presence(block: Block, n_classes: int) -> np.ndarray:
    """For each class, how many rows have each feature; and last, each feature's sum of squares."""
    found = np.zeros((n_classes + 1, block.X.shape[1]))
    _count(raw(block.X), block.codes, found)
    return found


@compiled()
def _count(X: Any, codes: np.ndarray, found: np.ndarray) -> None:
    values, indices, starts = X
    for i in range(len(codes)):
        counts, squares = found[codes[i]], found[-1]
        for place in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            counts[np.uintp(indices[place])] += 1
            squares[np.uintp(indices[place])] += values[place] ** 2


@compiled()
def _multiply(X: Any, factors: np.ndarray, products: np.ndarray) -> None:
    values, indices, starts = X
    for place in range(np.uintp(starts[-1])):
        products[place] = values[place] * factors[np.uintp(indices[place])]
