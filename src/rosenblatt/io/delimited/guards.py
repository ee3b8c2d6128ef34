"""Polars' CSV parser, guarded against each way in which it differs from reading row by row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rosenblatt.io.block import Offsets
from rosenblatt.io.delimited.dialect import Dialect

_NEWLINE = ord("\n")
# Masks of this many bytes stay in the cache.
_TILE_BYTES = 2**19


@dataclass(frozen=True)
class ParsedChunk:
    """The rows in a chunk, the line of each within it, and an unfinished row left at its end."""

    cells: pl.DataFrame
    line_of: Offsets
    line_count: int
    rest: bytes = b""


def parse_quickly(chunk: bytes, dialect: Dialect, last: bool) -> ParsedChunk | None:
    """The rows as Polars reads them, unless that might differ from reading them one by one."""
    quote = dialect.quote.encode()
    if not dialect.separator:
        if quote:
            return None
        texts = pl.Series([chunk[:-1].decode()]).str.split("\n").explode(empty_as_null=False)
        return ParsedChunk(
            texts.str.strip_suffix("\r").to_frame(min(dialect.schema)), np.asarray, len(texts)
        )
    if chunk[:1] in b"\r\n":  # Polars sizes a table by its first line.
        return _after_blank_lines(chunk, dialect, last)
    rest, data = b"", np.frombuffer(chunk, np.uint8)
    quotes = _places(data, quote[0]) if quote and quote in chunk else np.empty(0, int)
    if quoted := any(_may_start_cells(data, some, dialect) for some in (quotes[:1], quotes)):
        if not last:
            chunk, rest, quotes = _cut_outside_quotes(chunk, quotes)
        if not _are_regular(data, quotes, dialect):
            return None
    elif dialect.separator == " ":
        chunk = _single_spaced(chunk)
    frame = _polars_frame(chunk, dialect, quoted) if chunk else None
    if frame is None:
        return None
    line_count = _count_lines(data[: len(chunk)]) if quoted else len(frame)
    if quoted and _misreads_quotes(frame, dialect, line_count):
        return None
    # Polars pads short and blank lines with nulls, so a full last column rules out both.
    if line_count == len(frame) and not frame.to_series(-1).has_nulls():
        return ParsedChunk(frame, np.asarray, line_count, rest)
    widths, starts = _record_shapes(chunk, dialect.separator, dialect.quote if quoted else "")
    kept = widths > 0
    if len(widths) != len(frame) or (widths[kept] != frame.width).any():
        return None
    starts = starts[kept]
    return ParsedChunk(frame if kept.all() else frame.filter(kept), starts.take, line_count, rest)


def _after_blank_lines(chunk: bytes, dialect: Dialect, last: bool) -> ParsedChunk | None:
    body = chunk.lstrip(b"\r\n")
    blank = chunk.count(b"\n", 0, len(chunk) - len(body))
    if not body or not (rows := parse_quickly(body, dialect, last)):
        return None
    line_of = rows.line_of
    return replace(rows, line_of=lambda n: blank + line_of(n), line_count=blank + rows.line_count)


def _polars_frame(chunk: bytes, dialect: Dialect, quoted: bool) -> pl.DataFrame | None:
    commas = dialect.decimal == ","
    schemas: list[dict[str, pl.DataType]] = [
        dialect.schema,
        dict.fromkeys(dialect.schema, pl.String()),
    ]
    # Even with decimal commas, Polars takes the point in 1.234 for a decimal point.
    for schema in schemas[commas and (b"." in chunk or dialect.separator == ",") :]:
        try:
            return pl.read_csv(
                # Polars would unpack a chunk that happens to start like a compressed file.
                b"\n" + chunk if chunk[0] in b"x(\x1f" else chunk,
                skip_lines=int(chunk[0] in b"x(\x1f"),
                has_header=False,
                separator=dialect.separator,
                quote_char=dialect.quote if quoted else None,
                schema=schema,
                null_values=list(dialect.gaps) or None,
                decimal_comma=commas and dialect.separator != ",",
            )
        except pl.exceptions.PolarsError:
            continue
    return None


def _may_start_cells(data: np.ndarray, quotes: np.ndarray, dialect: Dialect) -> bool:
    """Whether any of these quotes may. One inside a cell, as in 5" disk, is plain text."""
    if not len(quotes) or dialect.separator == " ":
        return bool(len(quotes))
    # Before the chunk's first byte comes its last, a newline.
    before = data[quotes - 1]
    before = np.where(before == ord(" "), data[quotes - 2], before)
    return bool(_among(before, f"{dialect.separator}\n ").any())


def _are_regular(data: np.ndarray, quotes: np.ndarray, dialect: Dialect) -> bool:
    """Whether quotes only wrap cells or are doubled. Polars drops others, and may merge rows."""
    edges = f"{dialect.separator}{dialect.quote}\n"
    return bool(
        len(quotes) % 2 == 0
        and _among(data.take(quotes[::2] - 1), edges).all()
        and _among(data.take(quotes[1::2] + 1), edges + "\r").all()
    )


def _among(data: np.ndarray, characters: str) -> np.ndarray:
    return np.logical_or.reduce([data == byte for byte in characters.encode()])


def _misreads_quotes(frame: pl.DataFrame, dialect: Dialect, line_count: int) -> bool:
    """Between tabs a quoted newline may be two stray quotes; between spaces a null is padding."""
    if dialect.separator == "\t":
        return line_count != len(frame)
    return dialect.separator == " " and any(cells.has_nulls() for cells in frame)


def _tiles(data: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    return (
        (start, data[start : start + _TILE_BYTES]) for start in range(0, len(data), _TILE_BYTES)
    )


def _places(data: np.ndarray, byte: int) -> np.ndarray:
    return np.concatenate([start + np.flatnonzero(tile == byte) for start, tile in _tiles(data)])


def _count_lines(data: np.ndarray) -> int:
    return sum(int(np.count_nonzero(tile == _NEWLINE)) for _, tile in _tiles(data))


def _cut_outside_quotes(chunk: bytes, quotes: np.ndarray) -> tuple[bytes, bytes, np.ndarray]:
    """Split after the last line that has an even number of quotes before its end. Also gives the
    places of those."""
    cut = len(chunk)
    while len(quotes) % 2:
        cut = chunk.rfind(b"\n", 0, quotes[-1]) + 1
        quotes = quotes[: quotes.searchsorted(cut)]
    return chunk[:cut], chunk[cut:], quotes


def _single_spaced(chunk: bytes) -> bytes:
    chunk, pieces, start = chunk.replace(b"\t", b" ").replace(b"\r", b" "), [], 0
    while start < len(chunk):
        stop = chunk.find(b"\n", start + _TILE_BYTES) + 1 or len(chunk)
        data, start = np.frombuffer(chunk, np.uint8)[start:stop], stop
        spare = data == ord(" ")
        spare[:-1] &= spare[1:] | (data[1:] == _NEWLINE)
        data = _without(data, spare)
        leading = data == ord(" ")
        leading[1:] &= data[:-1] == _NEWLINE
        pieces.append(_without(data, leading).data)
    return b"".join(pieces)


def _without(data: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """Polars filters bytes three times as fast as NumPy does."""
    return pl.Series(data).filter(pl.Series(~unwanted)).to_numpy() if unwanted.any() else data


def _record_shapes(chunk: bytes, separator: str, quote: str) -> tuple[np.ndarray, np.ndarray]:
    """The number of cells in each record, 0 for a blank line, and the line on which it starts."""
    data = np.frombuffer(chunk, np.uint8)
    newlines = _places(data, _NEWLINE)
    ending = np.arange(len(newlines))
    separators = data == ord(separator)
    if quote:
        outside = ~np.logical_xor.accumulate(data == ord(quote))
        separators &= outside
        ending = ending[outside[newlines]]
    ends = newlines[ending]
    widths = np.diff(np.searchsorted(np.flatnonzero(separators), ends), prepend=0) + 1
    lengths = np.diff(ends, prepend=-1) - 1
    widths[lengths <= (data[ends - 1] == ord("\r"))] = 0
    return widths, np.concatenate([[0], ending + 1])[:-1]
