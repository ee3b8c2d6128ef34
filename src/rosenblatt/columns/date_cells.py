"""Dates and times as people and programs write them."""

import re
from datetime import datetime, timedelta

import polars as pl

from rosenblatt.columns.raw_cells import filled, once_a_value, refuse, replaced, sample, stripped

_DAY_AND_MONTH = r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)\b"
_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    "|sep(tember)?|oct(ober)?|nov(ember)?|dec(ember)?)"
)
_DAYS = ("%m/%d/%y", "%m/%d/%Y", "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d")
_NAMED_DAYS = ("%d-%B-%y", "%d-%B-%Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y")
# Polars reads whole seconds ten times as fast as those that may have a fraction.
_TIMES = ("", " %H:%M:%S", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %H:%M%#z")
_PATTERNS = [
    day + time for day in _DAYS + _NAMED_DAYS for time in (*_TIMES, " %I:%M %p", " %I:%M:%S %p")
]
_ZONE = r"\d:\d\d(?:\.\d+)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$"
# Versions and part numbers look much like 05.07.20, so its day and month must be real ones.
_SHORT_DAY, _SHORT_MONTH = r"(0[1-9]|[12]\d|3[01])", "(0[1-9]|1[0-2])"
DATE = (
    r"(?i)^(\d{4}[/.-]\d\d?[/.-]\d\d?|\d\d?[/.-]\d\d?[/.-]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|({_SHORT_DAY}[.-]{_SHORT_MONTH}|{_SHORT_MONTH}-{_SHORT_DAY})[.-]\d\d"
    rf"|\d\d?-{_MONTH}-\d\d(\d\d)?|(\d\d? {_MONTH}|{_MONTH}( \d\d?,?)?) \d{{4}})"
    r"((,? |T)\d\d?:[\d:.+ -]+(Z|UTC|AM|PM)?)?$"
)


def to_dates(series: pl.Series, day_first: bool | None, zone: str | None) -> pl.Series:
    """Times with an offset come out in UTC. Given a `zone`, those without one are taken to be in
    it, and the result's type has a zone, so that it is not shifted twice."""
    if series.dtype not in (pl.Date, pl.Datetime):
        cells = stripped(series)
        dates = once_a_value(lambda some: _from_text(some, day_first), cells)
        if not zone:
            return dates
        local = _localised(dates, zone).dt.convert_time_zone("UTC")
        return dates.dt.replace_time_zone("UTC").zip_with(cells.str.contains(_ZONE), local)
    own = zone_of(series)
    if own and _offset(own) is not None:  # Polars can hold such a zone, but not work with it.
        return series.cast(pl.Datetime("us", "UTC"))
    return series if own or not zone else _localised(series.cast(pl.Datetime("us")), zone)


def is_day_first(cells: pl.Series) -> bool | None:
    """Whether dates such as 01/02/2024 start with the day, if any of these strings shows it."""
    if not filled(sample(cells)).str.contains(_DAY_AND_MONTH).any():
        cells = cells.filter(cells.str.contains(r"^\s*\d\d?[/.-]"))
    cells = filled(cells.unique())
    for group, answer in ((1, True), (2, False)):
        if (cells.str.extract(_DAY_AND_MONTH, group).cast(pl.Int8, strict=False) > 12).any():
            return answer
    return True if cells.str.contains(r"^\d\d?\.\d\d?\.").any() else None


def zone_of(series: pl.Series) -> str | None:
    """The zone of a column's type, or the commonest offset of its strings."""
    if series.dtype != pl.String:
        return getattr(series.dtype, "time_zone", None)
    zones = filled(sample(series.drop_nulls())).str.extract(_ZONE).drop_nulls()
    return zones.replace("Z", "UTC").mode().sort().first() if len(zones) else None  # type: ignore[return-value]


def _offset(zone: str) -> timedelta | None:
    if not (match := re.fullmatch(r"([+-])(\d\d):?(\d\d)?", zone)):
        return None
    return timedelta(minutes=int(f"{match[1]}1") * (60 * int(match[2]) + int(match[3] or 0)))


def _localised(times: pl.Series, zone: str) -> pl.Series:
    if (offset := _offset(zone)) is not None:
        return (times - offset).dt.replace_time_zone("UTC")
    return times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")


def _from_text(cells: pl.Series, day_first: bool | None) -> pl.Series:
    if day_first is None and (day_first := is_day_first(cells)) is None:
        first, second = (cells.str.extract(_DAY_AND_MONTH, n).str.zfill(2) for n in (1, 2))
        problem = "may start with the day or with the month"
        refuse(cells, first != second, problem, "--day-first or --month-first")
    text = cells.set(~cells.str.contains(DATE), None)
    text = replaced(text, _DAY_AND_MONTH, "${2}/${1}/${3}" if day_first else "${1}/${2}/${3}")
    text = text.str.replace_many([f"{n}T" for n in range(10)], [f"{n} " for n in range(10)])
    text = replaced(text, r"(\d), (\d\d?:)", "${1} ${2}")
    text = replaced(text, r"^(\pL+ \d{4})$", "1 ${1}")
    dates = _parsed(text.str.strip_suffix("Z").str.strip_suffix(" UTC").str.strip_suffix(" "))
    wrong = dates.is_null() & cells.is_not_null()
    other_order = is_day_first(cells.filter(wrong).head(1)) not in (None, day_first)
    flags = ("--month-first" if day_first else "--day-first") if other_order else "--categorical"
    refuse(cells, wrong, "is not a date", flags)
    return dates


def _parsed(text: pl.Series) -> pl.Series:
    """Each round takes a pattern from the first cells that are left, until those fit none."""
    dates = pl.repeat(None, len(text), dtype=pl.Datetime("us"), eager=True).alias(text.name)
    while len(left := text.drop_nulls().head(100)):
        fitting = (pattern for pattern in _PATTERNS if _moments(left, pattern).count())
        if (pattern := next(fitting, None)) is None:
            break
        found = _moments(text, pattern)
        dates, text = dates.fill_null(found), text.set(found.is_not_null(), None)
    return dates


def _moments(text: pl.Series, pattern: str) -> pl.Series:
    moments = text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    moments = moments.dt.replace_time_zone(None)
    return moments.set(moments < datetime(100, 1, 1), None)  # %Y also takes a day for a year.
