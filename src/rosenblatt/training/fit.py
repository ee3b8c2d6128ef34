"""Fitting a model to a dataset, and measuring it on rows that it was not fitted to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Generic

import numpy as np

from rosenblatt.columns.inputs import Input
from rosenblatt.columns.layout import Layout
from rosenblatt.engine.block import Block, column_sums
from rosenblatt.engine.loops.rows import BEND
from rosenblatt.engine.source import InMemory
from rosenblatt.errors import DataError
from rosenblatt.features.columns import Columns
from rosenblatt.features.encoder import Encoder
from rosenblatt.limits import check_weight_count
from rosenblatt.model.encoded import HeldOut
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.interval import Interval
from rosenblatt.model.log_odds import Calibration
from rosenblatt.model.options import Options
from rosenblatt.model.regression import FittedRegression
from rosenblatt.model.weights import Weights
from rosenblatt.parameters import seed_from
from rosenblatt.threads import thread_count
from rosenblatt.training.census import Census
from rosenblatt.training.dataset import Dataset, MemoryDataset, Part, sort_columns, summarise
from rosenblatt.training.fits import Fits, Judged
from rosenblatt.training.folds import draw_sample, tagged
from rosenblatt.training.learners import Checkpoints, Trainer, is_linear
from rosenblatt.training.name_columns import without_names
from rosenblatt.training.rates import epochs_for
from rosenblatt.training.repeats import repeats_are_copies
from rosenblatt.training.splits import Split, leaking_key
from rosenblatt.training.supported import narrowed, needs_support
from rosenblatt.training.tasks import Classification, Regression, Task
from rosenblatt.training.units.choice import beats_line
from rosenblatt.training.units.search import Search, seeks_units
from rosenblatt.training.validation import Figures

# With less work than this in an epoch, the fits' time is Python's, and threads only contend for it.
THREAD_WORK = 100_000
# With units, this many rows are as much work.
THREAD_ROWS = 2_000


@dataclass
class FitResult(Generic[Figures]):
    """What a model is made from. Without `weights`, the `rule`'s scores need the `calibration`.
    `sums` are the column sums, and `line` is what the plain line scored, if units were sought."""

    encoder: Encoder
    weights: np.ndarray | None
    sums: np.ndarray
    rule: Any
    calibration: Calibration
    thresholds: np.ndarray
    losses: list[float]
    evaluation: Figures
    line: Figures | None
    held_out: HeldOut
    grouped: bool


def fit(
    dataset: Dataset[Part[Input]], options: Options, checkpoints: Checkpoints | None = None
) -> FittedModel:
    if not (is_linear(options.learner) or isinstance(dataset, MemoryDataset)):
        raise DataError(
            "Only a linear rule can learn from rows that are not all in memory, and this is "
            f"{type(options.learner).__name__}."
        )
    census = dataset.total(Census.of, True)
    found = _fit_task(Classification(census, options), dataset, options, census, checkpoints)
    encoder, class_rows = found.encoder, census.counts.astype(float)
    model = FittedModel(
        options, encoder, census.labels, class_rows, found.thresholds, None, found.rule
    )
    model.losses, model.held_out = found.losses, found.held_out
    model.evaluation, model.line_evaluation = found.evaluation, found.line
    if found.weights is None:
        model.calibration = found.calibration
    else:
        has_rare, confusion = encoder.corrected_from < encoder.width, found.evaluation.confusion
        model.weights = Weights.after_fit(found.weights, found.sums, confusion, has_rare)
    return model


def fit_regression(
    dataset: Dataset[Part[Input]], options: Options, checkpoints: Checkpoints | None = None
) -> FittedRegression:
    """The parts must have been made as `numeric`."""
    census = dataset.total(Census.of, True)
    found = _fit_task(task := Regression(census), dataset, options, census, checkpoints)
    assert found.weights is not None
    values = Calibration(task.spread, np.array([task.centre])).folded_into(found.weights)
    weights = Weights.known_from(values, found.sums, np.full(1, BEND))
    interval = Interval.of(found.held_out.predicted, found.held_out.true)
    model = FittedRegression(options, found.encoder, weights, interval, task.centre, census.n_rows)
    model.evaluation, model.line_evaluation = found.evaluation, found.line
    model.held_out = found.held_out
    return model


def _fit_task(
    task: Task[Figures],
    dataset: Dataset[Part[Input]],
    options: Options,
    census: Census,
    checkpoints: Checkpoints | None,
) -> FitResult[Figures]:
    layout, profile = census.layout(options, whole=True), census.profile
    assert profile is not None
    check_weight_count(len(task.classes), len(layout.used) or profile.sparse_width)
    dataset, split = dataset.nearby(census.n_rows), Split.of(options, layout)

    def surprise(sample: Dataset[Part[Input]], tried: Layout) -> float:
        line = replace(options, learner=None, linear=True)
        trial = _fit_split(
            task, sample, line, sample.total(Census.of, True), tried, split, None, True
        )
        return len(trial.held_out.rows) * task.surprise(trial.evaluation)

    layout = without_names(layout, dataset, profile, options, surprise)
    found = _fit_split(task, dataset, options, census, layout, split, checkpoints)
    at_random = not (found.grouped or split.by_time) and len(census.labels) > 1
    if at_random and (key := leaking_key(dataset, layout, profile, census.counts)):
        by_key = _fit_split(task, dataset, options, census, layout, Split(key), only_measured=True)
        task.note_new_keys(found.evaluation, key, by_key.evaluation)
    return found


def _fit_split(
    task: Task[Figures],
    dataset: Dataset[Part[Input]],
    options: Options,
    census: Census,
    layout: Layout,
    split: Split,
    checkpoints: Checkpoints | None = None,
    only_measured: bool = False,
) -> FitResult[Figures]:
    classes, linear = task.classes, is_linear(options.learner)
    seed = seed_from(options.random_state)
    assert census.profile is not None
    parts = split.marked(dataset, layout, census.profile).map(sort_columns, layout, dataset.n_jobs)
    summary = parts.total(summarise, layout)
    encoder = Encoder.fit(layout, summary)
    if not encoder.width:
        raise DataError("The rows are empty, so there is nothing to learn.")
    if not (is_supported := needs_support(options, encoder, len(classes))):
        check_weight_count(len(classes), encoder.width)
    sample = draw_sample(
        parts,
        layout,
        classes,
        census.n_rows,
        repeats_are_copies(summary, census.n_rows),
        seed,
        split,
    )
    source = parts.map(_encode_and_tag, sample.by_part, task, encoder, dataset.n_jobs).source()
    del parts

    # The fits share the cores among themselves, unless a learner or a cluster does that better.
    small = source.work < THREAD_WORK
    side_by_side = linear and isinstance(source, InMemory) and not small
    threads = 1 if small or side_by_side else thread_count(options.n_jobs)
    sums = source.total(column_sums, dataset.n_jobs)
    epochs = options.max_iter or epochs_for(source, encoder)
    trainer = Trainer(options, encoder, len(classes), sums, epochs, seed, threads, checkpoints)
    validation = task.validation(options, sample)

    n_jobs = options.n_jobs if side_by_side else 1
    fits = Fits(source, dataset.tagged_rows(source), trainer, validation, n_jobs, only_measured)
    line = best = fits.run()
    if sought := not is_supported and seeks_units(options, layout, source.n_rows, len(classes)):
        best = _with_units(fits, line) or line
    learned = best.learned[None]
    if is_supported:
        encoder, learned.weights, sums = narrowed(encoder, learned.weights, sums)
    weights = None if learned.weights is None else best.calibration.folded_into(learned.weights)
    if learned.units is not None and weights is not None:
        encoder, weights, sums = learned.units.joined(encoder, weights, sums)

    losses = learned.losses if best is line else line.learned[None].losses + learned.losses
    return FitResult(
        encoder,
        weights,
        sums,
        learned.rule,
        best.calibration,
        best.thresholds,
        losses,
        best.evaluation,
        line.evaluation if sought else None,
        best.held_out,
        sample.grouped,
    )


def _with_units(fits: Fits[Figures], line: Judged[Figures]) -> Judged[Figures] | None:
    """The same fits with association units, if held-out rows show a gain beyond chance."""
    source, trainer, validation = fits.source, fits.trainer, fits.validation
    lines = {
        fold: line.calibration.folded_into(each.weights)
        for fold, each in line.learned.items()
        if each.weights is not None
    }
    search = Search(source, trainer.encoder, validation, trainer.sums[2], trainer.seed)
    if not (found := search.run(lines, trainer.options.n_jobs)):
        return None
    del search
    if isinstance(source, InMemory) and source.n_rows >= THREAD_ROWS:
        fits = replace(fits, n_jobs=trainer.options.n_jobs)
    with_units = fits.run(found)
    before, after = (
        validation.held_scores(each.folds, each.calibration) for each in (line, with_units)
    )
    rows = validation.truth, validation.weights, validation.sample.keys
    gains = beats_line(validation.loss, after, before, *(each[validation.held] for each in rows))
    return with_units if gains else None


def _encode_and_tag(
    part: Part[Columns],
    sampled: dict[int, tuple[np.ndarray, int]],
    task: Task[Figures],
    encoder: Encoder,
    n_jobs: int | None,
) -> Block:
    return tagged(task.block(part, encoder, n_jobs), *sampled[part.index])
