"""The columns that a model takes: each one's name, kind, role and written conventions."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from rosenblatt.columns.cells import typed
from rosenblatt.columns.conventions import Convention
from rosenblatt.columns.date_cells import zone_of
from rosenblatt.columns.inputs import Records, frame_of
from rosenblatt.columns.matching import matched
from rosenblatt.columns.names import escaped, find, fold, listed, positional_name
from rosenblatt.columns.profile import Profile
from rosenblatt.columns.roles import TELLING_ROWS, Role
from rosenblatt.columns.schema import Kind, Schema
from rosenblatt.errors import DataError, DataWarning
from rosenblatt.threads import claim_polars

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from rosenblatt.columns.inputs import Input

# A narrow sparse matrix with this share filled is a table of numbers, and gains by centring.
DENSE_ENOUGH = 0.25
MAX_DENSE_WIDTH = 1_000
FEW_COLUMNS = 3
DATE_PARTS = {"month": "%b", "weekday": "%a", "hour": "%H"}
# The features that new models make of text. A saved model keeps the set that it was trained on.
NEWEST_FEATURE_SET = 2
_PLAIN_NUMBERS = (pl.Float64, pl.Float32, pl.Int64)


@dataclass(eq=False)
class Layout:
    """`roles` is empty for a sparse matrix, unless it is narrow and full enough to be numbers."""

    roles: dict[str, Role]
    kinds: dict[str, Kind]
    from_sparse: bool = False
    from_dicts: bool = False
    conventions: dict[str, Convention] = field(default_factory=dict)
    label: str | None = None
    label_position: int | None = None
    # Only while fitting: the columns whose source says that they hold categories.
    stated: frozenset[str] = frozenset()
    text_feature_set: int = NEWEST_FEATURE_SET
    # The names of sparse features, by index. One may be blank, and the last may have none.
    vocabulary: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        profile: Profile,
        chosen: Sequence[tuple[str | int, Role | None]] = (),
        whole: bool = True,
    ) -> Layout:
        """Guess each column's role, but for those `chosen`. None there means any role but id.

        Unless the profile is of the `whole` data, the roles leave room for what may come later.
        """
        if width := profile.sparse_width:
            full = profile.sparse_values >= DENSE_ENOUGH * profile.n_rows * width
            names = [
                *map(sparse_name, range(width * (whole and full and width <= MAX_DENSE_WIDTH)))
            ]
            return cls(dict.fromkeys(names, "number"), dict.fromkeys(names, "number"), True)
        names = list(profile.columns)
        given = {column_named(column, names): role for column, role in chosen}
        layout = cls({}, {}, False, profile.from_dicts, profile.conventions)
        layout.stated = frozenset(name for name in names if profile.columns[name].stated_category)
        several = sum(column.kind is not None for column in profile.columns.values()) > 1
        for place, (name, column) in enumerate(profile.columns.items()):
            kind: Kind = "string"
            if (role := given.get(name)) is None:
                kind, role = column.role(
                    name, several and name not in given, not place, profile.n_rows
                )
                role = "empty" if column.kind is None and whole and name not in given else role
            layout.kinds[name], layout.roles[name] = kind, role
        guessed = [name for name in layout.named("category") if name not in given]
        if not whole and profile.n_rows < TELLING_ROWS and len(guessed) <= FEW_COLUMNS:
            # One word may be a category or the first of many messages, and hashing serves both.
            layout.roles |= {name: "text" for name in guessed if profile.columns[name].words}
        if not layout.used and (names or not profile.from_dicts):
            raise DataError(
                "Every column is a row id, empty or ignored: there is nothing to learn."
            )
        return layout

    def named(self, *roles: Role) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    @cached_property
    def used(self) -> list[str]:
        return self.named("number", "category", "date", "text")

    @cached_property
    def number_names(self) -> list[str]:
        return self.named("number", "date")

    @cached_property
    def category_names(self) -> list[tuple[str, str | None]]:
        """Each column of categories, and the part of a date that it is, if it is one."""
        parts = [(name, part) for name in self.named("date") for part in DATE_PARTS]
        return [*((name, None) for name in self.named("category")), *parts]

    @cached_property
    def text_names(self) -> list[str]:
        return self.named("text")

    @cached_property
    def only_numbers(self) -> bool:
        return len(self.used) == len(self.named("number"))

    @cached_property
    def has_plain_numbers(self) -> bool:
        """Whether there are numbers, and none of them stands for a date or a boolean."""
        return {self.kinds[name] for name in self.number_names} == {"number"}

    @property
    def is_sparse(self) -> bool:
        return self.from_sparse and not self.roles

    def feature_name(self, index: int) -> str:
        return (index < len(self.vocabulary) and self.vocabulary[index]) or sparse_name(index)

    def of_one(self, name: str, kind: Kind, role: Role) -> Layout:
        """A layout that takes the same rows, and uses only this column."""
        roles: dict[str, Role] = dict.fromkeys(self.roles, "ignored")
        return replace(self, roles=roles | {name: role}, kinds=self.kinds | {name: kind})

    @cached_property
    def without_numbers(self) -> Layout:
        return replace(self, roles=self.roles | dict.fromkeys(self.named("number"), "ignored"))

    def schema(self, width: int, classes: tuple[Any, ...] = ()) -> Schema:
        columns = {} if self.from_sparse else self.kinds
        unused = tuple(self.named("id", "name", "empty", "ignored"))
        return Schema(
            columns, width, unused, self.label, self.label_position, classes, self.conventions
        )

    def typed(self, X: Input) -> dict[str, pl.Series]:
        """The used columns of X under our names, each as the kind it had in training."""
        claim_polars()
        if isinstance(X, Records):
            frame = frame_of([self.split(row)[0] for row in X.rows], self.used)
        elif isinstance(X, pl.DataFrame):
            frame = X
        else:
            frame = pl.DataFrame(dict(zip(self.used, self.used_of(X).T, strict=True)))
        found = matched(frame, self._matched_by)
        return {name: self._as_kind(name, found[name]) for name in self.used}

    def split(self, row: Mapping[Any, Any]) -> tuple[Mapping[str, Any], dict[str, Any]]:
        """A dict's cells under our columns' names, and those of its other keys but the label."""
        if row.keys() <= self.roles.keys():
            return row, {}
        cells, others = {}, {}
        for key, cell in row.items():
            name = key if key in self.roles else self._by_folded_name.get(fold(key))
            if name is not None and (name == key or name not in row):
                cells[name] = cell
            elif key != self.label:
                others[str(key)] = cell
        return cells, others

    def used_of(self, X: np.ndarray | csr_array) -> np.ndarray:
        X = X if isinstance(X, np.ndarray) else with_width(X, len(self.roles)).toarray()
        if X.shape[1] == len(self.used):
            return X
        if X.shape[1] != len(self.roles):
            raise DataError(f"X has {X.shape[1]} columns, but the model takes {len(self.roles)}.")
        used = set(self.used)
        return X[:, [name in used for name in self.roles]]

    @cached_property
    def _matched_by(self) -> Schema:
        return Schema(self.kinds, len(self.kinds), self.schema(0).unused)

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {fold(name): name for name in self.roles}

    def _as_kind(self, name: str, column: pl.Series) -> pl.Series:
        column = column if column.name == escaped(name) else column.alias(escaped(name))
        if self.kinds[name] == "number" and column.dtype in _PLAIN_NUMBERS:
            return column
        if self.roles[name] == "text":
            return column.cast(pl.String)
        written = self.conventions.get(name, Convention())
        if written.zoned and column.count() and not zone_of(column.alias("cells")):
            message = (
                f"The times in {name!r} have no zone, so they take training's, {written.zone}."
            )
            warnings.warn(message, DataWarning, stacklevel=2)
        return typed(
            column,
            self.kinds[name],
            decimal=written.decimal,
            day_first=written.day_first,
            zone=written.zone,
            digits=written.digits,
        )


def sparse_name(index: int) -> str:
    return f"feature {index}"


def with_width(X: csr_array, width: int) -> csr_array:
    """Features that training never saw have no weight, so they are cut off."""
    if X.shape[1] > width:
        return X[:, :width]
    return type(X)((X.data, X.indices, X.indptr), (X.shape[0], width))


def column_named(column: str | int, names: list[str]) -> str:
    """The column that a name, or among unnamed columns a position from 1, stands for."""
    if str(column) in names:
        return str(column)
    numbered = [positional_name(int(column) - 1)] if str(column).isdecimal() else []
    for wanted in (str(column), *numbered):
        if fold(wanted) in map(fold, names):
            return names[find(wanted, names) or 0]
    raise DataError(f"There is no column {column!r}. The columns are {listed(names, 30)}.")
