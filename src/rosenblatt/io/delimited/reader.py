"""Delimited text. Polars parses each chunk, and one that is irregular is split row by row."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from rosenblatt.columns.number_cells import (
    are_numbers,
    decimal_mark,
    plain_numbers,
    refuse_either_mark,
)
from rosenblatt.columns.raw_cells import CellError, filled
from rosenblatt.errors import DataError
from rosenblatt.io.block import RawBlock, Request, numbered
from rosenblatt.io.delimited.dialect import Dialect, sniff
from rosenblatt.io.delimited.guards import ParsedChunk, parse_quickly
from rosenblatt.io.delimited.records import records
from rosenblatt.io.lines import Lines
from rosenblatt.io.sources import OpenFile
from rosenblatt.threads import in_order

_CHUNKS_AHEAD = 2
_CELLS_GLIMPSED = 20
_CELLS_HELD_BY_PYTHON = 1_000_000


def read_delimited(file: OpenFile, request: Request) -> Iterator[RawBlock]:
    lines = Lines(file, request.options.encoding)
    dialect = sniff(lines, file.suffix, request)
    line, rest, unfinished = dialect.first_line, b"", 0
    chunks = lines.chunks(request.chunk_bytes(len(dialect.schema)))
    # Each chunk is parsed ahead as if it started a row, in the dialect of the time.
    attempts = in_order(_attempt, ((*each, dialect) for each in chunks), _CHUNKS_AHEAD)
    for fresh, share, assumed, early in attempts:
        chunk, last = rest + fresh, share == 1
        lines.check_row(unfinished)
        if len(chunk) < 2 * unfinished and not last:
            rest = chunk  # Trying an unfinished row again with every chunk would be quadratic.
            continue
        # Where points may set off thousands, 1.250 must not be parsed before that is settled.
        unsure = dialect.decimal is None and dialect.separator in (";", "\t") and not request.like
        if rest or assumed != dialect:
            early = parse_quickly(chunk, dialect, last)
        rows = early or _parse_slowly(chunk, dialect, last, file.name, line)
        if unsure and b"." in chunk:
            spelled = rows
            if any(cells.dtype.is_float() and (cells % 1 != 0).any() for cells in rows.cells):
                strings = replace(dialect, schema=dict.fromkeys(dialect.schema, pl.String()))
                spelled = parse_quickly(chunk, strings, last) or _parse_slowly(
                    chunk, strings, last, file.name, line
                )
            mark = _late_decimal(spelled, dialect, file.name, line)
            dialect, rows = replace(dialect, decimal=mark), spelled
        rows, notes = _without_headers(rows, dialect)
        yield RawBlock(
            _with_numbers(rows.cells, dialect),
            numbered(file.name, line, rows.line_of),
            dialect.header,
            notes=dialect.notes + lines.notes() + notes,
            decimal=dialect.decimal,
            usual_decimal="." if dialect.separator == "," else None,
            share=share,
            index=dialect.index,
        )
        line, rest, unfinished = line + rows.line_count, rows.rest, len(rows.rest)


def _attempt(job: tuple[bytes, float, Dialect]) -> tuple[bytes, float, Dialect, ParsedChunk | None]:
    chunk, share, dialect = job
    return *job, parse_quickly(chunk, dialect, share == 1)


def _late_decimal(rows: ParsedChunk, dialect: Dialect, name: str, line: int) -> str | None:
    """The mark that a chunk shows, where the first rows showed none. If it has points that may
    as well set off thousands, it is refused."""
    numbers = [
        cells
        for cells in rows.cells
        if cells.dtype == pl.String
        and are_numbers(filled(cells.head(_CELLS_GLIMPSED))).all()
        and cells.str.contains(r"\d[.,]\d").any()
    ]
    if marks := set(map(decimal_mark, numbers)) - {None}:
        return marks.pop() if len(marks) == 1 else None
    for cells in numbers:
        # Between tabs, a column that has three decimals in every row was printed by a program.
        if dialect.separator == ";" or not filled(cells).str.contains(".", literal=True).all():
            try:
                refuse_either_mark(cells, ".")
            except CellError as error:
                place = f"{name}, line {line + rows.line_of(error.row)}, column {cells.name!r}"
                raise DataError(
                    f"{place}: {error.problem}. Pass --decimal , or --decimal ."
                ) from None
    return None


def _without_headers(rows: ParsedChunk, dialect: Dialect) -> tuple[ParsedChunk, tuple[str, ...]]:
    """Files that were joined end to end each bring their header."""
    if len(dialect.heading) < 2 or {*rows.cells.dtypes} != {pl.String}:
        return rows, ()
    repeated = pl.repeat(True, len(rows.cells), eager=True)
    for position, heading in enumerate(dialect.heading):
        repeated &= rows.cells.to_series(position).fill_null("") == heading
        if not repeated.any():
            return rows, ()
    kept, line_of = np.flatnonzero(~repeated.to_numpy()), rows.line_of
    rows = replace(rows, cells=rows.cells[kept], line_of=lambda row: line_of(kept[row]))
    return rows, ("Left out rows that repeat the header.",)


def _with_numbers(frame: pl.DataFrame, dialect: Dialect) -> pl.DataFrame:
    """One odd cell makes a whole chunk come out as strings, but most columns are still numbers."""
    expected = [dtype.is_float() for dtype in dialect.schema.values()]
    if not any(expected) or frame.to_series(expected.index(True)).dtype.is_float():
        return frame
    columns = frame.get_columns()
    numbers = iter(plain_numbers([*compress(columns, expected)], dialect.decimal))
    return pl.DataFrame(
        [next(numbers) if expected[n] else cells for n, cells in enumerate(columns)]
    )


def _parse_slowly(chunk: bytes, dialect: Dialect, last: bool, name: str, first: int) -> ParsedChunk:
    lines = chunk.decode().split("\n")[:-1]
    strings = dict.fromkeys(dialect.schema, pl.String)
    width, rows, starts, frames = len(strings), [], [], []
    done = ParsedChunk(pl.DataFrame(), np.asarray, len(lines))
    for record in records(lines, dialect.separator or ",", dialect.quote):
        cells = record.cells
        if record.cut and not last:
            rest = "\n".join([*lines[record.line :], ""]).encode()
            done = replace(done, line_count=record.line, rest=rest)
            break
        if not dialect.separator:
            cells = cells if len(cells) == 1 else [lines[record.line].removesuffix("\r")]
        elif record.open and dialect.separator != "\t":
            raise DataError(
                f"{name}, line {first + record.line}: a quotation mark is not closed. "
                "If quotation marks are plain text in this file, pass --quote none."
            )
        elif not cells:
            continue
        elif len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise DataError(
                f"{name}, line {first + record.line}, column {min(len(cells), width) + 1}: "
                f"the row has {len(cells)} cells where the table has {width}. "
                "Correct the row, or check --separator, --quote and --skip-rows."
            )
        rows.append([cell or None for cell in cells[:width]])
        starts.append(record.line)
        if len(rows) * width > _CELLS_HELD_BY_PYTHON:
            frames.append(pl.DataFrame(rows, strings, orient="row"))
            rows = []
    frame = pl.concat([*frames, pl.DataFrame(rows, strings, orient="row")])
    return replace(done, cells=frame, line_of=np.array(starts, int).take)
