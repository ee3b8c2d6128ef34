"""Any source of rows, read whole or in blocks."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from rosenblatt.columns.conventions import Convention, conventions_of, with_conventions
from rosenblatt.columns.schema import Schema
from rosenblatt.errors import DataError
from rosenblatt.io import formats
from rosenblatt.io.block import RawBlock, Request
from rosenblatt.io.gather import raw_blocks, sources_in, stacked
from rosenblatt.io.options import ReadOptions
from rosenblatt.io.plan import ReadingPlan
from rosenblatt.io.sources import Location, is_pipe, opened, parts
from rosenblatt.table import Table
from rosenblatt.threads import claim_polars

__all__ = ["expansion", "files_in", "joined", "parts", "read", "read_blocks", "unpacked_size"]

# However small the blocks, this many cells are seen before the columns' kinds are settled.
CELLS_TO_SETTLE = 200_000
_BYTES_TO_SETTLE = 32 * 2**20
_MOST_EXPANSION = 4.0


def read(
    source: Location,
    label: str | int | None = None,
    *,
    like: Schema | None = None,
    placed: bool = False,
    **options: Any,
) -> Table:
    """Read a file, folder, glob, built-in data set, or "-" for standard input.

    `label` is a column's name or its position from 1, and is guessed if not given. With `like`
    the rows are read for a trained model, and may have no labels. `options` are the fields of
    `ReadOptions`. The table's `notes` say what was guessed, and if `placed`, its `places` say
    where in the source each row is.
    """
    request = Request(ReadOptions(**options), label, like, placed=placed)
    return joined([table for table, _ in _tables(source, request)])


def read_blocks(
    source: Location,
    label: str | int | None = None,
    *,
    like: Schema | None = None,
    block_bytes: int,
    placed: bool = False,
    **options: Any,
) -> Iterator[tuple[Table, float]]:
    """The rows of `read`, about `block_bytes` of input at a time, with the fraction read so far.

    The fraction stays 0 until the end for input of unknown size. A column has the type `pl.Null`
    until it shows a value.
    """
    if block_bytes < 1:
        raise ValueError("block_bytes must be positive.")
    return _tables(source, Request(ReadOptions(**options), label, like, block_bytes, placed=placed))


def files_in(source: Location) -> list[Path]:
    """The parts that can be read block by block, and again. A pipe or a folder of mail has none."""
    paths = map(Path, sources_in(source, Request(ReadOptions())))
    return [] if is_pipe(source) else [path for path in paths if path.is_file()]


def unpacked_size(source: Location) -> int | None:
    """A cheap estimate of the bytes that the table takes in memory, or None if there is none."""
    sizes = []
    for path in files_in(source):
        with opened(path) as file:
            sizes.append(formats.estimated_size(file))
    return sum(sizes) if sizes else None


def expansion(source: Location) -> float:
    """How many times its size a block of input takes in memory. A pipe cannot be looked at first,
    and may hold numbers of one digit."""
    if is_pipe(source):
        return _MOST_EXPANSION
    if not (paths := files_in(source)):
        return 1.0
    with opened(paths[0]) as file:
        return min(formats.text_expansion(file), _MOST_EXPANSION)


def first_blocks(
    blocks: Iterator[tuple[RawBlock, float]], name: str, request: Request
) -> list[tuple[RawBlock, float]]:
    """Take as many blocks as it takes to settle a plan: all of them, for a table read whole."""
    first = []
    cells = size = 0
    for block, fraction in blocks:
        first.append((block, fraction))
        cells += block.cells.shape[0] * block.cells.shape[1]
        size += int(block.cells.estimated_size()) if isinstance(block.cells, pl.DataFrame) else 0
        if request.block_bytes and (cells >= CELLS_TO_SETTLE or size >= _BYTES_TO_SETTLE):
            break
    if not first:
        raise DataError(f"{name} has no rows.")
    return first


def _tables(source: Location, request: Request) -> Iterator[tuple[Table, float]]:
    claim_polars()
    name = "standard input" if str(source) == "-" else str(source)
    blocks = raw_blocks(source, request)
    first = first_blocks(blocks, name, request)
    plan = ReadingPlan([block for block, _ in first], name, request)
    settled = (first.pop(0) for _ in range(len(first)))
    done = 0.0
    for block, fraction in chain(settled, blocks):
        done = max(done, fraction)  # In packed files the fraction is only an estimate.
        yield plan.table(block), done


def joined(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    if frames := [table.X for table in tables if isinstance(table.X, pl.DataFrame)]:
        conventions: dict[str, Convention] = {}
        for frame in frames:
            for name, shown in conventions_of(frame).items():
                conventions[name] = conventions.get(name, shown).or_else(shown)
        X = with_conventions(stacked(frames), conventions)
    else:
        from scipy.sparse import vstack

        matrices = [table.X for table in tables if not isinstance(table.X, pl.DataFrame)]
        width = max(matrix.shape[1] for matrix in matrices)
        for matrix in matrices:
            matrix.resize(matrix.shape[0], width)
        X = vstack(matrices, format="csr")
    tests = [table.test for table in tables if table.test is not None]
    return Table(
        X,
        _joined_column([table.y for table in tables]),
        tables[0].label_position,
        tuple(note for table in tables for note in table.notes),
        _joined_column([table.row_names for table in tables]),
        joined(tests) if tests else None,
        _joined_frame([table.places for table in tables]),
        _joined_frame([table.copies for table in tables]),
    )


def _joined_frame(pieces: list[pl.DataFrame | None]) -> pl.DataFrame | None:
    frames = [piece for piece in pieces if piece is not None]
    return stacked(frames) if len(frames) == len(pieces) else None


def _joined_column(pieces: list[pl.Series | None]) -> pl.Series | None:
    frames = [piece.to_frame("y") for piece in pieces if piece is not None]
    if pieces[0] is None or len(frames) < len(pieces):
        return None
    return stacked(frames).to_series().alias(pieces[0].name)
