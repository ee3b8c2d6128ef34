"""A first look at the rows: their labels, and a profile of their columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rosenblatt.columns.labels import (
    check_classes,
    codes_among,
    sorted_classes,
)
from rosenblatt.columns.layout import Layout
from rosenblatt.columns.profile import Profile
from rosenblatt.features.number_summary import merged, moments_of
from rosenblatt.model.options import Options
from rosenblatt.training.dataset import Part


@dataclass(frozen=True)
class Census:
    """What a first look at some parts shows. `changes` counts rows unlike the one before. A
    regression's values have `moments`."""

    profile: Profile | None
    labels: np.ndarray
    counts: np.ndarray
    totals: np.ndarray
    changes: int
    label: str | None
    label_position: int | None
    moments: np.ndarray | None

    @classmethod
    def of(cls, part: Part[Any], profiled: bool) -> Census:
        counts = np.bincount(part.codes)
        check_classes(part.labels, counts, part.label, whole=False)
        return cls(
            Profile.of(part.X) if profiled else None,
            part.labels,
            counts,
            np.bincount(part.codes, part.weights) if len(part.weights) else counts,
            int(np.count_nonzero(part.codes[1:] != part.codes[:-1])),
            part.label,
            part.label_position,
            None if part.values is None else moments_of(part.values[:, None]),
        )

    def __add__(self, other: Census) -> Census:
        labels = sorted_classes({*self.labels.tolist(), *other.labels.tolist()})
        counts, totals = np.zeros(len(labels), int), np.zeros(len(labels))
        for census in (self, other):
            places = codes_among(census.labels, labels)
            counts[places] += census.counts
            totals[places] += census.totals
        check_classes(labels, counts, self.label, whole=False)
        profile = self.profile and other.profile and self.profile + other.profile
        changes, moments = self.changes + other.changes, self.moments
        if moments is not None and other.moments is not None:
            moments = merged(moments, other.moments)
        return Census(
            profile, labels, counts, totals, changes, self.label, self.label_position, moments
        )

    @property
    def n_rows(self) -> int:
        return int(self.counts.sum())

    def totals_among(self, classes: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(classes))
        totals[codes_among(self.labels, classes)] = self.totals
        return totals

    def layout(self, options: Options, whole: bool) -> Layout:
        assert self.profile is not None
        layout = Layout.of(self.profile, options.chosen_roles, whole)
        layout.label, layout.label_position = self.label, self.label_position
        return layout
