"""The perceptron (Rosenblatt, 1958): w += η y x, when y(w·x + b) <= margin."""

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.penalty import Shrinkage, fold, shrunk_score, shrunk_update
from rosenblatt.engine.loops.rows import (
    ROUNDING,
    Array,
    Call,
    Index,
    Log,
    Row,
    Settings,
    best_unit,
    exact_score,
    fetch_share,
    fetch_weights,
    follow,
    index,
    norm_of,
    record,
    rough_score,
    row_at,
    row_of,
    score_of,
    target_of,
    update,
    visit,
)
from rosenblatt.engine.loops.screen import Screen, next_in_doubt, round_unit
from rosenblatt.limits import MAX_SQUARED_NORM

Flag = bool | None
Penalised = Shrinkage | None
# The weights and their timed sums.
Units = tuple[Array, Array]
# The visits so far, and those of them since a penalty's last fold.
Clock = tuple[int, int]

LONG_ROW = 256
MANY_WEIGHTS = 2**20
# Passive-aggressive steps land on the margin only to within rounding.
NEAR_ENOUGH = 1e-9

# Numba compiles a loop without the code for each argument that is None. So the plain rule pays
# nothing for `aggressive`, `penalty`, `budget` and the rest.


@inlined()
def _push(
    row: Row, shortfall: float, weight: float, units: int, settings: Settings, aggressive: Flag
) -> float:
    """The share of a whole step to take, or -1 for none. A passive-aggressive one just reaches the
    margin, if a whole one would pass it (PA-I of Crammer and others, 2006)."""
    if aggressive is None:
        return weight
    reach = units * (settings.rate * norm_of(row) + settings.bias_rate)
    worthwhile = reach > 0 and shortfall > NEAR_ENOUGH * settings.margin
    return min(weight, shortfall / reach) if worthwhile else -1.0


@inlined()
def _move(
    row: Row,
    units: Units,
    k: Index,
    push: float,
    clock: Clock,
    settings: Settings,
    penalty: Penalised,
) -> None:
    if penalty is None:
        update(row, units[0], units[1], k, push, clock[0], settings)
    else:
        shrunk_update(row, units[0], units[1], k, push, clock[0], settings, clock[1], penalty)


@inlined()
def _step(
    row: Row,
    y: float,
    weight: float,
    units: Units,
    k: Index,
    clock: Clock,
    settings: Settings,
    aggressive: Flag,
    penalty: Penalised,
) -> float:
    """Show a row to unit `k`. Returns the shortfall, or -1 with no update."""
    if penalty is None:
        score = score_of(row, units[0][k], y * settings.margin)
    else:
        score = shrunk_score(row, units[0], k, clock[1], penalty)
    shortfall = settings.margin - y * score
    if shortfall < 0 or (shortfall == 0 and y == settings.tie):
        return -1.0
    push = _push(row, shortfall, weight, 1, settings, aggressive)
    if aggressive is not None and push < 0:
        return -1.0
    _move(row, units, k, y * push, clock, settings, penalty)
    return shortfall


@inlined()
def _lead(
    row: Row, code: int, weights: Array, margin: float, step: int, penalty: Penalised
) -> tuple[int, float]:
    """The true class's best rival, and its lead over that."""
    if penalty is None:
        rival, top = best_unit(row, weights, code)
        own, doubt = rough_score(row, weights[code])
        if abs(own - top - margin) <= doubt + abs(top) * ROUNDING:
            own, top = exact_score(row, weights[code]), exact_score(row, weights[rival])
        return rival, own - top
    rival, top, own = -1, 0.0, 0.0
    for k in range(len(weights)):
        score = shrunk_score(row, weights, k, step, penalty)
        if k == code:
            own = score
        elif rival < 0 or score > top:
            rival, top = k, score
    return rival, own - top


@compiled()
def _joint_step(
    row: Row,
    code: int,
    weight: float,
    units: Units,
    clock: Clock,
    settings: Settings,
    aggressive: Flag,
    penalty: Penalised,
) -> float:
    """The true class up and its best rival down. Returns the shortfall, or -1 with no update."""
    rival, lead = _lead(row, code, units[0], settings.margin, clock[1], penalty)
    shortfall = settings.margin - lead
    if shortfall < 0 or (shortfall == 0 and settings.tie != 0 and code < rival):
        return -1.0
    push = _push(row, shortfall, weight, 2, settings, aggressive)
    if aggressive is not None and push < 0:
        return -1.0
    _move(row, units, code, push, clock, settings, penalty)
    _move(row, units, rival, -push, clock, settings, penalty)
    return shortfall


@compiled()
def epochs(
    call: Call,
    n_units: int | None,
    joint: Flag,
    log: Log,
    lead: Array | None,
    aggressive: Flag,
    penalty: Penalised,
    budget: Array | None,
    screen: Screen | None,
) -> tuple[int, int, int]:
    """Stops after a clean epoch, unless a penalty goes on moving the weights, or when it has made
    `budget[0]` updates. Returns the epochs run, the rows that caused updates, and the visits."""
    block, orders, weights, timed, first, visits, settings, tallies, progress, _ = call
    X, units, logged, step, epoch = block[0], (weights, timed), 0, 0, 0
    for epoch in range(len(tallies)):
        order, tally, logged_before = orders[epoch % len(orders)], tallies[epoch], logged
        place = 0
        while place < len(order):
            if budget is not None and not budget[0]:
                break
            if screen is None:
                row, code, weight = visit(block, order, place)
            else:
                found = next_in_doubt(call, screen, order, place, n_units)
                place, visits = found, visits + found - place
                if place == len(order):
                    break
                row, code, weight = row_at(block, index(order[place]))
            progress[0], updated = place, False
            if lead is not None:
                visits = follow(row, code, weights, timed, visits, lead)
            clock = visits, step
            for k in range(index(1 if n_units is None else n_units)):
                if screen is not None:
                    if n_units is not None and screen.cleared[k]:
                        continue
                    screen.doubts[k] += 1
                elif len(row) == 2 and weights.size > MANY_WEIGHTS and place + 1 < len(order):
                    fetch_weights(row_of(X, index(order[place + 1])), weights[k])
                elif n_units is not None and len(row[0]) > LONG_ROW and place + 2 < len(order):
                    fetch_share(row_of(X, index(order[place + 2]))[0], k, n_units)
                if joint is None:
                    y = target_of(code - first, k)
                    short = _step(row, y, weight, units, k, clock, settings, aggressive, penalty)
                else:
                    short = _joint_step(
                        row, code, weight, units, clock, settings, aggressive, penalty
                    )
                if short != -1.0:
                    tally[k, 0] += weight * short
                    tally[k, 1] += 1
                    updated = True
                    if screen is not None:
                        round_unit(screen, weights, k)
                    if budget is not None:
                        budget[0] -= 1
                        if not budget[0]:
                            break
            visits += 1
            if penalty is not None:
                step += 1
                if step + 1 == len(penalty.schedule) or (updated and log is not None):
                    fold(weights, timed, visits, step, penalty)
                    step = 0
            if updated:
                logged = record(log, logged, epoch, order[place], weights)
            place += 1
        if (penalty is None and logged == logged_before) or (budget is not None and not budget[0]):
            break
    if penalty is not None:
        fold(weights, timed, visits, step, penalty)
    return epoch + 1, logged, visits


@compiled()
def learn_one(
    row: Row,
    code: int,
    stack: Array,
    visits: int,
    values: Settings,
    lead: Array | None,
    aggressive: Flag,
    penalty: Penalised,
) -> tuple[float, int, int]:
    """Returns the loss, the mistakes, which are -1 if the row is refused, and the visits.

    `values` is a plain tuple, which Numba takes in far sooner than a named one.
    """
    if not norm_of(row) < MAX_SQUARED_NORM:
        return 0.0, -1, visits
    weights, timed, settings = stack[0], stack[1], Settings(*values)
    if lead is not None:
        visits = follow(row, code, weights, timed, visits, lead)
    units, clock, loss, mistakes = (weights, timed), (visits, 0), 0.0, 0
    for k in range(1 if settings.joint else len(weights)):
        if settings.joint:
            short = _joint_step(row, code, 1.0, units, clock, settings, aggressive, penalty)
        else:
            y = target_of(code - (len(weights) == 1), k)
            short = _step(row, y, 1.0, units, k, clock, settings, aggressive, penalty)
        if short != -1.0:
            loss, mistakes = loss + short, mistakes + 1
    if penalty is not None:
        fold(weights, timed, visits + 1, 1, penalty)
    return loss, mistakes, visits + 1
