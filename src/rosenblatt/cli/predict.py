"""`rosenblatt predict`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import polars as pl

from rosenblatt.atomic import replacing
from rosenblatt.cli.answers import Answers, answers_of
from rosenblatt.cli.guards import guard_inputs, guard_text
from rosenblatt.cli.inputs import Notes, files_of, tables_of
from rosenblatt.cli.models import loaded
from rosenblatt.cli.output import HEADERS, Output, as_csv, spelled_as_in
from rosenblatt.cli.terminal import note
from rosenblatt.columns.schema import Schema
from rosenblatt.errors import DataError
from rosenblatt.model.predictor import BareRule

OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".arff", ".mat", ".npz"}
# The output for some rows, and what --top ranks them by.
Blocks = Iterator[tuple[pl.DataFrame, np.ndarray]]


def run(arguments: Namespace) -> None:
    model, path = loaded(arguments), arguments.output
    answers = answers_of(model, arguments)
    output = Output(answers, model.schema, arguments)
    guard_inputs([path], arguments.model, arguments.data)
    guard_text(path, *HEADERS, output.header)
    if path and path.suffix.lower() in OTHER_FORMATS:
        raise DataError(f"Predictions are CSV, so they cannot be written to {path}.")
    if output.copied and isinstance(model, BareRule):
        raise DataError(
            f"--copy needs a Classifier, and this is a bare {type(model.rule).__name__}."
        )
    blocks = _predicted(model.schema, answers, output, arguments)
    if arguments.top:
        blocks = _top(blocks, arguments.top)
    with replacing(path) if path else nullcontext(sys.stdout.buffer) as stream:
        for n, (frame, _) in enumerate(blocks):
            stream.write(as_csv(frame, header=n == 0))
    if remark := answers.remark():
        note(remark)


def _predicted(schema: Schema, answers: Answers, output: Output, arguments: Namespace) -> Blocks:
    copied, first_row = spelled_as_in(schema, output.copied), 1
    if copied and not schema.columns:
        raise DataError("--copy needs a table with columns, and this model takes sparse rows.")
    schema = replace(schema, copied=(*copied,))
    for table in tables_of(files_of(arguments, schema), Notes()):
        own, ranks = answers.of(table.X, output.sources_of_our_own)
        beside = [] if table.copies is None else [table.copies[name] for name in copied]
        yield output.frame(table, beside, own, first_row), ranks
        first_row += len(table)


def _top(blocks: Blocks, count: int) -> Blocks:
    """In memory for `count` rows and one block. Ties keep the file's order."""
    kept: list[pl.DataFrame] = []
    scores = np.empty(0)
    for frame, ranks in blocks:
        scores = np.append(scores, ranks)
        least = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
        best = np.flatnonzero(scores >= least)
        best = best[np.argsort(-scores[best], kind="stable")[:count]]
        kept, scores = [pl.concat([*kept, frame])[best]], scores[best]
    return ((frame, scores) for frame in kept)
