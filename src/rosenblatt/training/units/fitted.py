"""One fit's units, beside the features that all the fits share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rosenblatt.engine.block import Features, raw
from rosenblatt.engine.scores import scores_of
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.units.transform import Units
from rosenblatt.training.units.binning import Binner, binned


@dataclass
class FittedUnits:
    """In `weights`, the units' come after the encoded rows' own, and before the bias."""

    units: Units
    binner: Binner
    weights: np.ndarray
    # Whether many rows have rare features, such as words, whose weights start from zero.
    lacks_rare: bool

    def scores(self, X: Features) -> np.ndarray:
        own = np.s_[X.shape[1] : -1]
        scores = scores_of(X, np.ascontiguousarray(np.delete(self.weights, own, axis=1)), 1)[0]
        bins = binned(raw(X), np.arange(X.shape[0], dtype=np.uint32), self.binner)
        self.units.forest.add_scores(bins, np.ascontiguousarray(self.weights[:, own].T), scores, 1)
        return scores

    def joined(
        self, encoder: Encoder, weights: np.ndarray, sums: np.ndarray
    ) -> tuple[Encoder, np.ndarray, np.ndarray]:
        """An encoder that has the units too, with `weights` and the column `sums` in its order."""
        wider = Encoder(encoder.layout, [*encoder.transforms.values(), self.units])
        first, width = wider.spans[Units.name].start, encoder.width
        order = np.r_[:first, width : wider.width, first:width, wider.width]
        sums = np.hstack([sums[:, :-1], sums[:, -1:] * self.units.forest.unit_shares, sums[:, -1:]])
        return wider, weights.take(order, axis=1), sums.take(order, axis=1)
