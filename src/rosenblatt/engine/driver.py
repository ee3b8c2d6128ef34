"""The epoch driver: runs a row-by-row rule over any source, and decides when to stop."""

from collections.abc import Callable
from math import ceil

from rosenblatt.engine.source import Source
from rosenblatt.engine.state import State, StopReason
from rosenblatt.engine.steps import LmsSteps, Steps

Report = Callable[[State], None]


def train(
    source: Source,
    steps: Steps,
    state: State,
    max_iter: int,
    report: Report = lambda state: None,
    average_must_fit: bool = False,
) -> StopReason:
    """Run up to `max_iter` more epochs.

    With `average_must_fit`, a clean epoch is not enough: the average lags the last weights, and
    must get every row right too.
    """
    lms, last = isinstance(steps, LmsSteps), state.epochs + max_iter

    def patience() -> float:
        return steps.patience(source.n_rows if lms else state.best)

    while state.epochs < last:
        # No run of epochs can pass the end of patience, so cutting runs never moves the stop.
        count = max(1, ceil(min(last - state.epochs, patience() - state.stale)))
        for tallies in source.epochs(steps, state, count):
            losses = tallies[:, 0] / source.n_rows if lms else tallies[:, 0]
            state.losses += losses.tolist()
            if not lms:
                state.mistakes += tallies[:, 1].astype(int).tolist()
            for measure in steps.measure(tallies).tolist():
                state.stale += 1
                if measure < state.best * (1 - steps.tolerance):
                    state.best, state.stale = measure, 0
            report(state)
        if steps.is_final(tallies[-1]):
            if lms:
                return "diverged"
            if not average_must_fit or source.average_fits(state):
                return "converged"
        if state.stale >= patience():
            return "plateau"
    return "max_iter"
