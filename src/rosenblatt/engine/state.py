"""Everything that training has to remember in order to go on."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rosenblatt.limits import MAX_WEIGHTS

Keep = Literal["last", "average", "pocket"]
StopReason = Literal["converged", "plateau", "max_iter", "diverged"]


def unit_count(n_classes: int) -> int:
    """Two classes share one unit."""
    return 1 if n_classes == 2 else n_classes


@dataclass(eq=False)
class State:
    """`planes[0]` holds the last weights, a line for each unit with the bias last. `planes[1]` is
    their lag, from which the average follows. `keep` says which weights predict."""

    planes: np.ndarray
    seed: int
    visits: int = 0
    keep: Keep = "last"
    pocket: np.ndarray | None = None
    losses: list[float] = field(default_factory=list)
    mistakes: list[int] = field(default_factory=list)
    stop_reason: StopReason = "max_iter"
    # The best epoch's measure, and the epochs since it.
    best: float = np.inf
    stale: int = 0
    # For an automatic LMS rate: the largest and usual squared row norm, and the largest weight.
    reach: float = 0.0
    usual_reach: float = 0.0
    heaviest: float = 0.0

    def __post_init__(self) -> None:
        planes, pocket = self.planes, self.pocket
        if planes.ndim != 3 or len(planes) != 2 or planes.dtype != np.float64 or not planes.size:
            raise ValueError("The weights have the wrong shape or type.")
        if self.keep == "pocket" if pocket is None else pocket.shape != planes.shape[1:]:
            raise ValueError("The pocket weights have the wrong shape.")
        self._kept: np.ndarray | None
        self.changed(self.keep)

    @classmethod
    def zeros(cls, n_classes: int, n_features: int, seed: int) -> State:
        return cls(_zero_planes(unit_count(n_classes), n_features), seed)

    @property
    def weights(self) -> np.ndarray:
        return self.planes[0]

    @property
    def epochs(self) -> int:
        return len(self.losses)

    def kept(self) -> np.ndarray:
        """The weights that predict, as a read-only copy that later learning leaves alone."""
        if self._kept is None:
            if self.keep == "pocket":
                kept = np.array(self.pocket)
            else:
                kept = self.planes[1] * -self.share
                kept += self.weights
            kept.flags.writeable = False
            self._kept = kept
        return self._kept

    def changed(self, keep: Keep) -> None:
        """Call after any change. `share` is how much of the lag the predicting weights take off."""
        self.keep, self._kept = keep, None
        self.share = 1 / self.visits if keep == "average" and self.visits else 0.0

    def settle(self, visits: int | None = None) -> None:
        """Go on from the kept weights, as though they had stood for all `visits` so far."""
        self.planes[0], self.planes[1] = self.kept(), 0.0
        self.visits = self.visits if visits is None else visits
        self.pocket = None
        self.changed("last")

    def widen(self, n_features: int, places: np.ndarray | None = None) -> None:
        """Add features of weight zero: around the old ones' new `places`, or else after them."""
        planes = _zero_planes(len(self.weights), n_features)
        kept = slice(self.planes.shape[2] - 1) if places is None else places
        planes[..., kept] = self.planes[..., :-1]
        planes[..., -1] = self.planes[..., -1]
        self._replace(planes)

    def add_class(self, place: int) -> None:
        """Insert a class that no row is given until it is learned."""
        planes = self.planes
        if planes.shape[1] == 1:
            planes = np.concatenate([-planes, planes], axis=1)
        # The mean of the others is never above the best of them. One against the rest, that best
        # is mostly positive, so a unit that starts from the mean also starts by saying no.
        self._replace(np.insert(planes, place, planes.mean(axis=1), axis=1))

    def _replace(self, planes: np.ndarray) -> None:
        self.planes, self.pocket = np.ascontiguousarray(planes), None
        self.changed("average" if self.keep == "pocket" else self.keep)

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_kept": None}


def _zero_planes(units: int, n_features: int) -> np.ndarray:
    if units * n_features > MAX_WEIGHTS:
        raise ValueError(
            f"{n_features:,} features for each of {units:,} classes is past the limit of "
            f"{MAX_WEIGHTS:,} weights."
        )
    return np.zeros((2, units, n_features + 1))
