"""Guesses from the first rows of a table: its title rows, its header, and a row of units."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rosenblatt.columns.names import LABEL_NAMES, TEXT_NAMES, fold, label_key, positional_name
from rosenblatt.columns.raw_cells import GAPS, MISSING
from rosenblatt.errors import DataError
from rosenblatt.io.block import Request

Rows = Sequence[Sequence[str]]

_NUMERIC = re.compile(r"[-+−(]?[$€£¥]?[.,]?\d[\d.,/:TZ+\s-]*([eE][-+]?\d+)?[%)]?|[-+]?inf")
NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%‰$€£¥]|°.?|deg ?[CF]?|years?|yrs?|days?|hours?|min|sec|pcs|ppm|rpm|mph|lbs?|in"
    r"|ft|USD|EUR|GBP|mmHg|[kMGmcdµμun]?([mgslLVAWJNKh]|Hz|Pa|Wh|mol|bar|cal)([²³23]|\^\d)?(/\S+)?"
)
_COLUMNS_SEEN = 40
_MOST_TITLE_ROWS = 50
_LONGEST_NAME = 40


def row_ends(row: Sequence[str]) -> list[str]:
    """Enough of a wide row to guess from."""
    cells = row if len(row) <= 2 * _COLUMNS_SEEN else [*row[:_COLUMNS_SEEN], *row[-_COLUMNS_SEEN:]]
    return [cell.strip() for cell in cells]


def expected_names(request: Request) -> set[str]:
    """The folded names that a model, an earlier part or the user leads us to expect."""
    names = [*request.names]
    if request.like:
        names += [*request.like.columns, *request.like.copied, request.like.label or ""]
    if isinstance(request.label, str) and not request.label.strip().isdecimal():
        names.append(request.label)
    return {fold(name) for name in names} - {""}


def find_start(rows: Rows, width: int, request: Request) -> tuple[int, bool, bool]:
    """The index of the table's first row among rows that are not blank; whether that is a header;
    and whether a row of units follows it."""
    start, header = _first_row(rows, width, request)
    body = rows[start + 2 :]
    return start, header, header and bool(body) and _is_row_of_units(rows[start + 1], body, request)


def _first_row(rows: Rows, width: int, request: Request) -> tuple[int, bool]:
    options, expected = request.options, expected_names(request)
    classes = {label_key(name) for name in request.like.classes} if request.like else set()

    def evidence(index: int) -> int:
        body = [row for row in rows[index + 1 : index + 100] if len(row) == width]
        if any(NUMBER.fullmatch(cell) for row in body[:3] for cell in row_ends(row)):
            # Files that were joined end to end each bring their header.
            body = [row for row in body if row != rows[index]] or body
        return _header_evidence(rows[index], body, expected, classes)

    start = 0
    if options.skip_rows is None:
        for index, row in enumerate(rows[:_MOST_TITLE_ROWS] if expected else ()):
            if (
                options.header is not False
                and len(expected.intersection(map(fold, row_ends(row)))) > 2
            ):
                return index, True
        for index in _possible_headers(rows, width) if options.header is not False else ():
            if evidence(index) <= 0:
                continue
            first, *rest = map(fold, rows[index])
            if any(rest) or not rest or first in expected | TEXT_NAMES or options.header:
                return index, True
            # A lone cell is a title, over a table that has no header.
            below = (n for n in range(index + 1, len(rows)) if any(map(str.strip, rows[n])))
            return next(below, index), False
        # With no header to mark the start, only what cannot be a damaged data row is skipped.
        start = next((n for n, row in enumerate(rows) if not _is_remark(row, width)), 0)
    if options.header is not None:
        return start, options.header
    weight = evidence(start)
    if weight == 0 and request.like is None and not options.names:
        cells = [fold(cell) for cell in row_ends(rows[start]) if cell]
        words = len(set(cells)) == len(cells) and all(map(str.isidentifier, cells))
        return start, words or not TEXT_NAMES.isdisjoint(cells)
    return start, weight > 0


def _is_row_of_units(row: Sequence[str], body: Rows, request: Request) -> bool:
    """Whether the row below a header describes the columns of numbers, and holds no number."""
    body = [row_ends(cells) for cells in body[:50] if len(cells) == len(row)]
    words = []
    for cell, *column in zip(row_ends(row), *body, strict=True):
        values = [value for value in column if value not in GAPS]
        if cell in GAPS or not values:
            continue
        if cell in values or _NUMERIC.match(cell):
            return False
        if all(map(_NUMERIC.match, values)):
            words.append(cell)
    # A row that a model is to score is skipped only if it surely is no data.
    describes = len(set(words)) > 1 and request.like is None
    return describes or (bool(words) and all(map(_UNIT.fullmatch, words)))


def index_columns(header: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """pandas and R write their index first, with no heading."""
    blank = next((n for n, cell in enumerate(header) if cell.strip()), 0)
    return tuple(names[:blank])


def given_headings(width: int, request: Request, labels_apart: bool = False) -> list[str]:
    """For a table with no header: blanks, or the user's names, which may leave out the label."""
    names, label = [*request.options.names], str(request.label or width).strip()
    if not names or request.like:
        return [""] * width
    if len(names) == width - 1 and not labels_apart and fold(label) not in map(fold, names):
        place, name = (int(label) - 1, "label") if label.isdecimal() else (width, label)
        names.insert(place, name)
    if len(names) != width:
        raise DataError(f"There are {len(names):,} names for {width:,} columns (--names).")
    return names


def header_note(header: bool) -> str:
    return "a header (--no-header)" if header else "no header (--header)"


def _possible_headers(rows: Rows, width: int) -> list[int]:
    """From the first full row upwards, the rows that have nothing but titles above them."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[: 2 * _MOST_TITLE_ROWS]]
    usual = sorted(count for row, count in zip(rows, filled, strict=False) if _fits(row, width))
    found = []
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if filled[index] and _fits(row, width):
            found.append(index)
            if filled[index] >= usual[len(usual) // 2]:
                break
        first = next((cell.strip() for cell in row if cell.strip()), "")
        padded = len(row) == width and not first.startswith("#")
        if filled[index] > 1 and NUMBER.fullmatch(first):
            break
        if padded and filled[index] > max(2, (width + 1) / 2):
            break
    return found[::-1]


def _fits(row: Sequence[str], width: int) -> bool:
    """A header may lack the name of R's row names, or differ by a trailing separator."""
    if len(row) == width - 1:
        return width > 3 or (width == 3 and not row[0].rstrip().endswith(":"))
    return len(row) >= width and not any(cell.strip() for cell in row[width:])


def _is_remark(row: Sequence[str], width: int) -> bool:
    if len(row) == width:
        return False
    first = row[0].strip()
    return first.startswith("#") or (len(row) == 1 and width > 2 and not NUMBER.fullmatch(first))


def _header_evidence(row: Sequence[str], body: Rows, expected: set[str], classes: set[str]) -> int:
    """Positive if the row names the columns below it, negative if it is like them."""
    first = row_ends(row)
    columns = (
        list(zip(*map(row_ends, body), strict=True)) if body and len(body[0]) == len(row) else []
    )
    if not columns:
        columns = [()] * len(first)
    over_numbers = over_words = known = 0
    numbers = []
    for cell, column in zip(first, columns, strict=True):
        values = [value for value in column if value not in MISSING]
        if cell in MISSING:
            continue
        if _NUMERIC.fullmatch(cell):
            numbers.append(cell)
            continue
        numeric = 2 * sum(bool(_NUMERIC.match(value)) for value in values) > len(values)
        distinct = set(values) if numeric else set(map(label_key, set(values)))
        if label_key(cell) in distinct or (label_key(cell) in classes - expected):
            over_words -= 2
        elif fold(cell) in expected or (values and fold(cell) in LABEL_NAMES - {"y"}):
            known += 1
        elif numeric:
            over_numbers += not _NUMERIC.match(cell)
        else:
            few = len(distinct) <= len(values) / 3 or (bool(distinct) and distinct <= classes)
            over_words += few and max(map(len, first)) <= _LONGEST_NAME
    if known or _are_names(numbers, body, over_numbers + over_words > 0, expected):
        return 1
    if len(row) != len(body[0] if body else row) and not numbers:
        return int(any(_NUMERIC.fullmatch(cell) for cell in row_ends(body[0])))
    if over_numbers or numbers:
        return 2 * over_numbers - len(numbers) + min(over_words, 0) or -1
    return over_words


def _are_names(numbers: list[str], body: Rows, beside_names: bool, expected: set[str]) -> bool:
    """Whether numbers name columns, as 0, 1, 2 do in a saved frame, or a run of years."""
    numbers = numbers[:_COLUMNS_SEEN]
    if len(numbers) < 2 or not all(re.fullmatch("[0-9]{1,9}", number) for number in numbers):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    if expected.issuperset(numbers) and positional_name(0) not in expected:
        return True
    if len(steps) != 1 or min(steps) <= 0 or len(numbers) < 3:
        return False
    decimals = any(
        "." in cell for row in body[:5] for cell in row_ends(row) if NUMBER.fullmatch(cell)
    )
    return beside_names or (numbers[:2] == ["0", "1"] and (decimals or len(numbers) > 7))
