"""Which columns of a file are its features, and which is its label."""

import re
from dataclasses import dataclass, field

import polars as pl

from rosenblatt.columns.cells import infer_kind, is_plain, kind_of
from rosenblatt.columns.matching import match_columns
from rosenblatt.columns.names import LABEL_NAMES, find, fold, listed, position_of
from rosenblatt.errors import DataError
from rosenblatt.io.block import RawBlock, Request
from rosenblatt.io.label_guess import guess_label

# A column with no name and fewer values than this is spill-over or a margin note.
_NEARLY_EMPTY = 0.05
# What pandas, Dask and readr call an index that had no name.
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|__null_dask_index__|\.\.\.1")
# An index with no more values than this names groups or classes, and not rows.
_MOST_GROUPS = 20


@dataclass
class Selection:
    """`sources` gives the file's column for each feature, and `copied` for each to be copied."""

    sources: dict[str, str] = field(default_factory=dict)
    copied: dict[str, str] = field(default_factory=dict)
    label: str | None = None
    label_position: int | None = None
    categorical: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def select(frame: pl.DataFrame, first: RawBlock, file: str, request: Request) -> Selection:
    """Choose among the columns of the first rows, of which `first` is the first block."""
    names, like, apart = frame.columns, request.like, first.labels is not None
    chosen = Selection()
    for wanted in request.options.categorical:
        chosen.categorical.add(_column(wanted, names, "--categorical", file))
    # A label that was named only in training is found by its position.
    by_position = like and not first.named and fold(request.label) == fold(like.label)
    if request.label is not None and not apart and not by_position:
        chosen.label = _column(request.label, names, "--label", file)
    asked_for = {chosen.label, *chosen.categorical, *(like.columns if like else ())}
    if like:
        asked_for |= {like.label, *like.copied}
    index = [
        name
        for name in dict.fromkeys([*first.index, *filter(_INDEX_NAME.fullmatch, names)])
        if name not in asked_for and _names_rows(frame[name])
    ]
    if index:
        names = [name for name in names if name not in index]
        frame = frame[:, names]
    if like:
        chosen.sources, chosen.label = match_columns(
            frame, like, named=first.named, apart=apart, label=chosen.label, file=file
        )
        known = {like.label or "": chosen.label, **chosen.sources}
        for name in like.copied:
            chosen.copied[name] = known.get(name) or _column(name, names, "Cannot copy", file)
    else:
        if index:
            chosen.notes.append(f"Left out {listed(index)}: the index that names the file's rows.")
        _choose(chosen, frame, first, file, request.options.numeric_label)
    chosen.label_position = names.index(chosen.label) if chosen.label else None
    return chosen


def _choose(
    chosen: Selection, frame: pl.DataFrame, first: RawBlock, file: str, numeric: bool | None
) -> None:
    apart, most = first.labels is not None, _NEARLY_EMPTY * len(frame) if first.named else 0
    columns = {cells.name: cells for cells in frame.get_columns()}
    nameless = (name for name in columns if position_of(name) is not None and name != chosen.label)
    empty = [name for name in nameless if _filled_count(columns[name]) <= most]
    opaque = [name for name, cells in columns.items() if not is_plain(cells)]
    for names, reason in (
        (empty, "no name, and few values or none"),
        (opaque, "lists or bytes, not plain values"),
    ):
        if left_out := [name for name in names if columns.pop(name, None) is not None]:
            chosen.notes.append(f"Left out {listed(left_out)}: {reason}.")
    if len(columns) < 2 - apart:
        raise DataError(
            f"{file} has {len(columns)} column(s), too few for features and a label. "
            + ("Check --format." if opaque else "Check --separator and --format.")
        )
    if chosen.label is None and not apart:
        if lists := [name for name in opaque if fold(name) in LABEL_NAMES]:
            raise DataError(f"{file}: {lists[0]!r} holds lists, not one label a row.")
        chosen.label, notes = guess_label(columns, (*first.partitions, *first.index), numeric)
        chosen.notes += notes
    chosen.sources = {name.lstrip(): name for name in columns if name != chosen.label}


def _column(wanted: str | int, names: list[str], flag: str, file: str) -> str:
    position = find(wanted, names)
    if position is None:
        raise DataError(f"{flag}: {file} has no column {wanted!r}. It has {listed(names)}.")
    return names[position]


def _names_rows(index: pl.Series) -> bool:
    """An index of dates, measurements or a few groups says something of its rows, and is kept."""
    if not is_plain(index) or index.n_unique() <= min(_MOST_GROUPS, len(index) / 2):
        return False
    if kind_of(index) == "string" and infer_kind(index) != "number":
        return infer_kind(index) == "string" and 2 * index.n_unique() > len(index)
    numbers = index.cast(pl.String).cast(pl.Float64, strict=False)
    return bool(numbers.count()) and (numbers % 1 == 0).all()


def _filled_count(cells: pl.Series) -> int:
    if cells.dtype == pl.String and not all((cell or "").strip() for cell in cells[:20].to_list()):
        return int((cells.str.strip_chars() != "").sum())
    return len(cells) - cells.null_count()
