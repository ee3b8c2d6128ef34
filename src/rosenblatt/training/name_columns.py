"""Finding text beside a table that only names its rows, as names, addresses and phone numbers do.

A model learns such text by heart. It is then worse on new rows, and far too sure of the old ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rosenblatt.columns.inputs import Input
from rosenblatt.columns.layout import Layout, column_named
from rosenblatt.columns.names import TEXT_NAMES, fold
from rosenblatt.columns.profile import Profile
from rosenblatt.columns.roles import Role
from rosenblatt.model.options import Options
from rosenblatt.training.dataset import Dataset, MemoryDataset, Part

# Fewer rows cannot show a gain, and more are not needed.
FEWEST_ROWS, SAMPLED_ROWS = 100, 10_000
# Longer text, or text that repeats more, is no name.
MOST_WORDS, LEAST_DISTINCT = 8, 0.5
# In log-likelihood, over all the held-out rows.
LEAST_GAIN = 2.0

Rows = Dataset[Part[Input]]


def without_names(
    layout: Layout,
    dataset: Rows,
    profile: Profile,
    options: Options,
    surprise: Callable[[Rows, Layout], float],
) -> Layout:
    """`surprise` fits a line, and gives the held-out rows' negative log-likelihood."""
    if len(layout.used) == len(layout.text_names) or profile.n_rows < FEWEST_ROWS:
        return layout
    chosen = {column_named(column, [*layout.roles]) for column, _ in options.chosen_roles}
    suspects = [
        name for name in layout.text_names if name not in chosen and _may_name(name, profile)
    ]
    if not suspects:
        return layout
    every = -(-profile.n_rows // SAMPLED_ROWS)
    sample = MemoryDataset([*dataset.each(_thinned, every)], options.n_jobs)

    def with_text(*kept: str) -> Layout:
        return _with_role(
            layout, [name for name in layout.text_names if name not in kept], "ignored"
        )

    to_beat = surprise(sample, with_text()) - LEAST_GAIN
    useless = [name for name in suspects if surprise(sample, with_text(name)) >= to_beat]
    return _with_role(layout, useless, "name")


def _may_name(name: str, profile: Profile) -> bool:
    column = profile.columns[name]
    is_short = column.words < MOST_WORDS * column.hashed and fold(name) not in TEXT_NAMES
    return is_short and column.distinct > LEAST_DISTINCT * column.hashed


def _with_role(layout: Layout, names: list[str], role: Role) -> Layout:
    return replace(layout, roles=layout.roles | dict.fromkeys(names, role))


def _thinned(part: Part[Input], every: int) -> Part[Input]:
    if every == 1:
        return part
    # At random, since the classes may take turns.
    drawn = np.random.default_rng(part.index).permutation(len(part.codes))[::every]
    return part.take(np.sort(drawn))
