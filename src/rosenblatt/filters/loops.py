"""The filters' compiled loops. Each sample's row is a view of the delay line, the oldest first."""

import numpy as np

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.intrinsics import span
from rosenblatt.engine.loops.rows import Array, Row, add_row, index, norm_of, quick_dot
from rosenblatt.limits import BLOWN_UP, MAX_TARGET

# The samples; and where they end, and for how many more a gap will be among the taps.
DelayLine = tuple[Array, Array]
# The reference, the desired signal, the output and the error, and the range of them to process.
Signals = tuple[Array, Array, Array, Array, int, int]

# An error this many times the loudest desired sample has run away.
RUNAWAY = 10.0
# No weight's variance may pass both this many times its first, and this many over the square of
# the loudest reference sample. One that does is brought down to a share of that ceiling.
FIRST_VARIANCES = 100.0
PEAK_VARIANCES = 1e4
CEILING_SHARE = 0.1


@inlined()
def _advance(line: DelayLine, taps: int, sample: float) -> tuple[Row, bool]:
    """Take in a sample, or zero for a gap. Returns the taps, and whether they are free of gaps."""
    samples, place = line
    if place[0] == len(samples):
        for j in range(index(taps)):
            samples[j] = samples[index(len(samples) - taps) + j]
        place[0] = taps
    known = abs(sample) <= MAX_TARGET
    samples[index(place[0])] = sample if known else 0.0
    place[0] += 1
    place[1] = max(place[1] - 1, 0) if known else taps
    return (span(samples, index(place[0] - taps), index(place[0])),), place[1] == 0


@inlined()
def _predict(signals: Signals, t: int, line: DelayLine, unit: Array) -> tuple[Row, float, bool]:
    """Write a sample's output and error. Returns the taps, the error, and whether to learn."""
    reference, desired, outputs, errors, _, _ = signals
    row, whole = _advance(line, len(unit) - 1, reference[t])
    outputs[t] = output = quick_dot(row, unit)
    errors[t] = error = desired[t] - output
    return row, error, whole and abs(desired[t]) <= MAX_TARGET


@compiled()
def lms(signals: Signals, line: DelayLine, unit: Array, rate: float, watch: Array) -> int:
    """`watch` holds the loudest desired sample, and the largest ‖x‖² at which it ran away."""
    gaps = 0
    for t in range(index(signals[4]), index(signals[5])):
        row, error, learns = _predict(signals, t, line, unit)
        if not learns:
            gaps += 1
            continue
        watch[0] = max(watch[0], abs(signals[1][t]))
        # Only a step with η‖x‖² > 2 makes its own error grow.
        if not abs(error) <= RUNAWAY * watch[0] and rate * norm_of(row) > 2:
            watch[1] = max(watch[1], norm_of(row))
            if not abs(error) < BLOWN_UP:
                for j in range(len(unit)):
                    unit[j] = 0.0
                continue
        add_row(row, unit, rate * error, 0.0)
    return gaps


@compiled()
def nlms(signals: Signals, line: DelayLine, unit: Array, rate: float, eps: float) -> int:
    gaps = 0
    for t in range(index(signals[4]), index(signals[5])):
        row, error, learns = _predict(signals, t, line, unit)
        if learns:
            add_row(row, unit, rate / (eps + norm_of(row)) * error, 0.0)
        gaps += not learns
    return gaps


@inlined()
def _dot(left: Array, right: Array) -> float:
    return quick_dot((left,), right)


@compiled(fastmath={"contract"})
def _observe(root: Array, spread: Array, forgetting: float, gain: Array) -> float:
    """Potter's update of S, where P = SᵀS and `spread` is Sx. Leaves Px in `gain`, and returns
    λ + xᵀPx. Unlike an update of P itself, rounding cannot make a variance negative."""
    taps = index(len(root))
    for j in range(taps):
        gain[j] = 0.0
    for i in range(taps):
        share = spread[i]
        for j in range(taps):
            gain[j] += share * root[i, j]
    total = forgetting + _dot(spread, spread)
    growth = 1 / np.sqrt(forgetting)
    shrink = growth / (total + np.sqrt(total * forgetting))
    for i in range(taps):
        share = shrink * spread[i]
        for j in range(taps):
            root[i, j] = growth * root[i, j] - share * gain[j]
    return total


@compiled()
def _limit_variances(root: Array, ceiling: float, spread: Array, gain: Array) -> None:
    """Forgetting swells P without end wherever the reference says nothing, as in silence or beside
    a pure tone. So a weight that is too uncertain is observed to be just what it is."""
    for j in range(len(root)):
        for i in range(len(root)):
            spread[i] = root[i, j]
        variance = _dot(spread, spread)
        if variance > ceiling:
            strength = np.sqrt(1 / (CEILING_SHARE * ceiling) - 1 / variance)
            for i in range(len(root)):
                spread[i] *= strength
            _observe(root, spread, 1.0, gain)


@compiled()
def rls(
    signals: Signals,
    line: DelayLine,
    unit: Array,
    forgetting: float,
    eps: float,
    root: Array,
    scratch: Array,
    watch: Array,
) -> int:
    """`watch` holds the loudest reference sample, and how much P may have grown since a check."""
    spread, gain, gaps = scratch[0], scratch[1], 0
    for t in range(index(signals[4]), index(signals[5])):
        row, error, learns = _predict(signals, t, line, unit)
        if not learns:
            gaps += 1
            continue
        for i in range(index(len(root))):
            spread[i] = _dot(root[i], row[0])
        total = _observe(root, spread, forgetting, gain)
        add_row((gain,), unit, error / total, 0.0)
        watch[0], watch[1] = max(watch[0], abs(row[0][-1])), watch[1] / forgetting
        if watch[1] > 2:
            heard = PEAK_VARIANCES / watch[0] ** 2 if watch[0] > 1 / MAX_TARGET else 0.0
            _limit_variances(root, max(FIRST_VARIANCES / eps, heard), spread, gain)
            watch[1] = 1.0
    return gaps
