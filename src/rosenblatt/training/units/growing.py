"""The compiled loops that grow trees on the rows' errors, as gradient boosting does."""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled import compiled, inlined
from rosenblatt.features.units.forest import NO_BIN
from rosenblatt.features.units.loops import Array, descend, index, passes
from rosenblatt.training.units.histograms import (
    CURVATURE,
    FAST,
    Limits,
    accumulate,
    add_lanes,
    best_split,
    clear,
    f32,
    fit_to_beat,
    read_lanes,
    tally,
)

# So many rows' bytes stay in the nearest cache.
TILE = 1_024
# The curvature of a row in a regression, which gives the limits their scale for classes.
NUMBER_BEND = 0.25


class Rows(NamedTuple):
    """`lines` has each column's bins, and `responses` each row's probability of each class so far,
    or in a regression, its one error. `weights` are 0 if held out."""

    lines: Array
    codes: Array
    weights: Array
    responses: Array


class Plan(NamedTuple):
    """What is random about each tree: its `seeds` for drawing rows, the `projections` of their
    errors, and the `columns` that it may test.

    Columns compete on coarse bins, which are cheap to add up, and only the winner tries all its
    cuts. `strides` are the bins in a coarse one, and each tree's `phases` shift them. A test
    passes a run of bins in a column that is `ordered`, or one value of a category column.
    """

    seeds: Array
    projections: Array
    columns: Array
    phases: Array
    strides: Array
    sizes: Array
    ordered: Array
    first_category: int


class Room(NamedTuple):
    """For one tree's work. Its rows are the `drawn` ones, and each has its `lanes` and its `cells`
    in a histogram, where each column `starts`. `order` keeps each node's rows together. `gains`
    adds up what each column has won in all the trees so far."""

    drawn: Array
    lanes: Array
    cells: Array
    starts: Array
    cell_of: Array
    order: Array
    spare: Array
    found: Array
    waiting: Array
    histograms: Array
    fine: Array
    sums: Array
    gains: Array


class Grown(NamedTuple):
    """For each tree, how many nodes it has, and each one's values and weight of rows."""

    sizes: Array
    nodes: Array
    values: Array
    weights: Array


@compiled(fastmath=FAST)
def grow_trees(
    rows: Rows, plan: Plan, first: int, wanted: float, limits: Limits, room: Room, grown: Grown
) -> None:
    """The plan's trees from the `first` on, each on about `wanted` rows."""
    for own in range(len(grown.sizes)):
        tree = first + own
        count = _draw_rows(rows, plan.projections[tree], wanted, plan.seeds[tree], room)
        _place_rows(rows.lines, plan, tree, count, room)
        grown.sizes[own] = size = _grow(
            rows.lines, plan, tree, count, limits, room, grown.nodes[own]
        )
        _settle(rows, grown.nodes[own][:size], limits, room, grown.values[own], grown.weights[own])


@inlined(fastmath=FAST)
def _draw_rows(rows: Rows, projection: Array, wanted: float, seed: int, room: Room) -> int:
    """Draw up to about `wanted` rows, each the likelier the larger its error, and weigh them to
    stand for all. Returns how many there are."""
    (_, codes, weights, chances), drawn, lanes = rows, room.drawn, room.lanes
    sizes, total, count, state = room.spare.view(np.float32), f32(1e-30), 0, np.uint64(seed)
    numeric = chances.shape[1] == 1
    unit = _inverse_deviation(chances.reshape(-1), weights) if numeric else f32(1)
    for i in range(index(len(codes))):
        sizes[i] = chances[i, index(codes[i])]
    for i in range(index(len(codes))):
        error = f32(1) + abs(sizes[i]) * unit if numeric else max(f32(1) - sizes[i], f32(0))
        sizes[i] = weights[i] * np.sqrt(error)
        total += sizes[i]
    scale = f32(wanted / total)
    for i in range(index(len(codes))):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        drawn[index(count)] = i
        count += int(f32(np.int32(state >> np.uint64(40))) < sizes[i] * (scale * f32(2**24)))
    for place in range(index(count)):
        i = index(drawn[place])
        weight, own = weights[i] / min(f32(1), sizes[i] * scale), index(codes[i])
        a, b, c, bend = projection[0, own], projection[1, own], projection[2, own], f32(0)
        if numeric:  # In standard deviations, so that gains are χ² here too.
            bend = f32(2 * NUMBER_BEND)
            a, b, c = chances[i, 0] * unit * np.sqrt(bend), f32(0), f32(0)
        elif chances.shape[1] == 2:
            no, yes = chances[i, 0], chances[i, 1]
            a, bend = a - no * projection[0, 0] - yes * projection[0, 1], f32(2) * no * yes
        else:
            for k in range(index(chances.shape[1])):
                p = chances[i, k]
                a, b = a - p * projection[0, k], b - p * projection[1, k]
                c, bend = c - p * projection[2, k], bend + p * (f32(1) - p)
        lanes[place, 0], lanes[place, 1], lanes[place, 2] = weight * a, weight * b, weight * c
        lanes[place, CURVATURE] = weight * bend
    return count


@inlined(fastmath=FAST)
def _inverse_deviation(errors: Array, weights: Array) -> float:
    squares, total = f32(1e-20), f32(1e-20)
    for i in range(index(len(errors))):
        squares, total = squares + weights[i] * errors[i] * errors[i], total + weights[i]
    return np.sqrt(total / squares)


@inlined()
def _place_rows(lines: Array, plan: Plan, tree: int, count: int, room: Room) -> None:
    """Lay out the tree's histogram, and find the drawn rows' cells. Gaps keep their own."""
    columns, starts, drawn, cells = plan.columns[tree], room.starts, room.drawn, room.cells
    for j, column in enumerate(columns):
        stride, cell_of = plan.strides[column], room.cell_of[j]
        cell_of[0], cell, left = starts[j], starts[j] + 1, 1 + plan.phases[tree] % stride
        for own in range(1, plan.sizes[column]):
            cell_of[own] = cell
            cell, left = (cell + 1, stride) if left == 1 else (cell, left - 1)
        starts[j + 1] = cell_of[plan.sizes[column] - 1] + 1
    for first in range(0, count, TILE // 4):
        for j in range(index(len(columns))):
            line, cell_of = lines[columns[j]], room.cell_of[j]
            for place in range(index(first), index(min(first + TILE // 4, count))):
                cells[place, j] = cell_of[index(line[index(drawn[place])])]


@inlined(fastmath=FAST)
def _best_test(
    lines: Array,
    plan: Plan,
    tree: int,
    rows: Array,
    sums: Array,
    limits: Limits,
    depth: int,
    room: Room,
) -> tuple[int, int, int]:
    """The column, or -1, and the lowest and highest bins that pass. The rows' bins are `found`."""
    starts, drawn, found, lanes = room.starts, room.drawn, room.found, room.lanes
    if sums[starts[1] - 1, CURVATURE] < 2 * limits.least_curvature:
        return -1, 0, 0
    top = enough = fit_to_beat(sums[starts[1] - 1], limits, depth)
    winner = low = high = -1
    for j, column in enumerate(plan.columns[tree]):
        own = sums[starts[j] : starts[j + 1]]
        for alone in range(1 - plan.ordered[column], 1 + (column >= plan.first_category)):
            top, lowest, highest = best_split(own, alone == 1, limits, top)
            if lowest >= 0:
                winner, low, high = column, lowest, highest
    if winner < 0:
        return -1, 0, 0
    room.gains[winner] += (top - enough) ** 2  # Squared, so that a real gain outweighs much noise.
    line, fine = lines[winner], room.fine[: plan.sizes[winner]]
    for place in range(index(len(rows))):
        found[place] = line[index(drawn[index(rows[place])])]
    if plan.strides[winner] > 1:
        clear(fine)
        for place in range(index(len(rows))):
            add_lanes(fine, index(found[place]), read_lanes(lanes, index(rows[place])))
        accumulate(fine)
        _, low, high = best_split(fine, False, limits, enough)
    return winner if low >= 0 else -1, low, high


@inlined(fastmath=FAST)
def _grow(
    lines: Array, plan: Plan, tree: int, n_rows: int, limits: Limits, room: Room, nodes: Array
) -> int:
    """Fill `nodes`, depth first, and return their number. Each node that waits has a line of
    `waiting` and a histogram. Only the smaller child's is counted: the other's is the rest. That
    child goes first, with its rows' share of the free nodes, and the other gets the rest."""
    histograms, waiting, order, starts = room.histograms, room.waiting, room.order, room.starts
    for place in range(index(n_rows)):
        order[place] = place
    tally(room.cells, order[:n_rows], room.lanes, starts, histograms[0])
    _wait(waiting[0], 0, 0, n_rows, 0, len(nodes))
    _set(nodes[0], 0, 0, NO_BIN, 0)
    top, count = 0, 1
    while top >= 0:
        at, start, stop, depth, most = waiting[top]
        rows, column, low, high = order[start:stop], -1, 0, 0
        if count + 2 <= most:
            sums = histograms[top]
            column, low, high = _best_test(lines, plan, tree, rows, sums, limits, depth, room)
        if column >= 0:
            _set(nodes[at], count, column, low, high - low)
            _set(nodes[count], count, 0, NO_BIN, 0)
            _set(nodes[count + 1], count + 1, 0, NO_BIN, 0)
            count += 2
        if column < 0 or depth + 1 == limits.depth or count + 2 > most:
            top -= 1
            continue
        middle = start + _partition(rows, room.found, nodes[at], room.spare)
        larger, smaller = (count - 2, start, middle), (count - 1, middle, stop)
        if middle - start <= stop - middle:
            larger, smaller = smaller, larger
        rows = order[smaller[1] : smaller[2]]
        share = min(most, count + 2 + (most - count) * len(rows) // max(1, stop - start))
        _wait(waiting[top], larger[0], larger[1], larger[2], depth + 1, most)
        top += 1
        _wait(waiting[top], smaller[0], smaller[1], smaller[2], depth + 1, share)
        tally(room.cells, rows, room.lanes, starts, histograms[top])
        left, taken = histograms[top - 1][: starts[-1]].reshape(-1), histograms[top].reshape(-1)
        for place in range(index(len(left))):
            left[place] -= taken[place]
    return count


@inlined()
def _wait(line: Array, node: int, start: int, stop: int, depth: int, most_nodes: int) -> None:
    line[0], line[1], line[2], line[3], line[4] = node, start, stop, depth, most_nodes


@inlined()
def _set(node: np.void, child: int, column: int, low: int, span: int) -> None:
    node["child"], node["column"], node["low"], node["span"] = child, column, low, span


@inlined()
def _partition(rows: Array, found: Array, node: np.void, spare: Array) -> int:
    """Put the rows that fail the node's test first, in their order, and return how many."""
    failed, passed = 0, 0
    for place in range(index(len(rows))):
        rows[index(failed)] = spare[index(passed)] = rows[place]
        goes = passes(node, found[place])
        failed, passed = failed + 1 - goes, passed + goes
    for place in range(index(passed)):
        rows[index(failed) + place] = spare[place]
    return failed


@inlined(fastmath=FAST)
def _settle(
    rows: Rows, nodes: Array, limits: Limits, room: Room, values: Array, totals: Array
) -> None:
    """Give each leaf its share of Newton's step on all its rows, and move their responses."""
    at, errors, bends = room.found, room.sums[0][: len(nodes)], room.sums[1][: len(nodes)]
    for first in range(0, len(at), TILE):
        descend(rows.lines, first, nodes, 0, at[first : first + TILE])
    clear(errors)
    clear(bends)
    clear(totals)
    _add_up(rows, at, errors, bends, totals, room.fine[: len(nodes)])
    factors = errors
    for leaf in range(len(nodes)):
        if nodes[leaf]["child"] == leaf:
            for k in range(errors.shape[1]):
                step = errors[leaf, k] / (bends[leaf, k] + limits.prior)
                values[leaf, k] = limits.rate * min(4.0, max(-4.0, step))
                factors[leaf, k] = np.exp(values[leaf, k])
    if errors.shape[1] == 1:
        for i in range(index(len(at))):
            rows.responses[i, 0] -= values[index(at[i]), 0]
    else:
        _multiply_odds(rows.responses, at, factors, room.spare.view(np.float32))


@inlined(fastmath=FAST)
def _add_up(
    rows: Rows, at: Array, errors: Array, bends: Array, totals: Array, lanes: Array
) -> None:
    """Each leaf's errors and curvatures for each class, and its weight. Of two, only the second."""
    _, codes, weights, chances = rows
    last = chances.shape[1] - 1
    if last < 2:
        clear(lanes)
        for i in range(index(len(at))):
            weight, p = weights[i], chances[i, index(last)]
            bend = weight * (p * chances[i, 0] if last else f32(NUMBER_BEND))
            error = weight * (f32(codes[i]) - p) if last else bend * p
            add_lanes(lanes, index(at[i]), (error, bend, weight, f32(0)))
        for node in range(len(lanes)):
            errors[node, last], bends[node, last] = lanes[node, 0], lanes[node, 1]
            totals[node] = lanes[node, 2]
        return
    for i in range(index(len(at))):
        leaf, weight = index(at[i]), weights[i]
        if weight:
            for k in range(index(chances.shape[1])):
                p = chances[i, k]
                errors[leaf, k] -= weight * p
                bends[leaf, k] += weight * p * (f32(1) - p)
            errors[leaf, index(codes[i])] += weight
            totals[leaf] += weight


@inlined(fastmath=FAST)
def _multiply_odds(chances: Array, at: Array, factors: Array, own: Array) -> None:
    """This spares each row an exponential. No chance reaches zero, where it would stay."""
    least = f32(1e-12)
    if chances.shape[1] == 2:
        pairs = chances.reshape(-1)
        for i in range(index(len(at))):
            own[i] = factors[index(at[i]), 1]
        for i in range(index(len(at))):
            no, yes = pairs[i + i] + least, pairs[i + i + index(1)] * own[i] + least
            pairs[i + i], pairs[i + i + index(1)] = no / (no + yes), yes / (no + yes)
        return
    for i in range(index(len(at))):
        leaf, total = index(at[i]), f32(0)
        for k in range(index(chances.shape[1])):
            chances[i, k] = chances[i, k] * factors[leaf, k] + least
            total += chances[i, k]
        for k in range(index(chances.shape[1])):
            chances[i, k] /= total
