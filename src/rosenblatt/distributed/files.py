"""A dataset of files that the workers read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl
from dask.sizeof import sizeof
from distributed import Client

from rosenblatt.columns.inputs import Input
from rosenblatt.columns.labels import Label, encode_labels
from rosenblatt.distributed.dataset import DaskDataset
from rosenblatt.distributed.tasks import shared
from rosenblatt.io.shared_plan import SharedPlan, respellings, settle, sources_of
from rosenblatt.streaming.files import LARGEST_BLOCK, Files, labelled
from rosenblatt.table import Table
from rosenblatt.training.dataset import Dataset, Part, Progress, part_of_table

# The pieces of a file are numbered from this times the file's own number.
PIECES = 2**20


@dataclass
class ReadingSummary:
    """What a user should hear of the reading."""

    notes: tuple[str, ...] = ()
    unlabelled: int = 0
    rows: int = 0
    pieces: int = 0


@dataclass
class Parsed:
    parts: list[Part[Input]]
    summary: ReadingSummary

    def __sizeof__(self) -> int:
        return sum(map(sizeof, self.parts))


def read_files(
    files: Files, client: Client, progress: Progress, is_numeric: Callable[[Table], bool]
) -> tuple[Dataset[Part[Input]], ReadingSummary]:
    """`is_numeric` is shown the first rows, and says whether their labels are."""
    sources = sources_of(files.source, files.options)
    how = sources, files.source, files.label, LARGEST_BLOCK, files.options
    plan = client.submit(settle, *how, pure=False).result()
    reading: dict[str, Any] = {"plan": shared(client, plan), "pure": False}
    numeric = is_numeric(client.submit(_first_labels, sources, **reading).result())
    parsed = client.map(_parse, sources, range(len(sources)), numeric=numeric, **reading)
    summaries, rows = [], 0
    for future in client.map(attrgetter("summary"), parsed, pure=False):
        summaries.append(future.result())
        rows += summaries[-1].rows
        progress("Reading", rows, len(summaries) / len(sources))
    workers = list(client.nthreads())
    # With fewer files than workers, the pieces move, so that every worker has some.
    homes = cycle(workers if len(sources) < len(workers) else [None])
    pieces = []
    for file, summary in zip(parsed, summaries, strict=True):
        for place in range(summary.pieces):
            home = next(homes)
            options = {"workers": home, "allow_other_workers": bool(home), "pure": False}
            pieces.append(client.submit(_piece, file, place, **options))
    dataset: Dataset[Part[Input]] = DaskDataset(client, pieces, progress)
    if changes := respellings(dataset.total(_label_counts), plan):
        dataset = dataset.map(_respelled, changes)
    notes = tuple(note for summary in summaries for note in summary.notes)
    return dataset, ReadingSummary(
        notes, sum(each.unlabelled for each in summaries), rows, len(pieces)
    )


def _first_labels(sources: list[str], plan: SharedPlan) -> Table:
    table = next(table for source in sources for table in plan.tables(source))
    return Table(pl.DataFrame(), table.y)


def _parse(source: str, index: int, numeric: bool, plan: SharedPlan) -> Parsed:
    parts, summary = [], ReadingSummary()
    for table in plan.tables(source):
        kept = labelled(table)
        summary.notes += table.notes
        summary.rows += len(table)
        summary.unlabelled += len(table) - len(kept)
        if len(kept):
            parts.append(part_of_table(kept, index * PIECES + summary.pieces, numeric))
            summary.pieces += 1
    return Parsed(parts, summary)


def _piece(parsed: Parsed, place: int) -> Part[Input]:
    return parsed.parts[place]


def _label_counts(part: Part[Input]) -> Counter[Label]:
    return Counter(dict(zip(part.labels.tolist(), np.bincount(part.codes).tolist(), strict=True)))


def _respelled(part: Part[Input], changes: dict[str, str]) -> Part[Input]:
    spelled = np.array([changes.get(label, label) for label in part.labels.tolist()], object)
    labels, places = encode_labels(spelled)
    return replace(part, labels=labels, codes=places[part.codes])
