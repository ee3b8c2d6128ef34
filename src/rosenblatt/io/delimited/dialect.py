"""How one delimited file is written: the user's options, with guesses for the rest."""

import re
from dataclasses import dataclass
from itertools import islice

import polars as pl

from rosenblatt.columns.matching import possible_positions
from rosenblatt.columns.names import LABEL_NAMES, column_names, find, fold
from rosenblatt.columns.number_cells import decimal_mark
from rosenblatt.columns.raw_cells import MISSING
from rosenblatt.errors import DataError
from rosenblatt.io.block import Request
from rosenblatt.io.delimited.records import Record, records
from rosenblatt.io.delimited.separator import (
    guess_separator,
    is_table_of_texts,
    names_the_texts,
    usual_width,
)
from rosenblatt.io.header import find_start, given_headings, header_note, index_columns
from rosenblatt.io.lines import Lines
from rosenblatt.io.options import SEPARATORS
from rosenblatt.io.sources import HEAD_BYTES

_SAMPLE_LINES = 150
_FEWEST_SAMPLE_LINES = 8
_MOST_BLANK_LINES = 1_000_000
# A point that cannot set off thousands.
_SURE_POINT = re.compile(r" *[-+]?(?![1-9]\d{0,2}\.\d{3} *$)\d*\.\d+([eE][-+]?\d+)? *")
_PLAIN_NUMBER = {
    mark: re.compile(
        rf" *[-+]?(0|[1-9][0-9]{{0,14}}|(?=[{mark}]))([{mark}][0-9]+)?([eE][-+]?[0-9]+)?"
    )
    for mark in ".,"
}


@dataclass(frozen=True)
class Dialect:
    """An empty `separator` means one text a line, and an empty `quote` means no quoting.

    `schema` has floats for the columns that look fit to be parsed straight to numbers, and `gaps`
    are the words for a missing value seen in those. `first_line` is the first line of data.
    `decimal` is the mark that the first rows show, and `heading` is the header as it was written.
    """

    separator: str
    quote: str
    header: bool
    schema: dict[str, pl.DataType]
    first_line: int
    notes: tuple[str, ...]
    decimal: str | None = None
    gaps: tuple[str, ...] = ()
    heading: tuple[str, ...] = ()
    index: tuple[str, ...] = ()


def sniff(lines: Lines, suffix: str, request: Request) -> Dialect:
    """Look at the first lines, and leave `lines` at the first row of data."""
    options = request.options
    skipped = 0
    while skipped < (options.skip_rows or 0) and lines.take(1):
        skipped += 1
    head = _head(lines)
    separator = options.separator
    if head and (hint := re.fullmatch(r'"?sep=([\t -~])"?\s*', head[0])):
        separator, head, skipped = separator or hint[1], head[1:], skipped + 1
    sample = head[:_SAMPLE_LINES]
    quote = '"' if options.quote is None else options.quote
    if request.like and head and [*map(fold, request.like.used)] == [fold(head[0]).strip('"')]:
        # Under the name of a model's only column, commas and spaces belong to the values.
        separator = separator or (None if request.like.text_column else "\t")
    separator = separator or guess_separator(sample, quote)
    filled = (record for record in records(head, separator, quote) if record.cells)
    found = list(islice(filled, _SAMPLE_LINES))
    if not found:
        raise DataError(f"{lines.name} has no rows.")
    if cut := next((n for n, record in enumerate(found) if record.cut and n > 1), 0):
        found = found if separator == "\t" else found[:cut]
    rows = [record.cells for record in found]
    width = usual_width(rows)
    text_model = request.like and request.like.text_column is not None and options.separator is None
    copies_others = request.like and {*request.like.copied} - {request.like.text_column}
    if (
        text_model
        and not copies_others
        and not is_table_of_texts(rows, width, separator, suffix, request)
    ):
        dialect = _one_text_a_line(head, suffix, skipped, request)
    else:
        if options.quote is None:
            quote = _guess_quote(found, separator, width)
            if quote != '"':
                found = [r for r in records(sample, separator, quote) if r.cells] or found
        dialect = _table(found, separator, quote, skipped, lines.name, request)
    body = head[dialect.first_line - 1 - skipped :]
    lines.put_back("".join(f"{line}\n" for line in body).encode())
    return dialect


def _head(lines: Lines) -> list[str]:
    head: list[str] = []
    while len(head) < _FEWEST_SAMPLE_LINES or not any(map(str.strip, head)):
        if not (chunk := lines.take(HEAD_BYTES)):
            break
        head += chunk.decode().split("\n")[:-1]
        if len(head) > _MOST_BLANK_LINES:
            raise DataError(f"{lines.name} starts with over {_MOST_BLANK_LINES:,} blank lines.")
    if sum(len(re.findall("[\0-\b\x0e-\x1a]", line[:999])) for line in head[:3]) > 8:
        raise DataError(f"{lines.name} is not text, nor any other known format. Try --format.")
    return head


def _guess_quote(found: list[Record], separator: str, width: int) -> str:
    cells = [cell.strip() for record in found[:20] for cell in record.cells[:100]]
    wrapped = sum(len(cell) > 1 and cell[0] == cell[-1] == "'" for cell in cells)
    if separator != "'" and wrapped >= max(2, len(found[:20]) - 1):
        return "'"
    stray = any(record.literal and len(record.cells) == width for record in found)
    return "" if stray and separator == "\t" else '"'


def _one_text_a_line(head: list[str], suffix: str, skipped: int, request: Request) -> Dialect:
    options = request.options
    header = options.header
    if header is None:
        header = names_the_texts(head, suffix, request)
    quote = options.quote
    if quote is None:
        quote = '"' if header or suffix in (".csv", ".tsv") else ""
    note = f"Read one text a line, with {header_note(header)}."
    schema: dict[str, pl.DataType] = {
        (request.like and request.like.text_column) or "": pl.String()
    }
    return Dialect("", quote, True, schema, skipped + header + 1, (note,))


def _table(
    found: list[Record], separator: str, quote: str, skipped: int, name: str, request: Request
) -> Dialect:
    rows = [record.cells for record in found]
    width = usual_width(rows)
    start, header, units = find_start(rows, width, request)
    body = [row for row in rows[start + header + units :] if len(row) == width]
    cells = (
        _header_cells(rows[start], body, width, separator)
        if header
        else given_headings(width, request)
    )
    names = column_names(cells, name)
    body = [row for row in body if len(row) == len(names) and row != cells]
    body = body[: max(100_000 // width, 3)]
    decimal = request.options.decimal or _guess_decimal(body)
    schema, gaps = _fast_schema(names, body, decimal, request)
    line = found[start].line
    if header:
        last = found[start + units]
        line = last.line + 1 + sum(cell.count("\n") for cell in last.cells)
    separator_name = next((k for k, v in SEPARATORS.items() if v == separator), repr(separator))
    style = f"{separator_name}-separated text (--separator)"
    notes = [f"Read as {style} with {header_note(header)}."]
    if start:
        above, title = skipped + found[start].line, separator.join(rows[0])[:60]
        notes.append(f"Skipped {above} line(s) above the table, from {title!r} (--skip-rows).")
    if units:
        notes.append(f"Skipped line {skipped + found[start + 1].line + 1}, which holds units.")
    if decimal == ",":
        notes.append("Numbers have decimal commas (--decimal).")
    if not quote:
        notes.append("Quotation marks are plain text (--quote).")
    heading, index = (tuple(cells), index_columns(cells, names)) if header else ((), ())
    first_line = skipped + line + 1
    return Dialect(
        separator, quote, header, schema, first_line, tuple(notes), decimal, gaps, heading, index
    )


def _header_cells(row: list[str], body: list[list[str]], width: int, separator: str) -> list[str]:
    if len(row) == width - 1 and body:
        if not any(cells[-1].strip() for cells in body):
            return [*row, ""]
        firsts = {cells[0] for cells in body}
        measured = separator not in " \t" and any(re.fullmatch(r"-?\d*[.,]\d+", c) for c in firsts)
        if len(firsts) == len(body) and not measured:
            return ["", *row]  # R gives its row names no heading.
    return row if any(cell.strip() for cell in row[width:]) else row[:width]


def _guess_decimal(body: list[list[str]]) -> str | None:
    """The mark that all columns of numbers agree on. Without one, each column speaks for itself."""
    cells = [cell for row in body for cell in row[:200] if len(cell) < 30]
    if not any("," in cell and re.search(r"\d,\d", cell) for cell in cells):
        return "." if any(map(_SURE_POINT.fullmatch, cells)) else None
    marks = set()
    for column in list(zip(*body, strict=True))[:200]:
        cells = [cell for cell in column if cell.strip() not in MISSING]
        if all(len(cell) < 30 and re.search(r"\d", cell) for cell in cells):
            marks.add(decimal_mark(pl.Series(cells, dtype=pl.String)))
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None


def _fast_schema(
    names: list[str], body: list[list[str]], decimal: str | None, request: Request
) -> tuple[dict[str, pl.DataType], tuple[str, ...]]:
    words = _spelled_positions(names, decimal, request)
    labels = {n for n, name in enumerate(names) if fold(name) in LABEL_NAMES} or {len(names) - 1}
    if request.label is not None:
        labels = {n for n in [find(request.label, names)] if n is not None}
    schema: dict[str, pl.DataType] = dict.fromkeys(names, pl.String())
    gaps: set[str] = set()
    is_number, number = _PLAIN_NUMBER[decimal or "."].fullmatch, pl.Float64()
    for position, column in enumerate(zip(*body, strict=True)):
        distinct = set(column)
        others = {cell for cell in distinct if not is_number(cell)}
        if (
            position in labels
            and not request.like
            and _may_be_codes(distinct - others, len(column))
        ):
            continue
        if position not in words and all(cell.strip() in MISSING for cell in others):
            schema[names[position]] = number
            gaps |= others
    return schema, tuple(sorted(gaps - {""}))


def _may_be_codes(numbers: set[str], rows: int) -> bool:
    """Among classes such as 1.1 or 10, later rows may bring 1.10 or 01."""
    return len(numbers) <= rows / 2 and any(len(cell.strip(" +-")) > 1 for cell in numbers)


def _spelled_positions(names: list[str], decimal: str | None, request: Request) -> set[int | None]:
    """The columns in which it matters how a number is written."""
    found = {find(column, names) for column in request.options.categorical}
    if like := request.like:
        strings: set[str | None] = {name for name, kind in like.columns.items() if kind == "string"}
        commas = {name for name, how in like.conventions.items() if how.decimal == "," != decimal}
        label = {None} if any(isinstance(name, str) for name in like.classes) else set()
        for wanted in strings, commas, label, set[str | None](like.copied):
            found |= possible_positions(wanted, names, like)
        if label and request.label is not None:
            found.add(find(request.label, names))
    return found
