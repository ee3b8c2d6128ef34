"""The boundary moving, update by update."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import AbstractMovieWriter, FuncAnimation
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rosenblatt.plot import style
from rosenblatt.plot.data import spread_sample
from rosenblatt.plot.layers import Backdrop, annotate, draw_rows, left_out
from rosenblatt.plot.protocols import FittedClassifier, Rows
from rosenblatt.plot.replay import Replay

MOST_POINTS = 2_000


def updates(
    model: FittedClassifier,
    X: Rows,
    y: ArrayLike,
    ax: Axes | None = None,
    *,
    feature_names: Sequence[str] | None = None,
    max_frames: int = 100,
    interval: float = 600,
) -> UpdateAnimation:
    """Animate a rule that was fitted on two features of X and y with `trace=True`.

    The result plays in a notebook, and `.save("updates.gif")` writes a GIF. A run longer than
    `max_frames` shows its first updates one by one, then ever fewer, then its last. `interval`
    is the milliseconds between frames.
    """
    if max_frames < 2:
        raise ValueError("max_frames must be at least 2.")
    replay = Replay(model, X, y, feature_names)
    frames = np.arange(len(replay))
    if len(replay) > max_frames:
        skipped = np.linspace(-0.5, 1, max_frames).clip(0) ** 3 * (len(replay) - max_frames)
        frames = np.arange(max_frames) + skipped.astype(int)
    return UpdateAnimation(
        replay, style.axes(ax), frames.tolist(), interval, owns_figure=ax is None
    )


class UpdateAnimation(FuncAnimation):
    """An animation on the axes `ax`. `show(index)` draws one update, counted from 0."""

    def __init__(
        self, replay: Replay, ax: Axes, frames: list[int], interval: float, owns_figure: bool
    ) -> None:
        self.ax, self.frames = ax, frames
        self._replay, self._owns_figure = replay, owns_figure
        self._backdrop = Backdrop(ax, replay.box)
        rows = spread_sample(replay.codes, MOST_POINTS)
        entries = draw_rows(ax, replay.points[rows], replay.codes[rows], replay.classes)
        (self._before,) = ax.plot([], [], "--", color="#777777", linewidth=1.1, gid="before")
        (self._cause,) = ax.plot(
            [], [], "o", mfc="none", mec=style.INK, mew=1.8, ms=15, zorder=4, gid="cause"
        )
        entries += [(self._before, "before"), (self._backdrop.border, "after")]
        if replay.step(0).row is not None:
            entries.append((style.key("o", "none", style.INK, 10), "cause"))
        style.label_axes(ax, *replay.features)
        style.legend(ax, entries)
        annotate(ax, left_out(replay.points[rows], replay.drawn[rows], len(replay.codes)))
        self.show(frames[-1])
        super().__init__(ax.figure.figure, self.show, frames, interval=interval)

    def show(self, index: int) -> list[Artist]:
        replay = self._replay
        step = replay.step(range(len(replay))[index])
        self._backdrop.show(replay.regions(step.after))
        before = np.zeros_like(step.after) if step.before is None else step.before
        self._before.set_data(*replay.regions(before).border_line())
        cause = "all rows"
        if step.row is not None:
            self._cause.set_data(*replay.spot(step.row)[:, None])
            cause = f"row {step.row + 1:,}" + " (far outside)" * (not replay.drawn[step.row])
        title = f"Update {step.number:,} of {len(replay):,}: epoch {step.epoch:,}, {cause}"
        if len(step.after) == 1:
            coef, intercept = step.after[0, :2], step.after[0, 2]
            title += f"\nw = {style.vector(coef)}, b = {style.number(intercept)}"
        self.ax.set_title(title, fontsize="medium")
        return []

    def save(
        self,
        filename: str | Path,
        writer: AbstractMovieWriter | str | None = None,
        *args: Any,
        **options: Any,
    ) -> None:
        """As Matplotlib's, but a GIF needs no other program."""
        if writer is None and Path(filename).suffix.lower() == ".gif":
            writer = "pillow"
        super().save(filename, writer, *args, **options)

    def _repr_html_(self) -> str:
        if self._owns_figure:  # Or the notebook would show a still under the player.
            from matplotlib import pyplot

            pyplot.close(self.ax.figure.figure)
        return self.to_jshtml(default_mode="once")
