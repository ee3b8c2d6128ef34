"""Where each class wins inside a rectangle: exactly for linear scores, else by tracing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from matplotlib.path import Path

UNIT_SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
COARSE_CELLS = 128
REFINEMENTS = 2
# Outliers are left out of a picture if the other rows would fill less than this share of an axis.
FLAT = 0.2


@dataclass(frozen=True)
class Box:
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def around(cls, points: np.ndarray) -> Box:
        pad = min(0.3, 0.07 + 1 / len(points))  # A few points need room to show what lies between.
        low, high = points.min(axis=0), points.max(axis=0)
        span = np.where(high > low, high - low, np.where(low == 0, 1.0, abs(low)))
        return cls(low - pad * span, high + pad * span)

    @classmethod
    def around_most(cls, points: np.ndarray, codes: np.ndarray) -> Box:
        """A box round the points, less the few so far out that the rest would be flattened."""
        complete = complete_rows(points)
        points, codes = points[complete], codes[complete]
        tail = np.clip(3 / len(points), 0.02, 0.15)  # In a small table, one row is a large share.
        core = list(np.quantile(points, [tail, 1 - tail], axis=0, method="nearest"))
        # However rare and far off a class is, its middle stays in the picture.
        core += [np.median(points[codes == code], axis=0) for code in np.unique(codes)]
        low, high = np.min(core, axis=0), np.max(core, axis=0)
        fence = np.where(high > low, 2 * (high - low), np.inf)
        near = np.ma.masked_where((points < low - fence) | (points > high + fence), points)
        fence[near.ptp(axis=0) >= FLAT * np.ptp(points, axis=0)] = np.inf
        return cls.around(points[cls(low - fence, high + fence).holds(points)])

    def at(self, shares: np.ndarray) -> np.ndarray:
        """The points that lie these shares of the way across and up."""
        return self.low + shares * (self.high - self.low)

    def shares(self, points: np.ndarray) -> np.ndarray:
        return (points - self.low) / (self.high - self.low)

    def holds(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=1))


@dataclass
class Regions:
    """An outline for each class code that wins somewhere, and the lines between them."""

    areas: dict[int, Path] = field(default_factory=dict)
    borders: list[np.ndarray] = field(default_factory=list)

    def border_line(self) -> np.ndarray:
        """All the borders as one line's x and y, with gaps."""
        gap = np.full((1, 2), np.nan)
        pieces = [piece for border in self.borders for piece in (gap, border)][1:]
        return np.concatenate(pieces).T if pieces else np.empty((2, 0))


def complete_rows(points: np.ndarray) -> np.ndarray:
    if not (complete := ~np.isnan(points).any(axis=1)).any():
        raise ValueError("No row has a value for every feature to be drawn.")
    return complete


def for_each_class(scores: np.ndarray) -> np.ndarray:
    """A column for each class. A lone score is the second class's, against zero for the first."""
    scores = scores.reshape(len(scores), -1)
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.shape[1] == 1 else scores


def linear_regions(box: Box, corner_scores: np.ndarray) -> Regions:
    """The regions of linear scores, given their values at `box.at(UNIT_SQUARE)`."""
    scores = for_each_class(corner_scores)
    regions = Regions()
    # Of classes with the same scores, the first wins. If all are the same, there is no line yet.
    codes = np.sort(np.unique(scores + 0.0, axis=1, return_index=True)[1])
    for code in codes.tolist() if len(codes) > 1 else []:
        rivals = codes[codes != code]
        leads = scores[:, [code]] - scores[:, rivals]
        # Each corner carries its lead over every rival, which is linear along an edge.
        corners = np.column_stack([UNIT_SQUARE, leads / abs(leads).max(axis=0)])
        while len(corners) > 2 and (worst := corners[:, 2:].min(axis=0)).min() < -1e-12:
            corners = _clip(corners, 2 + int(worst.argmin()))
        if len(corners) < 3:
            continue
        outline = np.vstack([corners, corners[:1]])
        regions.areas[code] = Path(box.at(outline[:, :2]), closed=True)
        ties = (abs(outline[:, 2:]) <= 1e-12) & (rivals > code)  # So each border is drawn once.
        for edge in np.flatnonzero((ties[:-1] & ties[1:]).any(axis=1)):
            regions.borders.append(box.at(outline[edge : edge + 2, :2]))
    return regions


def _clip(corners: np.ndarray, column: int) -> np.ndarray:
    """The part of a convex polygon where `column` is not negative (Sutherland and Hodgman)."""
    kept = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        if start[column] >= 0:
            kept.append(start)
        if start[column] * end[column] < 0:
            kept.append(start + (end - start) * start[column] / (start[column] - end[column]))
    return np.array(kept)


def traced_regions(
    box: Box, classify: Callable[[np.ndarray], np.ndarray], points: np.ndarray
) -> Regions:
    """The regions of any model. It is asked on a coarse grid, and again only near its borders.

    An island smaller than a coarse cell is found if it holds one of the `points`.
    """
    from contourpy import contour_generator

    cells = COARSE_CELLS
    nodes = np.indices((cells + 1, cells + 1)).reshape(2, -1).T
    grid = classify(box.at(nodes / cells)).reshape(cells + 1, cells + 1)
    shares = box.shares(points)
    shares = shares[((shares >= 0) & (shares < 1)).all(axis=1)]
    answers = classify(box.at(shares))
    for _ in range(REFINEMENTS):
        corner = grid[:-1, :-1]
        mixed = (corner != grid[1:, :-1]) | (corner != grid[:-1, 1:]) | (corner != grid[1:, 1:])
        homes = (shares * cells).astype(int)
        mixed[tuple(homes[corner[tuple(homes.T)] != answers].T)] = True
        cells *= 2
        grid = grid.repeat(2, axis=0).repeat(2, axis=1)[:-1, :-1]
        unsure = np.zeros(grid.shape, bool)
        for across, up in ((0, 1), (1, 0), (1, 1), (1, 2), (2, 1)):
            unsure[across : across + cells : 2, up : up + cells : 2] |= mixed
        if unsure.any():
            grid[unsure] = classify(box.at(np.argwhere(unsure) / cells))
    regions = Regions()
    for code in np.flatnonzero(np.bincount(grid.ravel())):
        # A blur of one cell takes the steps out of the outline.
        inside = np.pad((grid == code).T, 1, mode="edge").view(np.uint8)
        inside = inside[:-2] + 2 * inside[1:-1] + inside[2:]
        inside = inside[:, :-2] + 2 * inside[:, 1:-1] + inside[:, 2:]
        tracer = contour_generator(z=inside, fill_type="ChunkCombinedCode", line_type="Separate")
        (outline,), (moves,) = tracer.filled(7.9, 17)  # type: ignore[misc]
        if outline is not None:
            regions.areas[int(code)] = Path(box.at(outline / cells), moves)
            regions.borders += [box.at(np.asarray(line) / cells) for line in tracer.lines(7.9)]
    return regions
