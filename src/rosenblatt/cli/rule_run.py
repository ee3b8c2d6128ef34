"""A rule's run as it is printed: its updates, its weights and why it stopped."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rosenblatt.cli.terminal import counted, show, show_table
from rosenblatt.model.fitted import FittedModel

MOST_SHOWN_WEIGHTS = 100
MOST_TRACED_WEIGHTS = 30
STOPS = {
    "converged": "it converged",
    "plateau": "it was no longer improving",
    "max_iter": "it reached --epochs",
    "max_updates": "it reached --max-updates",
}


def run_document(rule: Any) -> dict[str, object]:
    linear, trace = hasattr(rule, "coef_"), getattr(rule, "trace_", None)
    return {
        "epochs": rule.n_iter_,
        "updates": getattr(rule, "n_updates_", None),
        "stop_reason": rule.stop_reason_,
        "history": rule.history_,
        "weights": rule.coef_.tolist() if linear else None,
        "bias": rule.intercept_.tolist() if linear else None,
        "trace": trace and {name: values.tolist() for name, values in trace.items()},
    }


def show_scaled_run(model: FittedModel) -> None:
    encoder, nothing = model.encoder, np.zeros((1, model.encoder.width))
    names = [
        f"{name} (scaled)" if name in model.layout.number_names else name
        for kind, transform in encoder.transforms.items()
        for name in transform.effects(nothing[:, encoder.features_of(kind)]).names
    ]
    show()
    show_run(model.rule, names, model.classes)


def show_run(rule: Any, features: Sequence[str], classes: np.ndarray) -> None:
    done = counted(rule.n_iter_, "epoch")
    if hasattr(rule, "n_updates_"):
        done = f"{counted(rule.n_updates_, 'update')} in {done}"
    show(f"{type(rule).__name__}: {done}; {STOPS[rule.stop_reason_]}.")
    if not hasattr(rule, "coef_"):
        return
    if len(features) != rule.n_features_in_ or len(features) > MOST_SHOWN_WEIGHTS:
        show(f"--json lists the weights of all {rule.n_features_in_:,} features.")
        return
    units = classes[-len(rule.coef_) :]
    weights = np.vstack([rule.coef_.T, rule.intercept_])
    lines = zip([*features, "(bias)"], weights, strict=True)
    show()
    show_table(
        [
            ["feature", *(f"weight for {unit}" for unit in units)],
            *([name, *map(_number, line)] for name, line in lines),
        ]
    )


def show_trace(rule: Any) -> None:
    trace = rule.trace_
    if "coef" not in trace or rule.coef_.size > MOST_TRACED_WEIGHTS:
        show("There are too many weights to show for each update. --json has them all.")
        return
    steps = zip(trace["epoch"], trace["row"], trace["coef"], trace["intercept"], strict=True)
    lines = [
        [n, epoch + 1, row + 1 if row >= 0 else "all", _vector(coef), _vector(bias)]
        for n, (epoch, row, coef, bias) in enumerate(steps, 1)
    ]
    show_table([["update", "epoch", "row", "weights", "bias"], *lines], left=0)
    show()


def _number(value: float) -> str:
    return f"{value + 0.0:.10g}"


def _vector(values: np.ndarray) -> str:
    return f"({', '.join(map(_vector, values))})" if values.ndim else _number(float(values))
