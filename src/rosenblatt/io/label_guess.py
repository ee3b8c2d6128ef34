"""Which column is the label, if nobody says."""

import re
from collections.abc import Sequence
from itertools import islice

import polars as pl

from rosenblatt import limits
from rosenblatt.columns.cells import infer_kind, typed
from rosenblatt.columns.labels import FEW_LABELS
from rosenblatt.columns.names import LABEL_NAMES, fold, listed
from rosenblatt.columns.quantities import are_amounts, is_quantity
from rosenblatt.columns.raw_cells import sample
from rosenblatt.columns.roles import is_named_like_a_key

# These may as well name a feature, so they count only in a column that looks like classes.
_LIKELY_NAMES = frozenset(["outcome", "diagnosis", "species", "category", "sentiment", "spam"])
_REMARK_NAMES = frozenset(["remark", "remarks", "notes", "comments"])
_PRICE_NAME = re.compile(r"(?i:(^|[^a-z])(price|rent|salary|sales|revenue)($|[^a-z]))|[a-z]Price")
_ROWS_SEEN = 20_000
_COLUMNS_SEEN = 100
_RIVALS_SEEN, _RIVALS_NAMED = 30, 4


def looks_like_classes(column: pl.Series) -> bool:
    """Whether most rows hold one of a few short words or small whole numbers."""
    if column.dtype.is_float() and (column[0] or 0) % 1 > 0:
        return False
    seen = column.gather_every(len(column) // _ROWS_SEEN + 1)
    values = (typed(seen, "string") if column.dtype == pl.String else seen).drop_nulls()
    distinct = values.unique()
    if 2 * len(values) < len(seen):
        return False
    if not 0 < len(distinct) <= min(max(2, len(values) / 2), limits.MAX_CLASSES):
        return False
    numbers = distinct.cast(pl.Float64, strict=False) if column.dtype.is_numeric() else None
    kind = infer_kind(distinct)
    if column.dtype == pl.String and kind == "number":
        numbers = distinct.str.replace(",", ".").cast(pl.Float64, strict=False)
    if numbers is not None:
        whole = (numbers % 1 == 0) & (numbers.abs() < limits.MAX_CLASSES)
        return bool(numbers.count()) and whole.all()
    return kind != "date" and _length(distinct) <= 40 * len(distinct)


def guess_label(
    columns: dict[str, pl.Series], appended: Sequence[str], numeric: bool | None
) -> tuple[str, list[str]]:
    """The column named like a label, else the last, unless another looks more like classes.

    Also gives the notes that say so. The `appended` columns do not count as the last. A
    `numeric` label is the last column of numbers. If that is left open, a last column of prices
    beats classes that are neither named like a label nor in the first column.
    """
    names = [*columns]
    named = [name for name in names if fold(name) in LABEL_NAMES]
    if sure := [name for name in named if fold(name) != "y"]:
        label = next((name for name in sure[::-1] if looks_like_classes(columns[name])), sure[-1])
        return label, [f"The label is {label!r} (--label)."]
    filled = (n for n in names[::-1] if n not in appended and not _is_margin(columns[n]))
    if numeric:
        numbers = (name for name in filled if infer_kind(sample(columns[name])) == "number")
        label = named[0] if named else next(numbers, names[-1])
        return label, [f"The label is {label!r} (--label)."]
    last = next(filled, names[-1])
    words = [name for name, column in columns.items() if not column.dtype.is_numeric()]
    if len(names) == 2 and all(column.dtype == pl.String for column in columns.values()):
        # Of a class and a text, the class is the shorter.
        first, second = (_length(column.head(_ROWS_SEEN)) for column in columns.values())
        last = names[0] if second > 2 * first and columns[last].str.contains(" ").any() else last
    likely = [name for name in names if fold(name) in _LIKELY_NAMES]
    # Beside x, a column y may be a coordinate.
    order = [last, *named] if "x" in map(fold, names) else [*named, last]
    order += [*likely, *words[:_COLUMNS_SEEN], *names[:_COLUMNS_SEEN]]
    order.sort(key=lambda name: fold(name) in _REMARK_NAMES)
    candidates = iter(dict.fromkeys(order))
    fitting = (name for name in candidates if looks_like_classes(columns[name]))
    label = next(fitting, named[0] if named else last)
    notes = [f"The label is {label!r} (--label)."]
    if label not in (last, *named) and _is_number(sample(columns[last])):
        leading = next((name for name in names if not is_named_like_a_key(name)), None)
        if numeric is None and _PRICE_NAME.search(last) and label not in (leading, *likely):
            return last, [f"The label is {last!r} (--label)."]
        notes.append(f"The last column, {last!r}, could be predicted as a number (--label).")
    # A glance is enough for the rest of the candidates.
    rest = (name for name in islice(candidates, _RIVALS_SEEN) if not is_named_like_a_key(name))
    others = (name for name in rest if _has_classes(sample(columns[name])))
    if label not in named and (rivals := [*islice(others, _RIVALS_NAMED)]):
        notes.append(f"Other columns look like classes too, such as {listed(rivals)}.")
    return label, notes


def _is_number(cells: pl.Series) -> bool:
    return are_amounts(cells) if cells.dtype == pl.String else is_quantity(cells)


def _has_classes(cells: pl.Series) -> bool:
    """Many whole numbers, such as ages, are not worth offering."""
    count = cells.n_unique()
    return (
        looks_like_classes(cells)
        and count > 1
        and (count <= FEW_LABELS or infer_kind(cells) != "number")
    )


def _is_margin(column: pl.Series) -> bool:
    if fold(column.name) in _REMARK_NAMES:
        return True
    seen = column.gather_every(len(column) // _ROWS_SEEN + 1)
    return 2 * (typed(seen, "string") if seen.dtype == pl.String else seen).count() < len(seen)


def _length(column: pl.Series) -> int:
    return int(column.cast(pl.String).str.len_bytes().sum())
