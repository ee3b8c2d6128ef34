"""What each format's reader is asked for, and the raw rows that it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import polars as pl

from rosenblatt import limits
from rosenblatt.errors import DataError
from rosenblatt.io.options import ReadOptions
from rosenblatt.table import Kind, Schema, fold

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Small enough for the allocator to reuse one buffer, large enough to keep every core busy.
_CHUNK_BYTES = 16 * 2**20
_CHUNK_BYTES_PER_COLUMN = 8_000


@dataclass(frozen=True)
class Request:
    """`block_bytes` is None for a whole table. `names` are the columns of an earlier part."""

    options: ReadOptions
    label: str | int | None = None
    like: Schema | None = None
    block_bytes: int | None = None
    names: tuple[str, ...] = ()

    def chunk_bytes(self, columns: int = 1) -> int:
        """How much to parse at once. Each column of each block has a fixed cost."""
        return self.block_bytes or max(_CHUNK_BYTES, columns * _CHUNK_BYTES_PER_COLUMN)

    def text_column(self) -> str | None:
        """The model's only column, if that holds strings."""
        if self.like is None:
            return None
        used = self.like.columns.keys() - set(self.like.unused)
        return min(used) if len(used) == 1 and self.like.columns[min(used)] == "string" else None


@dataclass(frozen=True)
class Block:
    """Rows as the file has them. `where` names a row's place, for messages.

    `labels` is set by formats that keep them apart from the features. `named` is false when the
    file gives no column names. `decimal` is the decimal mark of the cells that are strings.
    `share` is the fraction of the file that has been read, and `kinds` are those it declares.
    """

    cells: pl.DataFrame | csr_array
    where: Callable[[int], str]
    named: bool = True
    labels: pl.Series | None = None
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    share: float = 1.0
    row_names: pl.Series | None = None
    kinds: Mapping[str, Kind | None] = field(default_factory=dict)
    test: Block | None = None


def counting(prefix: str, first: int = 1) -> Callable[[int], str]:
    """A `where` for rows that follow one another."""
    return lambda row: f"{prefix} {first + row}"


def numbered(name: str, first: int, line_of: Callable[[int], int]) -> Callable[[int], str]:
    """A `where` for rows that lie `line_of(row)` lines after line `first`."""
    return lambda row: f"{name}, line {first + line_of(row)}"


def positional_name(position: int) -> str:
    return f"column {position + 1}"


def column_names(header: Sequence[str], source: str) -> list[str]:
    """Distinct names: a blank one takes its position, and a repeated one has it added."""
    if len(header) > limits.MAX_COLUMNS:
        raise DataError(
            f"{source} has {len(header):,} columns, and the limit is {limits.MAX_COLUMNS:,}."
        )
    names: dict[str, str] = {}
    for position, cell in enumerate(header):
        name = " ".join(cell.split()) or positional_name(position)
        while (key := fold(name)) in names:
            name = f"{name} ({positional_name(position)})"
        names[key] = name
    return list(names.values())


def find(wanted: str | int, names: Sequence[str]) -> int | None:
    """The index of a name, or else of a position counted from 1."""
    if isinstance(wanted, str):
        folded = [fold(name) for name in names]
        if fold(wanted) in folded:
            return folded.index(fold(wanted))
    text = str(wanted).strip()
    return int(text) - 1 if text.isdecimal() and 1 <= int(text) <= len(names) else None


def listed(names: Sequence[object], most: int = 12) -> str:
    """Names for a message."""
    shown = ", ".join(repr(str(name)[:60]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
