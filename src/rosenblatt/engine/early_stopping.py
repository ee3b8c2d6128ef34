"""Training until rows that were held out stop gaining."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rosenblatt.compiled import compiled
from rosenblatt.engine.block import Block
from rosenblatt.engine.driver import Report, train
from rosenblatt.engine.loops import scoring
from rosenblatt.engine.order import shuffled
from rosenblatt.engine.source import Source
from rosenblatt.engine.state import Keep, State, StopReason
from rosenblatt.engine.steps import PerceptronSteps
from rosenblatt.errors import DataError


def split(source: Source, share: float, seed: int) -> tuple[Source, Source]:
    """The rows to train on, and this `share` of each class. Neither is a copy."""
    held = int(source.total(_held_count, share, seed)[0])
    if not held:
        raise DataError(
            f"validation_fraction={share} holds out none of {source.n_rows:,} rows. Raise it, or "
            "turn early_stopping off."
        )
    return (
        source.mapped(_side, share, seed, False, n_rows=source.n_rows - held),
        source.mapped(_side, share, seed, True, n_rows=held),
    )


def train_until_no_gain(
    source: Source,
    held_out: Source,
    steps: PerceptronSteps,
    state: State,
    keep: Keep,
    max_iter: int,
    patience: float,
    report: Report,
) -> StopReason:
    """Judge the `keep` weights after each epoch, and leave the best in the pocket."""
    total = held_out.total(_weight)[0]

    def errors_of(weights: np.ndarray) -> float:
        return float(held_out.total(_errors, np.array(weights[None]), state.tie_class)[0])

    fewest, stale = np.inf if state.pocket is None else errors_of(state.pocket), 0
    reason: StopReason = "max_iter"
    for _ in range(max_iter):
        reason = train(source, steps, state, 1, report)
        state.changed("last" if reason == "converged" and not steps.average_must_fit else keep)
        errors = errors_of(state.kept())
        state.validation.append(1 - errors / total)
        stale = 0 if errors < fewest else stale + 1
        if errors <= fewest:
            fewest = errors
            state.put_in_pocket(state.kept())
        if reason == "max_iter" and stale >= patience:
            reason = "early_stopping"
        if reason != "max_iter":
            break
    state.changed("pocket")
    return reason


def _held(block: Block, share: float, seed: int) -> np.ndarray:
    held, credits = np.zeros(len(block.targets), bool), np.zeros(int(block.targets.max()) + 1)
    # Epochs count up from 0, so no epoch has this order.
    _deal(shuffled(block.rows, seed, -1)[0], block.targets, share, credits, held)
    return held


@compiled()
def _deal(
    order: np.ndarray, codes: np.ndarray, share: float, credits: np.ndarray, held: np.ndarray
) -> None:
    """Hold out a row whenever its class has earned a whole one, so never a class's only row."""
    for i in order:
        credits[codes[i]] += share
        if credits[codes[i]] > 1 - 1e-9 * (1 - share):
            credits[codes[i]] -= 1
            held[i] = True


def _held_count(block: Block, share: float, seed: int) -> np.ndarray:
    return np.array([np.count_nonzero(_held(block, share, seed))])


def _side(block: Block, share: float, seed: int, held: bool) -> Block:
    weights = block.row_weights if len(block.row_weights) else 1.0
    return replace(block, row_weights=weights * (_held(block, share, seed) == held))


def _weight(block: Block) -> np.ndarray:
    return block.row_weights.sum(keepdims=True)


def _errors(block: Block, candidate: np.ndarray, tie_class: int) -> np.ndarray:
    return np.array(
        [scoring.fewest_errors(block.arrays, block.rows, candidate, np.inf, tie_class)[1]]
    )
