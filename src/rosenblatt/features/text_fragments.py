"""The pieces of a text that its hashed features came from, for explanations."""

from itertools import pairwise

import numpy as np

from rosenblatt.columns.layout import NEWEST_FEATURE_SET
from rosenblatt.features.text import TEXT_WIDTHS
from rosenblatt.features.tokeniser import PAIR, SIZE, WORD, hash_one, occurrences


def fragments(
    text: str, feature_set: int = NEWEST_FEATURE_SET
) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Each distinct word, symbol, pair or piece of unspaced text, with its share of the text's row.

    A share is indices and values, and the shares add up to `hash_text(text)`. A feature that
    occurs several times is divided equally among its occurrences.
    """
    utf8, width = text.encode("utf-8", "replace"), TEXT_WIDTHS[feature_set]
    buckets, kinds, spans = occurrences(utf8, feature_set)
    # A run of characters that touches a word or a symbol belongs to it.
    words = np.vstack([spans[kinds == WORD], [len(utf8)] * 2])
    nearest = words[np.searchsorted(words[:-1, 1], spans[:, 0], side="right")]
    spans = np.where((nearest[:, :1] < spans[:, 1:]) & (kinds != PAIR)[:, None], nearest, spans)
    places, place_of = np.unique(spans[:, 0] << 32 | spans[:, 1], return_inverse=True)
    names: dict[str, int] = {}
    pieces = (utf8[place >> 32 : place & 0xFFFFFFFF].decode() for place in places.tolist())
    nameless = "(length)" if SIZE in kinds else "(blank)"
    ids = [
        names.setdefault(" ".join(piece.lower().split()) or nameless, len(names))
        for piece in pieces
    ]
    owners = np.array(ids, np.int64)[place_of]

    indices, values = hash_one(utf8, 1.0, feature_set)
    distinct, counts = np.unique(buckets, return_counts=True)
    each = values[np.argsort(indices)] / counts
    cells, repeats = np.unique(owners * width + buckets, return_counts=True)
    owners, buckets = np.divmod(cells, width)
    shares = each[np.searchsorted(distinct, buckets)] * repeats
    cuts = pairwise(np.searchsorted(owners, np.arange(len(names) + 1)).tolist())
    return [(name, buckets[i:j], shares[i:j]) for name, (i, j) in zip(names, cuts, strict=True)]
