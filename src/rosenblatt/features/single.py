"""One plain row to its features, without building a frame."""

from __future__ import annotations

from typing import Any

import numpy as np

from rosenblatt.features.categories import MISSING
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.layout import TEXT_LENGTH
from rosenblatt.features.numbers import CENTRE, GAIN
from rosenblatt.features.text import TEXT_WIDTH, hash_text

_PLAIN_NUMBERS = {float, int, bool, type(None), np.float64, np.float32, np.int64}


class Single:
    """Serves only rows that need no judgement. For any other, `row` gives None, and the batch
    path matches the names, types the cells, warns, or lets the encoder grow."""

    def __init__(self, encoder: Encoder) -> None:
        layout = encoder.layout
        self.encoder, self.layout = encoder, layout
        self.only_text = len(layout.used) == 1 and layout.used == layout.text_names
        self.only_numbers = layout.number_names == list(layout.roles)
        self.plain = bool(layout.roles) and not layout.named("date")
        self.unsettled = bool(encoder.unsettled and layout.number_names)
        self.places = {
            feature: place
            for place, feature in enumerate(encoder.categories.features, encoder.wide.stop)
        }
        self.dormant = np.flatnonzero(encoder.numbers.scales[GAIN] == 0)
        self.constants = encoder.numbers.scales[CENTRE, self.dormant]
        self.number_places = np.arange(encoder.numbers.width, dtype=np.int32)

    def row(self, x: Any, learning: bool = False) -> tuple[np.ndarray, ...] | None:
        if self.only_text and isinstance(x, str):
            return hash_text(x, TEXT_LENGTH)[::-1]
        if not self.plain or (learning and self.unsettled):
            return None
        if type(x) is np.ndarray:
            fits = self.only_numbers and x.shape == (len(self.layout.roles),)
            return self._numbers(x, learning) if fits and x.dtype.kind in "biuf" else None
        try:
            return self._from_dict(x, learning) if type(x) is dict else None
        except (KeyError, TypeError):
            return None

    def _numbers(self, values: Any, learning: bool) -> tuple[np.ndarray] | None:
        numbers, matrix = self.encoder.numbers, np.array([values], np.float64)
        if learning and len(self.dormant) and (matrix[0, self.dormant] != self.constants).any():
            return None
        features = numbers.encode_one(matrix)
        return None if features is None else (features,)

    def _from_dict(self, x: dict[str, Any], learning: bool) -> tuple[np.ndarray, ...] | None:
        layout = self.layout
        cells = [x[name] for name in layout.number_names]
        numbers = _PLAIN_NUMBERS.issuperset(map(type, cells)) and self._numbers(cells, learning)
        if not numbers or len(layout.used) == len(cells):
            return numbers or None
        values, places = [numbers[0]], [self.number_places]
        for n, name in enumerate(layout.text_names):
            if not isinstance(x[name], str):
                return None
            indices, weights = hash_text(x[name], TEXT_LENGTH)
            values.append(weights)
            places.append(indices + (self.encoder.wide.start + n * TEXT_WIDTH))
        found = [
            self.places[column, MISSING if x[name] is None else x[name]]
            for column, (name, _) in enumerate(layout.category_names)
        ]
        values.append(np.ones(len(found), np.float32))
        places.append(np.array(found, np.int32))
        return np.concatenate(values), np.concatenate(places)
