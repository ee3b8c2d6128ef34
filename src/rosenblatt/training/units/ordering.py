"""An order for the values of a category column, in which neighbours act alike.

A test passes a run of bins. With many values, taking them one at a time would need too many trees.
"""

from __future__ import annotations

import numpy as np

from rosenblatt.features.units.bins import Bins
from rosenblatt.training.units.binning import Binner
from rosenblatt.training.units.growing import Plan, Rows

# With no more bins than this, values are taken one at a time.
FEW_VALUES = 16
# A value is compared with the others across this many columns, and this many ranges of a number.
MOST_PARTNERS, RANGES = 32, 4
# The weight of rows that holds a mean error to zero.
PRIOR_ROWS = 5.0
# An order is taken if it explains this many times as much as it would of shuffled values. One that
# follows noise would lead the trees to it.
SURE = 1.5


def with_ordered_categories(
    rows: Rows, plan: Plan, bins: Bins, binner: Binner
) -> tuple[Rows, Plan, Bins, Binner]:
    """The same four, with the bins of some columns in a new order. It depends on the labels of the
    rows that have weight, so each fit has its own."""
    first = plan.first_category
    columns = first + np.flatnonzero(bins.sizes[first:] > FEW_VALUES)
    if not len(columns) or len(bins.sizes) == 1:
        return rows, plan, bins, binner
    errors = rows.responses.T
    if len(errors) > 1:
        directions = plan.projections[0][: len(errors) - 1]
        errors = directions[:, rows.codes] - np.einsum("dk,nk->dn", directions, rows.responses)
    partners = {
        j: rows.lines[j] if j >= first else rows.lines[j].astype(int) * RANGES // bins.sizes[j]
        for j in plan.columns[0][:MOST_PARTNERS]
    }
    lines, marks, shares = rows.lines.copy(), binner.marks.copy(), bins.shares.copy()
    places, random = np.arange(bins.categories.size), np.random.default_rng(0)
    is_ordered = plan.ordered.copy()
    for column in columns.tolist():
        others = [line for j, line in partners.items() if j != column]
        (positions, explained), (_, by_chance) = (
            _positions(line.astype(np.intp), bins.sizes[column], others, errors, rows.weights)
            for line in (lines[column], random.permutation(lines[column]))
        )
        if explained <= SURE * by_chance:
            continue
        is_ordered[column] = True
        order = np.append(0, 1 + np.argsort(positions[1:], kind="stable"))
        ranks, start = order.argsort(), bins.sizes[:column].sum()
        features, values = binner.columns == column, bins.category_columns == column
        lines[column], marks[features] = ranks[lines[column]], ranks[marks[features]]
        shares[start : start + len(order)] = bins.shares_of(column)[order]
        places[values] = places[values][order[1:] - 1]
    categories = bins.categories.only(places.tolist())
    ordered = Bins(bins.sources, bins.cuts, bins.edges, categories, shares, bins.typical)
    rows, plan = rows._replace(lines=lines), plan._replace(ordered=is_ordered)
    return rows, plan, ordered, binner._replace(marks=marks)


def _positions(
    own: np.ndarray, size: int, others: list[np.ndarray], errors: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each value's place along the main way in which the values' errors differ across the bins of
    the `others`, and the χ² that this explains. What a value does by itself is the line's job."""
    totals = np.bincount(own, weights, size) + PRIOR_ROWS
    means = np.array([np.bincount(own, weights * each, size) for each in errors]) / totals
    evidence, left = [], weights * (errors - means[:, own])
    for line in others:
        width = int(line.max()) + 1
        cells = own * width + line
        counts = np.bincount(cells, weights, size * width).reshape(size, width)
        for each in left:
            table = np.bincount(cells, each, size * width).reshape(size, width)
            table -= counts * table.sum(axis=0) / (counts.sum(axis=0) + PRIOR_ROWS)
            evidence.append(table / np.sqrt(counts + 1))
    direction, explained = _main_direction(np.hstack(evidence))
    return direction / np.sqrt(totals), explained


def _main_direction(table: np.ndarray) -> tuple[np.ndarray, float]:
    """The first left singular vector and its squared value, whatever the number of threads."""
    direction, size = table[:, np.abs(table).max(axis=0).argmax()], 0.0
    for _ in range(12):
        direction = np.einsum("vf,f->v", table, np.einsum("vf,v->f", table, direction))
        direction /= (size := float(np.sqrt((direction**2).sum()))) or 1
    return direction, size
