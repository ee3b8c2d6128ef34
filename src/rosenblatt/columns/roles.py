"""What each column is for: a number, a category, a date, text, or something to leave out.

A role follows from a profile of the column's cells. Profiles of parts add up, so the role is the
same however the rows are cut.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from rosenblatt.columns.cells import infer_kind, typed
from rosenblatt.columns.inputs import TEXT
from rosenblatt.columns.names import escaped
from rosenblatt.columns.schema import Kind

Role = Literal["number", "category", "date", "text", "id", "name", "empty", "ignored"]

# Fewer rows than this say nothing by being distinct or in order.
TELLING_ROWS = 20
SAMPLED_ROWS = 5_000
# A key with fewer distinct values than this share of the rows names groups, such as shops.
ROW_KEY = 0.3
SKETCH_HASHES = 4_096
_KEY_NAME = re.compile(
    r"(?i:^(|#|rowid|row ?names?|unnamed: \d+|编号|序号)$|(^|[ _.-])(id|uuid)$"
    r"|^(id|row|serial)[ _.-]?(no|num|number)\.?$)|[a-z](Id|ID)$"
)
_COUNTER_NAME = re.compile(r"(?i)^(idx|index|key|no\.?|nr|row|serial)$")
# A table sorted by one of these looks just like a table with ids, so only the name can tell.
_MEASURE_NAME = re.compile(
    r"(?i)(^|[^a-z])(age|amount|area|balance|cost|count|days?|distance|duration|height|hours?"
    r"|income|length|level|paid|population|price|quantity|rate|revenue|salary|sales|score|size"
    r"|speed|temp|temperature|total|value|volume|weight|width|years?)($|[^a-z])"
)
_OWNER_NAME = re.compile(
    r"(?i)^(account|author|client|company|customer|device|donor|employee|household|member"
    r"|participant|patient|person|session|speaker|student|subject|user)([ _.-]?(no|number|name))?$"
)
# A key has this many values or more. Unless it is named like one, each has at most so many rows.
KEY_VALUES, KEY_ROWS = 20, 100
_TEXT_NAME = re.compile(r"(?i)^(text|body|message|subject|review|comments?|content)$")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_NO_HASHES = np.empty(0, np.uint64)


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """`kind` is None until a cell is filled."""

    kind: Kind | None = None
    filled: int = 0
    stated_category: bool = False
    # Of whole numbers, the first few and the range. None once a fraction has been seen.
    head: np.ndarray | None = field(default_factory=lambda: np.empty(0))
    head_room: int = SAMPLED_ROWS
    low: float = np.inf
    high: float = -np.inf
    # The smallest hashes of the `hashed` values, from which their distinct count follows.
    hashes: np.ndarray = field(default_factory=lambda: _NO_HASHES)
    hashed: int = 0
    # Of those that are strings, their words, and how many have a digit.
    words: float = 0.0
    with_digits: float = 0.0

    @classmethod
    def of(cls, name: str, column: pl.Series | np.ndarray, head_room: int) -> ColumnProfile:
        if isinstance(column, np.ndarray):
            return _of_numbers(name, column, head_room)
        if column.dtype.is_float() and (column[0] or 0) % 1 > 0:
            return _FRACTIONS
        column = column.alias(escaped(name)) if escaped(name) != name else column
        kind = "string" if name == TEXT and column.dtype == pl.String else infer_kind(column)
        if kind == "number":
            return _of_numbers(name, typed(column, kind).to_numpy(), head_room)
        if kind == "string" and column.dtype == pl.String:
            return _of_strings(column.drop_nulls())
        filled = column.count()
        return cls(kind if filled else None, filled, stated_category=kind == "string")

    def __add__(self, other: ColumnProfile) -> ColumnProfile:
        if other.kind is None or self is other is _FRACTIONS:
            return self
        if self.kind is None:
            return other
        head = None
        if self.head is not None and other.head is not None:
            head = np.append(self.head, other.head[: self.head_room - len(self.head)])
        return replace(
            self,
            kind=self.kind if self.kind == other.kind else "string",
            filled=self.filled + other.filled,
            stated_category=self.stated_category or other.stated_category,
            head=head,
            low=min(self.low, other.low),
            high=max(self.high, other.high),
            hashes=np.union1d(self.hashes, other.hashes)[:SKETCH_HASHES],
            hashed=self.hashed + other.hashed,
            words=self.words + other.words,
            with_digits=self.with_digits + other.with_digits,
        )

    @property
    def distinct(self) -> float:
        """Exact up to the sketch's size, and then within some 2% (Bar-Yossef et al., 2002)."""
        if len(self.hashes) < SKETCH_HASHES:
            return len(self.hashes)
        return (SKETCH_HASHES - 1) * 2.0**64 / float(self.hashes[-1])

    def role(self, name: str, may_be_id: bool, first: bool, n_rows: int) -> tuple[Kind, Role]:
        if self.kind is None:
            return ("string", "text") if _TEXT_NAME.match(name) else ("number", "number")
        if self.kind == "string":
            stated = self.stated_category or not self.words
            return "string", "category" if stated else self._string_role(name, not may_be_id)
        if self.kind == "number" and may_be_id:
            role = self._number_role(name, first, n_rows)
            return "string" if role == "category" else "number", role
        return self.kind, "date" if self.kind == "date" else "number"

    def may_group_rows(self, name: str, role: Role) -> bool:
        """Whether it may be a key that several rows share, such as a customer's."""
        if not self.hashed:
            return self.kind == "number" and self.head is not None and bool(_OWNER_NAME.match(name))
        named, repeats = is_named_like_a_key(name), self.hashed / self.distinct
        plausible = named or (role != "text" and repeats <= KEY_ROWS)
        return bool(plausible and repeats > 1.2 and self.distinct >= KEY_VALUES)

    def _number_role(self, name: str, first: bool, n_rows: int) -> Role:
        """Whole numbers may only name the rows. In a file sorted by class, those give it away."""
        head = self.head
        if head is None or len(head) < 2:
            return "number"
        if _KEY_NAME.search(name):
            return "id" if self.distinct > ROW_KEY * self.filled else "category"
        if len(head) < TELLING_ROWS or _MEASURE_NAME.search(name):
            return "number"
        steps, distinct = np.diff(head), len(np.unique(head)) / len(head)
        if _COUNTER_NAME.match(name) and (steps == 1).mean() > 0.5:
            return "id"
        if distinct < 0.9:
            return "number"
        counts_rows = self.high - self.low < 1.2 * n_rows and (self.low in (0, 1) or n_rows >= 200)
        # In random order half of the steps rise, give or take 1 / sqrt(12 n).
        lean = abs((steps >= 0).mean() - 0.5)
        in_order = lean == 0.5 or (first and lean > max(0.1, 5 / np.sqrt(12 * len(head))))
        return "id" if in_order or (counts_rows and distinct == 1) else "number"

    def _string_role(self, name: str, alone: bool) -> Role:
        telling, words = self.hashed >= TELLING_ROWS, self.words / self.hashed
        if words >= 4 or (_TEXT_NAME.match(name) and (alone or words >= 2 or not telling)):
            return "text"
        share = self.distinct / self.hashed
        if not alone and self.hashed > 1:
            coded = telling and words < 2.5 and self.with_digits > 0.9 * self.hashed
            if share > (ROW_KEY if _KEY_NAME.search(name) else 0.9 if coded else np.inf):
                return "id"
        varied = share > 0.5
        if (words >= 2 and (varied or self.distinct > 200)) or (varied and (telling or alone)):
            return "text"
        return "category"


# One fraction settles a column, without a look at the rest.
_FRACTIONS = ColumnProfile("number", 1, head=None)


def is_named_like_a_key(name: str) -> bool:
    return bool(_KEY_NAME.search(name) or _OWNER_NAME.match(name))


def _of_numbers(name: str, values: np.ndarray, head_room: int) -> ColumnProfile:
    if float(values[0]) % 1 > 0:
        return _FRACTIONS
    head = values[:head_room].astype(np.float64)
    if not np.isfinite(head).all():
        if np.isnan(values).all():
            return ColumnProfile()
        head = (values := values[np.isfinite(values)])[:head_room].astype(np.float64)
    if not len(head) or (head % 1).any():
        return _FRACTIONS
    profile = ColumnProfile("number", len(values), head=head, head_room=head_room)
    if _KEY_NAME.search(name):
        keys = pl.Series(values).drop_nans()
        keys = keys.cast(pl.Int64, strict=False)  # Parts may hold the same key as other types.
        return replace(profile, filled=len(keys), hashes=_smallest_hashes(keys), hashed=len(keys))
    if len(np.unique(head)) < len(head) - 0.1 * head_room:
        return profile  # Too many repeats for an id, so the range is not worth a pass.
    return replace(profile, low=float(np.nanmin(values)), high=float(np.nanmax(values)))


def _of_strings(filled: pl.Series) -> ColumnProfile:
    if not (count := len(filled)):
        return ColumnProfile()
    cells = filled.gather_every(1 + count // SAMPLED_ROWS).str.slice(0, 200)
    spaces, unspaced = (cells.str.count_matches(sign).to_numpy() for sign in (r"\s+", _UNSPACED))
    return ColumnProfile(
        "string",
        count,
        hashes=_smallest_hashes(filled),
        hashed=count,
        words=count * float((1 + spaces + unspaced / 2).mean()),
        with_digits=count * float(cells.str.contains(r"\d").to_numpy().mean()),
    )


def _smallest_hashes(values: pl.Series) -> np.ndarray:
    return np.sort(values.hash().unique().to_numpy())[:SKETCH_HASHES].copy()
