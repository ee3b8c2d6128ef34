"""More rows for a model, sorted into its columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rosenblatt.columns.inputs import Input
from rosenblatt.columns.layout import Layout
from rosenblatt.features.columns import Columns
from rosenblatt.features.encoder import Encoder, Summary
from rosenblatt.limits import check_weight_count
from rosenblatt.model.encoded import EncodedModel
from rosenblatt.model.options import Options
from rosenblatt.threads import CALL_WORK
from rosenblatt.training.census import Census
from rosenblatt.training.dataset import (
    Dataset,
    MemoryDataset,
    Part,
    itself,
    sort_columns,
    summarise,
)


@dataclass
class Batch:
    layout: Layout
    parts: Dataset[Part[Columns]]
    summary: Summary

    @classmethod
    def of(
        cls,
        model: EncodedModel | None,
        dataset: Dataset[Part[Input]],
        census: Census,
        options: Options,
    ) -> Batch:
        """Rows that do not fit are refused here, before the model has changed."""
        layout = census.layout(options, whole=False) if model is None else model.layout
        if model is not None and isinstance(dataset, MemoryDataset):
            for part in dataset.each(itself):
                model.refuse_misspelt_keys(part.X)
        parts = dataset.map(sort_columns, layout, dataset.n_jobs)
        return cls(layout, parts, parts.total(summarise, layout))

    def first_encoder(self, n_classes: int) -> Encoder:
        encoder = Encoder.fit(self.layout, self.summary, online=True)
        check_weight_count(n_classes, encoder.width)
        return encoder

    def grow(self, model: EncodedModel, n_classes: int) -> None:
        """Give the model the features that are new in these rows."""
        check_weight_count(n_classes, model.encoder.most_features_with(self.summary))
        try:
            model.encoder.grow(self.summary)
        finally:
            model.make_room()


def runs_of(order: np.ndarray, row_work: int) -> Iterator[np.ndarray]:
    """Short enough for Ctrl-C to be heard between them."""
    size = max(1, CALL_WORK // (4 * row_work))
    return (order[start : start + size] for start in range(0, len(order), size))
