"""What each column is for: a number, a category, a date, text, or a row id to leave out."""

from __future__ import annotations

import re
from typing import Literal

import numpy as np
import polars as pl

Role = Literal["number", "category", "date", "text", "id", "ignored"]

# Fewer rows than this say nothing by being distinct or in order.
TELLING_ROWS = 20
SAMPLED_ROWS = 5_000
_ID_NAME = re.compile(
    r"(?i:^(|#|idx?|index|key|no\.?|nr|row|row ?names?|rowid|serial|unnamed: \d+|uuid|编号|序号)$"
    r"|(^|[ _.-])(id|uuid|no\.)$|^(id|row|serial)[ _.-]?(no|num|number)\.?$)|[a-z](Id|ID)$"
)
_TEXT_NAME = re.compile(r"(?i)^(text|body|message|subject|review|comments?|title|content)$")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


def is_number_id(name: str, values: np.ndarray, first: bool) -> bool:
    """Whether whole numbers only name the rows. In a file sorted by class, they give it away."""
    if len(values) < 2 or values[0] % 1 or values[-1] % 1:
        return False
    head = values[:SAMPLED_ROWS].astype(np.float64)
    if (head % 1).any():
        return False
    distinct = len(np.unique(head)) / len(head)
    if _ID_NAME.search(name):
        return distinct > 0.2 and distinct * len(head) > min(len(head) - 1, TELLING_ROWS)
    if len(head) < TELLING_ROWS or distinct < 0.9:
        return False
    if distinct == 1 and float(values.max()) - float(values.min()) < 1.2 * len(values):
        return True
    # In random order half of the steps rise, give or take 1 / sqrt(12 n).
    lean = abs((np.diff(head) >= 0).mean() - 0.5)
    return bool(first and lean > max(0.1, 5 / np.sqrt(12 * len(head))))


def string_role(column: pl.Series, alone: bool) -> Role:
    if _TEXT_NAME.match(column.name):
        return "text"
    cells = column.drop_nulls()
    cells = cells.gather_every(1 + len(cells) // SAMPLED_ROWS).str.slice(0, 200)
    if cells.is_empty():
        return "category"
    distinct = cells.n_unique()
    varied = distinct > 0.5 * len(cells)
    spaces, unspaced = (cells.str.count_matches(sign).to_numpy() for sign in (r"\s+", _UNSPACED))
    words = (1 + spaces + unspaced / 2).mean()
    telling = len(cells) >= TELLING_ROWS
    if not alone and distinct > 0.9 * len(cells) and len(cells) > 1:
        coded = words < 2.5 and cells.str.contains(r"\d").to_numpy().mean() > 0.9
        if _ID_NAME.search(column.name) or (telling and coded):
            return "id"
    if words >= 4 or (words >= 2 and (varied or distinct > 200)) or (varied and (telling or alone)):
        return "text"
    return "category"
