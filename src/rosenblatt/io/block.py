"""What each format's reader is asked for, and the raw rows that it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from rosenblatt.columns.schema import Kind, Schema
from rosenblatt.io.options import ReadOptions

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Small enough for the allocator to reuse one buffer, large enough to keep every core busy.
_CHUNK_BYTES = 12 * 2**20
_CHUNK_BYTES_PER_COLUMN = 8_000
# From a row's number in its block, or an array of them, to how far into the block's source it is.
Offsets = Callable[[Any], Any]


@dataclass(frozen=True)
class Request:
    """`block_bytes` is None for a whole table. `names` are the columns of an earlier part.

    `in_parts` is true for the files of a folder or a glob. `placed` asks for each row's place.
    """

    options: ReadOptions
    label: str | int | None = None
    like: Schema | None = None
    block_bytes: int | None = None
    names: tuple[str, ...] = ()
    in_parts: bool = False
    placed: bool = False

    def chunk_bytes(self, columns: int = 1) -> int:
        """How much to parse at once. Each column of each block has a fixed cost."""
        return self.block_bytes or max(_CHUNK_BYTES, columns * _CHUNK_BYTES_PER_COLUMN)


@dataclass(frozen=True)
class Where:
    """The places of a block's rows in their file, counted in a `unit` such as the line."""

    file: str
    unit: str
    first: int
    offset_of: Offsets

    def __call__(self, row: int) -> str:
        return f"{self.file}, {self.unit} {self.first + self.offset_of(row)}"

    def frame(self, n_rows: int) -> pl.DataFrame:
        numbers = self.first + self.offset_of(np.arange(n_rows))
        name = self.file.encode(errors="replace").decode()
        return pl.DataFrame({self.unit: numbers}).with_columns(file=pl.lit(name, pl.Categorical))


@dataclass(frozen=True)
class RawBlock:
    """Rows as the file has them. A column that it states to be categories is `pl.Categorical`."""

    cells: pl.DataFrame | csr_array
    where: Where
    # Whether the file gives column names.
    named: bool = True
    # Set by formats that keep the labels apart from the features.
    labels: pl.Series | None = None
    notes: tuple[str, ...] = ()
    # The decimal mark that the file shows, and the one to assume if nothing shows any.
    decimal: str | None = None
    usual_decimal: str | None = None
    # The fraction of the file that has been read.
    share: float = 1.0
    row_names: pl.Series | None = None
    # The kinds that the file declares.
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    # The columns in which the file's writer kept its index or row names.
    index: tuple[str, ...] = ()
    # The columns that come from the names of folders.
    partitions: tuple[str, ...] = ()
    # Whether a column that is empty in all these rows may be absent, as in JSON.
    omits_empty: bool = False
    test: RawBlock | None = None
    # The part that the rows are from.
    source: str = ""


def counting(file: str, unit: str, first: int = 1) -> Where:
    """For rows that follow one another."""
    return Where(file, unit, first, np.asarray)


def numbered(file: str, first: int, line_of: Offsets) -> Where:
    """For rows that lie `line_of(row)` lines after line `first`."""
    return Where(file, "line", first, line_of)
