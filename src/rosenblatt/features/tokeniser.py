"""Text to hashed features, with no vocabulary and no state.

Case, character width and white space are folded, and every digit reads as 0. A feature counts once
however often it occurs, with the weight of its kind, and a row is scaled to a set length.

Saved models depend on every detail here. To change one, add a feature set.
"""

import numpy as np
from numpy import uint64

from rosenblatt.compiled import compiled, inlined
from rosenblatt.features.text import TEXT_WIDTHS
from rosenblatt.features.text_folding import HIGH_START, LOW_END, folding_table

# Each kind of feature, and its weight in feature sets 1 and 2. Short messages need the kinds that
# come only from the opening, and in long ones they are mostly noise.
WORD, PAIR, _STEM, SIZE, _PIECE, _LONG_PIECE, _OPENING_RUN, _CLOSING = map(np.int64, range(8))
_WEIGHTS = np.array(
    [
        [2, 2],  # a word or a symbol
        [0, 1],  # two of those in a row, or the first with the text's start
        [0, 1],  # a word's first letters
        [0, 2],  # the text's length, to a power of two
        [1, 1],  # one or two unspaced characters; in the opening, any one, or a number as written
        [0, 1],  # three unspaced characters
        [1, 2 / 3],  # in the opening, any three characters
        [0, 1],  # in a long text, one of the last words or symbols: a verdict, or a footer
    ],
    np.float32,
).T.copy()
_KIND_BITS, _KIND_MASK = 3, 7
_WIDEST = max(TEXT_WIDTHS.values())
_BITS = _WIDEST.bit_length() - 1
_SPARE_BITS = np.array([_BITS + 1 - width.bit_length() for width in TEXT_WIDTHS.values()])
_OPENING, _STEM_LETTERS = 256, 5  # characters
_LONG, _CLOSING_WORDS = 2 * _OPENING, 48

_FOLDED = folding_table()
_SPACE, _LETTER, _SYMBOL, _UNSPACED = range(4)
_BLANK, _ZERO = uint64(ord(" ")), uint64(ord("0"))
_ASCII_KINDS = np.array(
    [_SPACE if c == 32 else _LETTER if chr(c).isalnum() else _SYMBOL for c in range(128)], np.uint8
)
_ASCII_LETTERS = np.zeros(256, uint64)  # as they are read; 0 for every other byte
_ASCII_LETTERS[:128] = np.where(_ASCII_KINDS == _LETTER, _FOLDED[:128], 0)
_ASCII_LETTERS[ord("0") : ord("9") + 1] = _ZERO
_NO_WORD = uint64(0xCBF29CE484222325)
# No word has these, so a key that ends in one is no word's.
_STEM_MARK, _SIZE_MARK, _CLOSING_MARK = map(uint64, (1, 2, 3))

Row = tuple[np.ndarray, np.ndarray]
# The number of features of each row, and then all their indices and values.
Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def occurrences(utf8: bytes, feature_set: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's bucket, kind, and first and last-plus-one byte, repeats included."""
    room = _room.py_func(len(utf8))
    features, spans = np.empty(room, np.int32), np.empty((room, 2), np.int64)
    features = features[: _tokenise(utf8, 0, len(utf8), features, spans)]
    used = np.flatnonzero(_WEIGHTS[feature_set - 1, features & _KIND_MASK])
    buckets = features[used] >> _KIND_BITS + _SPARE_BITS[feature_set - 1]
    return buckets, features[used] & _KIND_MASK, spans[used]


@compiled(_nrt=True)
def hash_one(utf8: bytes, length: float, feature_set: int) -> Row:
    features = np.empty(_room(len(utf8)), np.int32)
    found = _tokenise(utf8, 0, len(utf8), features, None)
    indices = features[: _merge(features[:found], np.empty(_WIDEST // 64, uint64), feature_set)]
    values = np.empty(len(indices), np.float32)
    _weigh(indices, values, length, feature_set)
    return indices, values


@compiled(_nrt=True)
def hash_many(utf8: bytes, sizes: np.ndarray, length: float, feature_set: int) -> Rows:
    room = 0
    for size in sizes:
        room += _room(size)
    features = np.empty(room, np.int32)
    counts, seen = np.empty(len(sizes), np.int32), np.empty(_WIDEST // 64, uint64)
    start = total = 0
    for row, size in enumerate(sizes):
        found = _tokenise(utf8, start, start + size, features[total:], None)
        counts[row] = _merge(features[total : total + found], seen, feature_set)
        start += size
        total += counts[row]
    indices, values, start = features[:total].copy(), np.empty(total, np.float32), 0
    for row in range(len(sizes)):
        stop = start + counts[row]
        _weigh(indices[start:stop], values[start:stop], length, feature_set)
        start = stop
    return counts, indices, values


@inlined()
def _room(size: int) -> int:
    """The most features that a text of `size` bytes can have, repeats included."""
    # A byte folds to at most two characters, and past the opening makes at most four features.
    return 4 * size + 3 * min(2 * size, _OPENING) + _CLOSING_WORDS + 4


@compiled()
def _merge(features: np.ndarray, seen: np.ndarray, feature_set: int) -> int:
    """Move the set's first feature in each of its buckets to the front, and count them.

    `seen` is scratch space with one bit for each bucket.
    """
    weights, shift = _WEIGHTS[feature_set - 1], _KIND_BITS + _SPARE_BITS[feature_set - 1]
    for i in range(len(features)):  # For a short text, far less work than clearing all of it.
        seen[uint64(features[i] >> shift + 6)] = 0
    count = uint64(0)
    for i in range(len(features)):
        if weights[uint64(features[i] & _KIND_MASK)]:
            # A repeat is written and then overwritten, which is faster than a branch.
            feature = features[count] = features[i]
            cell, bit = uint64(feature >> shift + 6), uint64(feature >> shift & 63)
            count += ~seen[cell] >> bit & uint64(1)
            seen[cell] |= uint64(1) << bit
    return np.int64(count)  # type: ignore[return-value]


@compiled()
def _weigh(features: np.ndarray, values: np.ndarray, length: float, feature_set: int) -> None:
    """Turn one row's features into buckets, and write values of the given length."""
    weights, shift = _WEIGHTS[feature_set - 1], _KIND_BITS + _SPARE_BITS[feature_set - 1]
    squares = 0.0
    for i in range(len(features)):
        values[i] = weights[uint64(features[i] & _KIND_MASK)]
        squares += values[i] * values[i]
    scale = np.float32(length / np.sqrt(squares))
    for i in range(len(features)):
        values[i] *= scale
        features[i] >>= shift


@compiled()
def _tokenise(
    utf8: bytes, start: int, stop: int, features: np.ndarray, spans: np.ndarray | None
) -> int:
    """Write the features of utf8[start:stop], repeats included, and count them.

    A feature is its bucket in the widest set, and then its kind. `spans` takes its first and
    last-plus-one byte.
    """
    count = characters = letters = uint64(0)
    word = written = stem = previous = _NO_WORD
    # The last two characters and where they began. A text is read as if between two spaces.
    last = second_last = _BLANK
    last_at = second_last_at = word_at = previous_at = position = start
    last_kind = _SPACE
    while position <= stop:
        at = position
        folded, position = _read(utf8, at) if at < stop else (_BLANK, stop + 1)
        while folded:
            actual, folded = _first_point(folded)
            point = _ZERO if actual - _ZERO < uint64(10) else actual
            kind = _kind(point)
            if kind == _SPACE and last_kind == _SPACE:
                continue
            opening = characters < uint64(_OPENING)
            if kind == _LETTER:
                word_at = word_at if last_kind == _LETTER else at
                word, written = _extend(word, point), _extend(written, actual)
                letters += uint64(1)
                stem = word if letters <= uint64(_STEM_LETTERS) else stem
            else:
                if last_kind == _LETTER:
                    end = at if last_at < at else position  # One character can fold to several.
                    count = _add(word, WORD, word_at, end, features, spans, count)
                    if opening and written != word:
                        count = _add(written, _PIECE, word_at, end, features, spans, count)
                    both = _joined(previous, word)
                    count = _add(both, PAIR, previous_at, end, features, spans, count)
                    # Written for every word and counted for long ones, which saves a branch.
                    _add(_extend(stem, _STEM_MARK), _STEM, word_at, end, features, spans, count)
                    count += uint64(letters >= uint64(_STEM_LETTERS))
                    previous, previous_at = word, word_at
                    word, written, letters = _NO_WORD, _NO_WORD, uint64(0)
                if kind == _SYMBOL:
                    symbol = _extend(_NO_WORD, point)
                    count = _add(symbol, WORD, at, position, features, spans, count)
                    both = _joined(previous, symbol)
                    count = _add(both, PAIR, previous_at, position, features, spans, count)
                    previous, previous_at = symbol, at
            # A code point has 21 bits, so a run of up to three is its own key.
            pair = last << uint64(21) | point
            triple = second_last << uint64(42) | pair
            if kind == _UNSPACED:
                previous, previous_at = _extend(_NO_WORD, point), at
                count = _add(pair, _PIECE, last_at, position, features, spans, count)
                if last_kind == _UNSPACED:
                    first = second_last_at
                    count = _add(triple, _LONG_PIECE, first, position, features, spans, count)
            if kind == _UNSPACED or (opening and kind != _SPACE):
                count = _add(point, _PIECE, at, position, features, spans, count)
            if opening:
                end = min(position, stop)
                count = _add(triple, _OPENING_RUN, second_last_at, end, features, spans, count)
            second_last, second_last_at = last, last_at
            last, last_at, last_kind = point, at, kind
            characters += uint64(1)
        if characters >= uint64(_OPENING):
            # Most of a long text takes this short cut through a word's plain letters.
            first, word_at = position, word_at if last_kind == _LETTER else position
            while position < stop:
                letter = _ASCII_LETTERS[utf8[uint64(position)]]
                if not letter:
                    break
                word, last = _extend(word, letter), letter
                position, letters = position + 1, letters + uint64(1)
                stem = word if letters <= uint64(_STEM_LETTERS) else stem
            if position > first:
                last_at, last_kind = position - 1, _LETTER
                characters += uint64(position - first)
    if characters >= uint64(_LONG):
        count = _add_closing(features, spans, count)
    if count:
        size = _extend(_extend(_NO_WORD, uint64(np.log2(characters + 0.5))), _SIZE_MARK)
        count = _add(size, SIZE, stop, stop, features, spans, count)
    else:  # With a feature of its own, a blank text can be learned without moving the bias.
        count = _add(_NO_WORD, WORD, start, stop, features, spans, count)
    return np.int64(count)  # type: ignore[return-value]


@inlined()
def _add_closing(features: np.ndarray, spans: np.ndarray | None, count: uint64) -> uint64:
    """Add a second feature for each of the last words, keyed by its bucket."""
    most = count + uint64(_CLOSING_WORDS)
    for i in range(np.int64(count) - 1, -1, -1):
        if features[i] & _KIND_MASK == WORD:
            key = _extend(_extend(_NO_WORD, uint64(features[i] >> _KIND_BITS)), _CLOSING_MARK)
            if spans is None:
                count = _add(key, _CLOSING, 0, 0, features, None, count)
            else:
                count = _add(key, _CLOSING, spans[i, 0], spans[i, 1], features, spans, count)
            if count == most:
                break
    return count


@inlined()
def _add(
    key: uint64,
    kind: int,
    start: int,
    stop: int,
    features: np.ndarray,
    spans: np.ndarray | None,
    count: uint64,
) -> uint64:
    key *= uint64(0x9E3779B97F4A7C15)
    bucket = (key ^ key >> uint64(32)) * uint64(0xD6E8FEB86659FD93) >> uint64(64 - _BITS)
    features[count] = bucket << uint64(_KIND_BITS) | uint64(kind)
    if spans is not None:
        spans[count, 0], spans[count, 1] = start, stop
    return count + uint64(1)


@inlined()
def _extend(word: uint64, point: uint64) -> uint64:
    """One step of the FNV-1a hash, over code points."""
    return (word ^ point) * uint64(0x100000001B3)


@inlined()
def _joined(first: uint64, second: uint64) -> uint64:
    """A key for two words, which depends on their order."""
    return (first ^ first >> uint64(29)) * uint64(0xBF58476D1CE4E5B9) + second


@inlined()
def _read(utf8: bytes, at: int) -> tuple[uint64, int]:
    """The folded form of the character that begins at `at`, and where the next one begins."""
    lead = utf8[uint64(at)]
    if lead < 0x80:
        return _FOLDED[lead], at + 1
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    point = lead & 0x7F >> size
    for i in range(1, size):
        point = point << 6 | utf8[uint64(at + i)] & 0x3F
    if point < LOW_END:
        return _FOLDED[point], at + size
    if HIGH_START <= point <= 0xFFFF:
        return _FOLDED[point - HIGH_START + LOW_END], at + size
    return uint64(point), at + size


@inlined()
def _first_point(folded: uint64) -> tuple[uint64, uint64]:
    """A folded form's first code point, and the rest."""
    if folded <= uint64(0x10FFFF):  # Two packed code points make a larger number than any one.
        return folded, uint64(0)
    return folded & uint64(0xFFFF), folded >> uint64(16)


@inlined()
def _kind(point: uint64) -> int:
    c = np.int64(point)
    if c < 0x80:
        return _ASCII_KINDS[point]
    # Chinese, Japanese and Korean; Thai, Lao, Tibetan and Burmese; Khmer.
    if 0x2E80 <= c < 0xFB00 or c >= 0x20000 or 0xE00 <= c < 0x10A0 or 0x1780 <= c < 0x1800:
        return _UNSPACED
    if c < 0xC0 or c in (0xD7, 0xF7, 0xFFFD) or 0x2000 <= c < 0x2C00 or c >= 0x1F000:
        return _SYMBOL
    return _LETTER
