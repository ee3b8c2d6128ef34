"""What the player shows for each perceptron update: the words, the sums and the lines.

All of it is worked out here, so the page's script only swaps one step for another.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from rosenblatt.plot import Replay, style
from rosenblatt.plot.layers import left_out
from rosenblatt.plot.replay import TracedUpdate
from rosenblatt.report.player_canvas import Canvas, marker
from rosenblatt.report.player_sums import Line, WorkedRun
from rosenblatt.rules.perceptron import Perceptron

MOST_STEPS = 300


class PlayerStep(TypedDict):
    title: str
    lines: list[Line]
    cause: list[float]
    areas: list[str]
    before: str
    after: str


def player(
    model: Perceptron, replay: Replay, row_numbers: Sequence[int] | None
) -> dict[str, object]:
    canvas, n_rows = Canvas(replay), len(replay.codes)
    worked = WorkedRun([*map(style.class_name, replay.classes)], model.eta0, model.ties)
    updates = map(replay.step, range(min(len(replay), MOST_STEPS)))
    steps = [_step(canvas, worked, row_numbers or range(1, n_rows + 1), each) for each in updates]
    steps[-1]["lines"].append(("End", _ending(model, replay, worked)))
    radius = float(np.clip(40 / n_rows**0.5, 3.5, 7))
    return {
        "steps": steps,
        "canvas": canvas,
        "features": replay.features,
        "notes": left_out(replay.points, replay.drawn, n_rows),
        "classes": [
            {
                "name": name,
                "colour": style.colour(code),
                "key": marker(code, 5),
                "marker": marker(code, radius),
                "points": canvas.at(replay.points[replay.drawn & (replay.codes == code)]).tolist(),
            }
            for code, name in enumerate(replay.classes)
        ],
    }


def _step(
    canvas: Canvas, worked: WorkedRun, row_numbers: Sequence[int], update: TracedUpdate
) -> PlayerStep:
    replay, row = canvas.replay, update.row
    assert row is not None
    traced = 0 * update.after if update.before is None else update.before
    moved = np.flatnonzero((update.after != traced).any(axis=1)).tolist()
    before = worked.weights.astype(float)
    lines = worked.update(replay.points[row], int(replay.codes[row]), moved)
    after = worked.weights.astype(float)
    (areas, after_path), (_, before_path) = canvas.shapes(after), canvas.shapes(before)
    for when, weights, path in (("Before", before, before_path), ("After", after, after_path)):
        if not path:
            why = "the line is outside the picture" if weights[:, :2].any() else "w = 0, so no line"
            lines.append((when, f"Not drawn: {why}."))
    if not replay.drawn[row]:
        lines.append(("Ring", "The row is far outside, so the ring is at the nearest edge."))
    place = f"epoch {update.epoch}, row {row_numbers[row]:,}"
    return {
        "title": f"Update {update.number} of {len(replay):,}: {place}",
        "lines": lines,
        "cause": canvas.at(replay.spot(row)).tolist(),
        "areas": areas,
        "before": before_path,
        "after": after_path,
    }


def _ending(model: Perceptron, replay: Replay, worked: WorkedRun) -> str:
    if len(replay) > MOST_STEPS:
        return f"The player stops here. The run made {len(replay) - MOST_STEPS:,} more updates."
    if model.stop_reason_ != "converged":
        return f"Stopped after epoch {model.n_iter_:,}, still making mistakes."
    ending = f"Converged: epoch {model.n_iter_:,} passed over every row without a mistake."
    if all(map(worked.is_right, replay.points, replay.codes)):
        return ending
    return f"{ending} By hand a row is on the line, but the computer's binary rounding cleared it."
