"""Excel and OpenDocument workbooks."""

import fnmatch
import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from functools import reduce
from itertools import islice
from pathlib import Path

import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from rosenblatt import limits
from rosenblatt.columns.names import column_names, find, listed
from rosenblatt.columns.raw_cells import GAPS
from rosenblatt.errors import DataError
from rosenblatt.io.block import RawBlock, Request, counting
from rosenblatt.io.header import find_start, given_headings, header_note, index_columns
from rosenblatt.io.sources import HEAD_BYTES, OpenFile, as_file, check_unpacked, library_errors

Cell = int | float | str | bool | time | date | timedelta | None

_SAMPLE_ROWS = 150
_BYTES_A_CELL = 32


def read_excel(file: OpenFile, request: Request) -> Iterator[RawBlock]:
    with library_errors(file.name, "a workbook"):
        _check_extent(file)
        book = CalamineWorkbook.from_object(as_file(file.whole()))
        sheet, others = _chosen_sheet(book, file.name, request.options.sheet)
        rows: list[list[Cell]] = sheet.to_python(empty_as_none=True)
        top, left = sheet.start or (0, 0)
        if any(None in row for row in rows) and _may_have_merges(file.whole()):
            merged = book.get_sheet_by_name(sheet.name, load_merged_cells=True)
            _fill_merged(rows, merged.merged_cell_ranges, top, left)
    skipped = max((request.options.skip_rows or 0) - top, 0)
    filled = (n for n in range(skipped, len(rows)) if any(map(_as_text, rows[n])))
    numbers = [*islice(filled, _SAMPLE_ROWS)]
    if not numbers:
        return
    head = [[*map(_as_text, rows[n])] for n in numbers]
    start, header, units = find_start(head, sheet.width, request)
    first = numbers[start + units] + header
    headings = head[start] if header else given_headings(sheet.width, request)
    names = column_names(headings, file.name)
    columns = zip(names, zip(*rows[first:], strict=True), strict=False)
    notes = [f"Read the sheet {sheet.name!r} (--sheet) with {header_note(header)}."]
    if others:
        notes.append(f"Left out the sheet(s) {listed(others)}.")
    if start:
        notes.append(f"Skipped {top + numbers[start]} row(s) above the table (--skip-rows).")
    if units:
        notes.append(f"Skipped row {top + first}, which holds units.")
    yield RawBlock(
        pl.DataFrame({name: _column(cells) for name, cells in columns}),
        counting(f"{file.name}, sheet {sheet.name!r}", "row", top + first + 1),
        header,
        notes=tuple(notes),
        index=index_columns(headings, names),
    )


def _chosen_sheet(
    book: CalamineWorkbook, name: str, wanted: str | int | None
) -> tuple[CalamineSheet, list[str]]:
    """The sheet to read, and the names of any others that it was chosen over."""
    if wanted is not None:
        if (position := find(wanted, book.sheet_names)) is None:
            have = listed(book.sheet_names)
            raise DataError(f"--sheet: {name} has no sheet {wanted!r}. It has {have}.")
        return book.get_sheet_by_index(position, load_merged_cells=False), []
    grids = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet for sheet in grids if sheet.visible == SheetVisibleEnum.Visible] or grids
    sheets = [book.get_sheet_by_name(sheet.name, load_merged_cells=False) for sheet in visible]
    best = max(sheets, key=lambda sheet: (sheet.width > 1, sheet.width * sheet.height))
    return best, [sheet.name for sheet in sheets if sheet is not best and sheet.height]


def _may_have_merges(content: Path | bytes) -> bool:
    """To list the merged ranges takes as long as to read the sheet, and most books have none."""
    if not zipfile.is_zipfile(as_file(content)):
        return True
    with zipfile.ZipFile(as_file(content)) as archive:
        sheets = fnmatch.filter(archive.namelist(), "xl/worksheets/sheet*")
        return any(name.endswith(".bin") or b"mergeCell" in archive.read(name) for name in sheets)


def _fill_merged(
    rows: list[list[Cell]],
    ranges: list[tuple[tuple[int, int], tuple[int, int]]],
    top: int,
    left: int,
) -> None:
    """A merged range is stored in its first cell. Words merged along one row are a heading."""
    for (first_row, first_column), (last_row, last_column) in ranges:
        row, column = first_row - top, first_column - left
        if not (0 <= row < len(rows) and 0 <= column < len(rows[row])):
            continue
        value, width = rows[row][column], len(rows[row][column : last_column - left + 1])
        if isinstance(value, str) and width > 1:
            continue
        for cells in rows[row : last_row - top + 1]:
            cells[column : column + width] = [value] * width


def _column(cells: Sequence[Cell]) -> pl.Series:
    """The stored values. A word for a gap does not turn the rest into text."""
    types = set(map(type, cells)) - {type(None)}
    if str in types and len(types) > 1:
        cells = [None if isinstance(c, str) and c.strip() in GAPS else c for c in cells]
        types = set(map(type, cells)) - {type(None)}
    if types <= {float, int}:
        return pl.Series(cells, dtype=pl.Float64)
    if types <= {date, datetime}:
        moments = [datetime.combine(c, time()) if type(c) is date else c for c in cells]
        return pl.Series(moments, dtype=pl.Datetime("ms"))
    if types <= {time, timedelta}:
        return pl.Series([*map(_seconds, cells)], dtype=pl.Float64)
    if len(types) == 1:
        return pl.Series(cells)
    return pl.Series([_as_text(cell) or None for cell in cells], dtype=pl.String)


def _seconds(cell: Cell) -> float | None:
    if isinstance(cell, time):
        cell = datetime.combine(date.min, cell) - datetime.min
    return cell.total_seconds() if isinstance(cell, timedelta) else None


def _as_text(cell: Cell) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


def _check_extent(file: OpenFile) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away could take all memory."""
    if not zipfile.is_zipfile(as_file(file.whole())):
        return
    with zipfile.ZipFile(as_file(file.whole())) as archive:
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(name) as sheet:
                head = sheet.read(HEAD_BYTES)
                # The stated size also counts cells that are only formatted.
                corner = re.findall(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', head)
                if not corner or _grid_bytes(corner) > limits.MAX_UNPACKED_DATA_BYTES:
                    filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', head + sheet.read())
                    check_unpacked(_grid_bytes(filled), f"A sheet of {file.name}")


def _grid_bytes(cells: list[tuple[bytes, bytes]]) -> int:
    letters = {column for column, _ in cells}
    width = max((reduce(lambda n, c: 26 * n + c - 64, name, 0) for name in letters), default=0)
    return _BYTES_A_CELL * width * max((int(row) for _, row in cells), default=0)
