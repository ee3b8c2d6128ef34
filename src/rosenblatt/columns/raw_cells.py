"""Cells that are still strings: which are missing, and how one that does not fit is refused."""

from collections.abc import Callable
from contextlib import suppress

import polars as pl

from rosenblatt.errors import DataError

MISSING = frozenset(
    spelling
    for word in ("", "?", "na", "n/a", "#n/a", "NaN", "null", "<na>", "\\N")
    for spelling in (word, word.lower(), word.upper())
)
# Among words these may be categories. Among numbers, dates or booleans they can only be gaps.
GAPS = MISSING | {"-", "--", "–", "—", ".", "None", "none", "NONE", "NaT", "Nan", "Null", "N/a"}
GAPS |= {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!"}
GAPS |= {"#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOM?", "#N/D", "#¡DIV/0!"}
SAMPLE_CELLS = 2_000


class CellError(DataError):
    """A cell that does not fit its column. `row` counts from 0; `flags` would settle it."""

    def __init__(self, column: str, row: int, problem: str, flags: str = "") -> None:
        super().__init__(column, row, problem, flags)
        self.column, self.row, self.problem, self.flags = column, row, problem, flags

    def __str__(self) -> str:
        return f"Row {self.row + 1}, column {self.column!r}: {self.problem}."


def refuse(cells: pl.Series, wrong: pl.Series, problem: str, flags: str = "") -> None:
    if wrong.any():
        row = wrong.arg_true()[0]
        raise CellError(cells.name, row, f"{str(cells[row])[:60]!r} {problem}", flags)


def sample(series: pl.Series) -> pl.Series:
    if len(series) <= SAMPLE_CELLS:
        return series
    return series.gather_every(len(series) // SAMPLE_CELLS + 1)


def stripped(series: pl.Series, missing: frozenset[str] = GAPS) -> pl.Series:
    cells = series.cast(pl.String).str.strip_chars()
    gaps = cells.is_in(list(missing))
    return cells.set(gaps, None) if gaps.any() else cells


def filled(series: pl.Series) -> pl.Series:
    return stripped(series).drop_nulls()


def replaced(cells: pl.Series, pattern: str, value: str) -> pl.Series:
    """To look for a pattern is several times faster than to capture its groups."""
    return cells.str.replace(pattern, value) if cells.str.contains(pattern).any() else cells


def once_a_value(convert: Callable[[pl.Series], pl.Series], cells: pl.Series) -> pl.Series:
    """`convert(cells)`, worked out on the distinct values alone if most rows are repeats."""
    if len(cells) > SAMPLE_CELLS and 2 * (cells.approx_n_unique() or 0) < len(cells):  # type: ignore[operator]
        distinct = cells.unique()
        with suppress(CellError):  # Only all the cells can show its row.
            return cells.replace_strict(distinct, convert(distinct))
    return convert(cells)
