"""Learning more rows without the old ones, or starting a model from a stream's first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rosenblatt.columns.inputs import Input
from rosenblatt.columns.labels import (
    Label,
    check_class_count,
    check_classes,
    class_factors,
    codes_among,
    sorted_classes,
)
from rosenblatt.columns.roles import TELLING_ROWS
from rosenblatt.engine.block import Block
from rosenblatt.engine.loops import online
from rosenblatt.errors import DataError
from rosenblatt.limits import unit_count
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.one_row import learner_of
from rosenblatt.model.options import Options
from rosenblatt.model.weights import Weights
from rosenblatt.parameters import seed_from
from rosenblatt.training.batch import Batch, runs_of
from rosenblatt.training.census import Census
from rosenblatt.training.dataset import Dataset, Part, encode, itself
from rosenblatt.training.learners import is_linear
from rosenblatt.training.stand_ins import mixed_in, needs_stand_ins, stand_ins

# A batch with this share wrong is a list of corrections.
MOSTLY = 0.9
MOST_SWEEPS = 50
# Rows whose class changes less often than this share of what chance gives are sorted by it.
MIXED = 0.7


@dataclass(frozen=True)
class Outcome:
    """Of some `rows`, how many were predicted rightly just before each was learned, and how many
    are now, if that was counted."""

    rows: int
    right_before: int
    right_after: int | None


def update(
    model: FittedModel | None,
    dataset: Dataset[Part[Input]],
    options: Options,
    correcting: bool = False,
    more_classes: Sequence[Label] = (),
    recount: bool = False,
) -> tuple[FittedModel, Outcome]:
    """One pass, in place. If `correcting`, each row that has rare features ends up right."""
    # Everything that can fail comes before the first change.
    if model is not None:
        model.linear("learn online")
        model.adopt(options)
    elif not is_linear(options.learner):
        name = type(options.learner).__name__
        raise DataError(f"Only a linear rule can learn online, and this is {name}.")
    census = dataset.total(Census.of, model is None)
    classes = _classes_with(model, census, more_classes)
    batch = Batch.of(model, dataset, census, options)
    totals = census.totals_among(classes)
    if model is not None:
        totals[codes_among(model.classes, classes)] += model.class_rows
    factors = class_factors(options.weighting, classes, totals)
    if model is None:
        encoder, units = batch.first_encoder(len(classes)), unit_count(len(classes))
        weights = Weights.zeros(units, encoder.width)
        model = FittedModel(
            options, encoder, classes, np.zeros(len(classes)), np.zeros(units), weights
        )
        if len(classes) == 2:
            model.start_deciding()
        correcting |= census.n_rows < TELLING_ROWS
    else:
        batch.grow(model, len(classes))
        model.add_classes(classes)

    encoded = batch.parts.map(encode, model.encoder, classes, factors, dataset.n_jobs)
    takes_corrections = model.encoder.corrected_from < model.encoder.width
    if takes_corrections and not correcting:
        correcting = _count_right(model, encoded.each(itself)) <= (1 - MOSTLY) * census.n_rows
    seed = seed_from(options.random_state)
    if needs_stand_ins(model, codes_among(census.labels, classes), census.n_rows):
        right = _count_right(model, encoded.each(itself))
        _start_again(model, encoded.each(itself), census, factors, seed)
    elif _is_mixed(census):
        right = sum(_learn(model, block, block.rows) for block in encoded.each(itself))
    else:
        right = sum(
            _learn(model, block, block.orders(seed, 0)[0])
            for block in encoded.source().each(itself)
        )
    if takes_corrections and correcting:
        _correct(model, lambda: encoded.each(itself))
    after = _count_right(model, encoded.each(itself)) if recount else None
    return model, Outcome(census.n_rows, right, after)


def _classes_with(model: FittedModel | None, census: Census, more: Sequence[Label]) -> np.ndarray:
    known, labels = [] if model is None else model.classes.tolist(), census.labels.tolist()
    if model is not None and {*labels, *more} <= set(known):
        return model.classes
    fresh = np.array([label not in known and label not in more for label in labels])
    check_classes(census.labels[fresh], census.counts[fresh], census.label, whole=False)
    classes = sorted_classes({*known, *more, *labels})
    check_class_count(len(classes))
    return classes


def _is_mixed(census: Census) -> bool:
    """If so, the rows' order is time's, and is kept. Rows sorted by class are shuffled."""
    shares = census.counts / census.n_rows
    return bool(census.changes + 1 >= MIXED * census.n_rows * (1 - shares @ shares))


def _start_again(
    model: FittedModel, blocks: Iterator[Block], census: Census, factors: np.ndarray, seed: int
) -> None:
    """From nothing, on these rows and stand-ins for the one class that came before."""
    old, earlier, code = model.linear("learn online"), model.class_rows, model.class_rows.argmax()
    model.weights = Weights.zeros(len(old.values), model.encoder.width)
    model.class_rows = np.zeros(len(earlier))
    weight = factors[code] if len(factors) else 1.0
    for block in mixed_in(stand_ins(old), int(code), weight, blocks, census.n_rows):
        _learn(model, block, block.orders(seed, 0)[0])
    model.class_rows[code] = earlier[code]


def _learn(model: FittedModel, block: Block, order: np.ndarray) -> int:
    learner, first = learner_of(model), model.encoder.corrected_from
    runs = runs_of(order, block.row_work * len(model.thresholds))
    return sum(
        online.learn_rows(block.arrays, run, learner, model.class_rows, first) for run in runs
    )


def _correct(model: FittedModel, blocks: Callable[[], Iterator[Block]]) -> None:
    """One row's correction can undo another's, so they are made in turn until all hold."""
    learner, first = learner_of(model), model.encoder.corrected_from
    for _ in range(MOST_SWEEPS):
        if not sum(online.correct_rows(b.arrays, b.rows, learner, first) for b in blocks()):
            return


def _count_right(model: FittedModel, blocks: Iterator[Block]) -> int:
    weights = model.linear("learn online").values
    return sum(online.count_right(b.arrays, b.rows, weights, model.thresholds) for b in blocks)
