"""DATA as the commands take it, and the notes on how it was read."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rosenblatt.cli.arguments import read_options
from rosenblatt.cli.terminal import note, row_progress
from rosenblatt.columns.inputs import Input
from rosenblatt.columns.schema import Schema
from rosenblatt.streaming.files import Blocks, Files, labelled
from rosenblatt.table import Table

if TYPE_CHECKING:
    from rosenblatt.training.dataset import Dataset, Part


class Notes:
    """Prints each note once, and counts the rows that have no label."""

    def __init__(self) -> None:
        self.said: list[str] = []
        self.unlabelled = 0

    def say(self, text: str) -> None:
        if text not in self.said:
            self.said.append(text)
            note(text)

    def notice(self, table: Table) -> None:
        for text in table.notes:
            self.say(text)
        self.unlabelled += 0 if table.y is None else table.y.null_count()

    def mention_unlabelled(self) -> None:
        if self.unlabelled:
            self.say(f"Left out {self.unlabelled:,} rows that have no label.")


def files_of(arguments: Namespace, like: Schema | None = None) -> Files:
    memory = getattr(arguments, "memory", None)
    return Files(arguments.data, arguments.label, like, memory, read_options(arguments))


def tables_of(files: Files, notes: Notes) -> Iterator[Table]:
    """The rows to score, in bounded memory. Of a file that has a test set, those are the rows."""
    rows = 0
    with row_progress(quiet_seconds=2) as progress:
        for table, share in files.blocks_ahead():
            notes.notice(table)
            if table.test is not None:
                notes.say(f"Using the file's test set of {len(table.test):,} rows.")
                table = table.test
            yield table
            rows += len(table)
            progress("Scoring", rows, share)


@contextmanager
def dataset_of(
    data: Table | Blocks, files: Files, notes: Notes, numeric: bool
) -> Iterator[Dataset[Part[Input]]]:
    """The labelled rows, in memory if they came whole."""
    from rosenblatt.training.dataset import MemoryDataset, part_of_table

    if isinstance(data, Table):
        notes.notice(data)
        table = labelled(data)
        yield MemoryDataset([part_of_table(table, 0, numeric)] if len(table) else [])
        return
    from rosenblatt.streaming.dataset import DiskDataset

    notes.say("The data is past the memory budget, so it is streamed.")
    with row_progress() as progress:
        yield DiskDataset(data, files.block_bytes, notes.notice, progress, numeric)
