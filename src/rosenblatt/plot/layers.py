"""What pictures of a plane are built from: tinted regions, rows, rings and a note."""

from __future__ import annotations

import textwrap

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.transforms import IdentityTransform

from rosenblatt.plot import style
from rosenblatt.plot.geometry import Box, Regions


class Backdrop:
    """The tinted regions and their borders, which an animation replaces in each frame."""

    def __init__(self, ax: Axes, box: Box) -> None:
        self.areas = PathCollection([], alpha=style.TINT, linewidths=0, zorder=0, gid="regions")
        ax.add_collection(self.areas, autolim=False)
        (self.border,) = ax.plot([], [], color=style.INK, linewidth=1.3, gid="boundary")
        ax.set(xlim=(box.low[0], box.high[0]), ylim=(box.low[1], box.high[1]))
        ax.locator_params(nbins=5, steps=[1, 2, 5, 10], min_n_ticks=3)

    def show(self, regions: Regions) -> None:
        self.areas.set_paths(list(regions.areas.values()))
        self.areas.set_facecolor([style.colour(code) for code in regions.areas])
        self.border.set_data(*regions.border_line())


def point_size(n_points: int) -> float:
    return float(np.clip(330 / n_points**0.5, 7, 70))


def draw_rows(
    ax: Axes,
    points: np.ndarray,
    codes: np.ndarray,
    names: list[str],
    hollow: np.ndarray | bool = False,
) -> list[tuple[Artist, str]]:
    """Scatter the rows, the rarest class on top. Returns the classes' legend entries."""
    size, counts = point_size(len(points)), np.bincount(codes)
    for is_hollow in (False, True):
        for code in np.argsort(-counts, kind="stable").tolist():
            if (rows := (codes == code) & (hollow == is_hollow)).any():
                colour = style.colour(code)
                _mark(
                    ax,
                    points[rows],
                    style.marker(code),
                    size * style.MARKER_AREAS[code % len(style.MARKERS)],
                    facecolors="white" if is_hollow else colour,
                    edgecolors=colour if is_hollow else "white",
                    linewidths=size**0.5 * (0.25 if is_hollow else 0.07),
                    zorder=3,
                    gid="test" if is_hollow else "rows",
                )
    entries: list[tuple[Artist, str]] = [
        (style.key(style.marker(code), style.colour(code)), name)
        for code, name in enumerate(names[: style.MOST_LEGEND_ENTRIES])
    ]
    if len(names) > len(entries):
        entries.append((style.key("", "none"), f"and {len(names) - len(entries)} more"))
    return entries


def draw_rings(ax: Axes, points: np.ndarray, size: float) -> None:
    # Hundreds of rings at full strength would black out the rows under them.
    faint = float(np.clip(60 / len(points), 0.35, 1))
    ring = {"facecolors": "none", "edgecolors": (style.INK, faint), "linewidths": 0.18 * size**0.5}
    _mark(ax, points, "o", 4 * size, zorder=4, gid="mistakes", **ring)


def _mark(ax: Axes, points: np.ndarray, marker: str, size: float, **look: object) -> None:
    """`ax.scatter` without its checks and rescaling, which cost more than the drawing."""
    marks = PathCollection(
        [style.outline(marker)], [size], offsets=points, offset_transform=ax.transData
    )
    marks.set(transform=IdentityTransform(), **look)
    ax.add_collection(marks, autolim=False)


def left_out(points: np.ndarray, seen: np.ndarray, total: int) -> list[str]:
    """Notes on the rows, of `total`, that are not among the `points` or are not `seen`."""
    missing = np.isnan(points).any(axis=1)
    notes = [f"A sample of {len(points):,} from {total:,} rows."] if len(points) < total else []
    reasons = {
        "with a missing value": missing.sum(),
        "far outside": (~seen & ~missing).sum(),
    }
    if absent := [f"{count:,} {reason}" for reason, count in reasons.items() if count]:
        notes.append(f"Not drawn: {', '.join(absent)}.")
    return notes


def annotate(ax: Axes, notes: list[str]) -> None:
    """Write what the view is above the axes, and move any title up to make room."""
    if not notes:
        return
    letters = int(ax.bbox.width / ax.figure.dpi * 17)
    text = textwrap.fill(" ".join(notes), max(letters, 20))
    # A title stays clear of an axis along the top, so the note is such an axis's label.
    top = ax.secondary_xaxis("top")
    top.set_ticks([])
    top.spines["top"].set_visible(False)
    top.set_xlabel(text, fontsize=7.5, color="#555555", gid="view")
