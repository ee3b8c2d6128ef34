"""Numbers as people and spreadsheets write them."""

import math

import numpy as np
import polars as pl

from rosenblatt.columns.raw_cells import (
    MISSING,
    filled,
    once_a_value,
    refuse,
    replaced,
    sample,
    stripped,
)

# A time of day or a duration, as spreadsheets, pandas and ISO 8601 write them.
CLOCK = r"^(?:(-?\d+) days?,? \+?)?(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$"
CLOCK += r"|^P(\d+)DT(\d+)H(\d+)M(\d+(?:\.\d+)?)S$"
_NUMBER = {
    ".": r"^[+-]?([1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|\d*)(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?([1-9]\d{0,2}([. ']\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?$",
}
_UNIT = r"\d( [\pL°][\pL°/]{0,7}[23]?|°[CF]?)$"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR) )"


def to_numbers(series: pl.Series, decimal: str | None) -> pl.Series:
    dtype = series.dtype
    if dtype.is_float():
        numbers = series.cast(pl.Float32) if isinstance(dtype, pl.Float16) else series
    elif dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128):
        return series
    elif dtype == pl.Duration:
        return series.dt.total_microseconds() / 1e6
    elif dtype == pl.Time:
        return series.to_physical() / 1e9
    elif dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return series.cast(pl.Float64)
    else:
        numbers = _from_text(series.cast(pl.String), decimal)
    if math.isfinite(numbers.sum()):
        return numbers
    values = numbers.to_numpy()
    if np.isinf(values).any():
        refuse(series, numbers.is_infinite(), "is not a finite number")
    return pl.Series(series.name, values, nan_to_null=True)


def are_numbers(cells: pl.Series) -> pl.Series:
    """Which of these strings are numbers, with either decimal mark."""
    numeric = cells.cast(pl.Float64, strict=False).is_not_null()
    if numeric.all():
        return numeric
    plain = _plain(cells)
    return numeric | _parse(plain, ".").is_not_null() | _parse(plain, ",").is_not_null()


def plain_numbers(columns: list[pl.Series], decimal: str | None) -> list[pl.Series]:
    """String columns of one length, all at once: those that hold only plain numbers as numbers."""
    cells = stripped(pl.concat(columns, rechunk=True), MISSING)
    # With decimal commas a point separates thousands, so its cell is no plain number.
    digits = cells.str.replace_many([",", "."], [".", "!"]) if decimal == "," else cells
    numbers = digits.cast(pl.Float64, strict=False)
    rows = len(columns[0])
    same = (numbers.is_null() == cells.is_null()).to_numpy()
    fits = np.asarray(same.reshape(len(columns), rows).all(axis=1))
    return [
        numbers.slice(n * rows, rows).alias(column.name) if fits[n] else column
        for n, column in enumerate(columns)
    ]


def decimal_mark(cells: pl.Series) -> str | None:
    """The decimal mark that more of these strings need, if they show one."""
    marked = cells.filter(cells.str.contains_any([".", ","]))
    if marked.is_empty():
        return None
    plain = _plain(filled(sample(marked)))
    lead = _parse(plain, ".").count() - _parse(plain, ",").count()
    return None if lead == 0 else "." if lead > 0 else ","


def refuse_either_mark(cells: pl.Series, mark: str) -> None:
    """Refuse a cell such as 1,234, in which `mark` may set off decimals or thousands."""
    plain, name = _plain(stripped(cells)), "comma" if mark == "," else "point"
    unsure = (_parse(plain, ".") != _parse(plain, ",")) & plain.str.contains(mark, literal=True)
    refuse(cells, unsure, f"may hold a decimal {name} or a thousands {name}", "--decimal")


def _plain(cells: pl.Series) -> pl.Series:
    """Numbers without their typography: (5), 5-, −5, $5, 5%, and a unit that all of them share."""
    cells = cells.str.normalize("NFKC").str.replace_many(["−", "–", "’"], ["-", "-", "'"])
    if cells.str.contains(_UNIT).all():
        units = cells.drop_nulls().str.extract(_UNIT).unique()
        cells = cells.str.strip_suffix(units[0]) if len(units) == 1 else cells
    cells = replaced(cells, rf"^([(+-]?) ?{_CURRENCY} *| *[%\p{{Sc}}](\)?)$", "${1}${2}")
    # The gaps are gone by now, so a bare dash had a currency sign: it is an accountant's zero.
    return replaced(cells, r"^\((.+)\)$|^(.+)-$", "-${1}${2}").replace("-", "0")


def _parse(plain: pl.Series, decimal: str) -> pl.Series:
    marks = dict.fromkeys(",. '", "") | {decimal: "."}
    numbers = plain.str.replace_many(marks).cast(pl.Float64, strict=False)
    return numbers.set(~plain.str.contains(_NUMBER[decimal]), None)


def _from_text(cells: pl.Series, decimal: str | None) -> pl.Series:
    if decimal != ",":
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() == cells.null_count():
            return numbers
    return once_a_value(lambda some: _from_typography(some, decimal), cells)


def _from_typography(cells: pl.Series, decimal: str | None) -> pl.Series:
    cells = stripped(cells)
    numbers = cells.cast(pl.Float64, strict=False)
    if decimal != "," and numbers.null_count() == cells.null_count():
        return numbers
    if cells.str.contains(CLOCK).all():
        return _seconds(cells)
    plain = _plain(cells)
    if decimal:
        parsed = _parse(plain, decimal)
    else:
        point, comma = _parse(plain, "."), _parse(plain, ",")
        if point.count() == comma.count():
            refuse_either_mark(cells, ",")
        parsed = comma if comma.count() > point.count() else point
    parsed = parsed.fill_null(numbers.set(numbers.is_finite(), None))
    wrong = parsed.is_null() & cells.is_not_null()
    other_mark = _parse(plain.filter(wrong).head(1), "." if decimal == "," else ",").count()
    refuse(cells, wrong, "is not a number", "--decimal" if other_mark else "--categorical")
    # A spreadsheet holds 5% as 0.05, and must read as its CSV does.
    return (parsed / 100).zip_with(cells.str.contains("[%％]").fill_null(False), parsed)


def _seconds(clocks: pl.Series) -> pl.Series:
    fields = clocks.str.extract_groups(CLOCK).struct.unnest().cast(pl.Float64)
    seconds = pl.sum_horizontal(pl.nth(n) * unit for n, unit in enumerate([86400, 3600, 60, 1] * 2))
    return fields.select(seconds).to_series().set(clocks.is_null(), None).alias(clocks.name)
