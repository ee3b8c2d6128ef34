"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from typing import Any

import fastexcel
import polars as pl

from rosenblatt.errors import DataError
from rosenblatt.io import layout
from rosenblatt.io.block import Block, Request, column_names, counting, find, listed
from rosenblatt.io.sources import Part, library_errors

_SAMPLE_ROWS = 200


def read_excel(part: Part, request: Request) -> Iterator[Block]:
    with library_errors(part.name, "a workbook"):
        book = fastexcel.read_excel(part.whole())
        sheet = _sheet(book, part.name, request.options.sheet)
        skipped = request.options.skip_rows or 0
        head = [[cell or "" for cell in row] for row in sheet.to_polars().rows()]
        if skipped:
            head = [
                [cell or "" for cell in row]
                for row in _top(book, sheet.name, skipped).to_polars().rows()
            ]
        filled = [number for number, row in enumerate(head) if any(cell.strip() for cell in row)]
        if not filled:
            return
        start, header = layout.find_start([head[n] for n in filled], len(head[0]), request)
        first = skipped + filled[start] + header
        names = column_names(head[filled[start]] if header else [""] * len(head[0]), part.name)
        frame = _body(book, sheet.name, first, names)
    notes = [
        f"Read the sheet {sheet.name!r} (--sheet) with "
        + ("a header (--no-header)." if header else "no header (--header).")
    ]
    if start:
        notes.append(f"Skipped {first - header} row(s) above the table (--skip-rows).")
    where = counting(f"{part.name}, sheet {sheet.name!r}, row", first + 1)
    yield Block(frame, where, header, notes=tuple(notes))


def _top(book: Any, sheet: str, skipped: int = 0) -> Any:
    """A sheet's first rows as strings. Giving `skip_rows` makes rows count from the very top."""
    return book.load_sheet(
        sheet, header_row=None, skip_rows=skipped, n_rows=_SAMPLE_ROWS, dtypes="string"
    )


def _sheet(book: Any, name: str, wanted: str | int | None) -> Any:
    """The sheet asked for, or else the one that looks most like a table."""
    names = book.sheet_names
    if wanted is None:
        sheets = [_top(book, sheet) for sheet in names]
        return max(sheets, key=lambda s: (s.visible == "visible", (s.width - 1) * s.total_height))
    position = find(wanted, names)
    if position is None:
        raise DataError(f"--sheet: {name} has no sheet {wanted!r}. It has {listed(names)}.")
    return _top(book, names[position])


def _body(book: Any, sheet: str, first: int, names: list[str]) -> pl.DataFrame:
    loaded = book.load_sheet(sheet, header_row=None, skip_rows=first, schema_sample_rows=None)
    return pl.DataFrame(dict(zip(names, loaded.to_polars(), strict=True)))
