"""Learning more numbers without the old rows, or starting a regression from a stream's first."""

from __future__ import annotations

from functools import reduce
from operator import add

import numpy as np

from rosenblatt.columns.inputs import Input
from rosenblatt.engine.block import Block
from rosenblatt.engine.loops import online_numbers
from rosenblatt.features.number_loops import MEAN
from rosenblatt.model.interval import Interval
from rosenblatt.model.one_row import learner_of
from rosenblatt.model.options import Options
from rosenblatt.model.regression import FittedRegression
from rosenblatt.model.weights import Weights
from rosenblatt.parameters import seed_from
from rosenblatt.regression_errors import Errors
from rosenblatt.training.batch import Batch, runs_of
from rosenblatt.training.census import Census
from rosenblatt.training.dataset import Dataset, Part, encode_values, itself

# Fewer rows than this can be in order by chance.
FEWEST_SORTED = 10


def update_regression(
    model: FittedRegression | None, dataset: Dataset[Part[Input]], options: Options
) -> tuple[FittedRegression, Errors]:
    """One pass, in place. The errors are those of each row just before it was learned."""
    census = dataset.total(Census.of, model is None)
    batch = Batch.of(model, dataset, census, options)
    assert census.moments is not None
    mean = census.moments.item(MEAN, 0)
    if model is None:
        encoder = batch.first_encoder(1)
        weights = Weights.zeros(1, encoder.width)
        weights.values[0, -1] = mean  # The climb to a large mean would throw every weight off.
        model = FittedRegression(options, encoder, weights, Interval.even(), mean, 0)
    else:
        model.adopt(options)
        batch.grow(model, 1)
    encoded = batch.parts.map(encode_values, model.encoder, 0.0, 1.0, dataset.n_jobs)
    # Rows come in time's order, unless they are sorted by their target.
    if census.n_rows >= FEWEST_SORTED and all(dataset.each(_is_sorted)):
        seed = seed_from(options.random_state)
        found = (_learn(model, b, b.orders(seed, 0)[0]) for b in encoded.source().each(itself))
    else:
        found = (_learn(model, block, block.rows) for block in encoded.each(itself))
    errors = reduce(add, found)
    model.note_targets(mean * census.n_rows, census.n_rows)
    return model, errors


def _is_sorted(part: Part[Input]) -> bool:
    assert part.values is not None
    steps = np.diff(part.values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _learn(model: FittedRegression, block: Block, order: np.ndarray) -> Errors:
    learner, errors = learner_of(model), np.zeros(len(block.targets))
    for run in runs_of(order, block.row_work):
        online_numbers.learn_numbers(block.arrays, run, learner, model.interval.width, errors)
    method = "predicting each row before it was learned"
    return Errors.of(block.targets, block.targets - errors, model.mean, None, method)
