import hashlib
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from random import Random

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from mails import FUZZ_TIMES

from rosenblatt.features.hashing import hash_text, hash_texts
from rosenblatt.features.text import TEXT_WIDTHS
from rosenblatt.features.text_folding import HIGH_START, LOW_END, folding_table
from rosenblatt.features.text_fragments import fragments
from rosenblatt.features.tokeniser import _room, _tokenise

SAMPLES = [
    "WINNER!! Claim your £900 prize: call 09061701461 now",
    "送餐太慢了，ＯＫ？ ｶﾞｲﾄﾞ อร่อยมาก 맛있어요",
    "Straße ΟΔΟΣ ﬁn ½ 😀👍🏽 𠀀",
    "a long tail, " * 30 + "with 42 words 很好吃",
]
texts = st.lists(
    st.sampled_from(SAMPLES) | st.text() | st.text("ab1 \n.é½中\u200b\ud800"), max_size=4
).map("".join)
feature_sets = st.sampled_from([*TEXT_WIDTHS])
TEXT_WIDTH = TEXT_WIDTHS[2]
TABLE = folding_table().tolist()


def row(text, feature_set=2):
    indices, values = hash_text(text, feature_set=feature_set)
    return dict(zip(indices.tolist(), values.tolist(), strict=True))


def slow_fold(character):
    point = ord(character)
    if LOW_END <= point < HIGH_START or point > 0xFFFF:
        return character
    packed = TABLE[point if point < LOW_END else point - HIGH_START + LOW_END]
    return packed.to_bytes(8, "little").decode("utf-16-le").rstrip("\0")


def slow_kind(character):
    c = ord(character)
    if c < 0x80:
        return "space" if c == 32 else "letter" if character.isalnum() else "symbol"
    if 0x2E80 <= c < 0xFB00 or c >= 0x20000 or 0xE00 <= c < 0x10A0 or 0x1780 <= c < 0x1800:
        return "unspaced"
    if c < 0xC0 or character in "×÷\ufffd" or 0x2000 <= c < 0x2C00 or c >= 0x1F000:
        return "symbol"
    return "letter"


def slow_row(text, feature_set):
    def word_key(word):
        key = 0xCBF29CE484222325
        for point in map(ord, word) if isinstance(word, str) else word:
            key = (key ^ point) * 0x100000001B3 % 2**64
        return key

    def bucket_of(key, width):
        key = key * 0x9E3779B97F4A7C15 % 2**64
        return (key ^ key >> 32) * 0xD6E8FEB86659FD93 % 2**64 * width >> 64

    def run_key(run):
        return sum(ord(character) << 21 * i for i, character in enumerate(reversed(run)))

    def with_pair(token):
        first, key = word_key(tokens[-1]), word_key(token)
        return [(key, 2), ((first ^ first >> 29) * 0xBF58476D1CE4E5B9 + key, newer)]

    folded = "".join(map(slow_fold, text.encode("utf-8", "replace").decode()))
    written = "  " + "".join(word + " " for word in folded.split(" ") if word)
    shaped = written.translate(str.maketrans("123456789", "0" * 9))
    features, tokens, newer = [], [""], feature_set > 1
    for kind, group in groupby(range(2, len(shaped)), lambda i: slow_kind(shaped[i])):
        places = list(group)
        for i in places:
            opening, triple = i - 2 < 256, run_key(shaped[i - 2 : i + 1])
            if kind == "symbol":
                features += with_pair(shaped[i])
            if kind == "unspaced":
                features += [(run_key(shaped[i - 1 : i + 1]), 1), (triple, newer and i > places[0])]
            features += [(ord(shaped[i]), kind == "unspaced" or (opening and kind != "space"))]
            features += [(triple, opening * (2 / 3 if newer else 1))]
            tokens += [shaped[i]] * (kind in ("symbol", "unspaced"))
        if kind == "letter":
            span = slice(places[0], places[-1] + 1)
            word, pair = with_pair(shaped[span])
            features += [word, (word_key(written[span]), span.stop - 2 < 256), pair]
            features += [(word_key(shaped[span][:5] + "\1"), newer and len(places) >= 5)]
            tokens.append(shaped[span])
    if len(shaped[2:]) >= 512:
        closing = [bucket_of(key, 2**20) for key, weight in features[::-1] if weight == 2][:48]
        features += [(word_key([bucket, 3]), newer) for bucket in closing]
    if features:
        features += [(word_key(chr(len(shaped[2:]).bit_length() - 1) + "\2"), 2 * newer)]
    weights = {}
    for key, weight in features or [(word_key(""), 2)]:
        if weight:
            weights.setdefault(bucket_of(key, TEXT_WIDTHS[feature_set]), weight)
    length = math.hypot(*weights.values())
    return {bucket: weight / length for bucket, weight in weights.items()}


@given(texts, feature_sets)
@example("".join(SAMPLES) * 2, 1)
@example("".join(SAMPLES) * 2, 2)
def test_rows_equal_the_slow_reference(text, feature_set):
    assert row(text, feature_set) == pytest.approx(slow_row(text, feature_set))


@pytest.mark.parametrize(
    ("feature_set", "width", "digest"),
    [(1, 2**18, "7b50591b576f421d"), (2, 2**20, "c3656162d94063e4")],
)
def test_hashes_never_change(feature_set, width, digest):
    """Saved models depend on these, on every platform and Python."""
    X = hash_texts(SAMPLES + ["".join(SAMPLES) * 2] * (feature_set > 1), feature_set=feature_set)
    content = X.indices.astype("<i4").tobytes() + X.data.astype("<f4").tobytes()
    assert (X.shape[1], hashlib.sha256(content).hexdigest()[:16]) == (width, digest)
    table = folding_table().astype("<u8").tobytes()
    assert hashlib.sha256(table).hexdigest()[:16] == "5764e0abe5aa20ec"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("FREE Money", "free money"),
        ("ＦＲＥＥ　１００！", "free 100!"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("ПРИВЕТ ΟΔΟΣ STRASSE", "привет οδος straße"),
        ("CAFÉ", "cafe\u0301"),
        ("  a\r\n\tb\xa0c\0", "a b c"),
        ("vi\u200bag\xadra ❤\ufe0f", "viagra ❤"),
        ("a\ud800", "a?"),
    ],
)
def test_spellings_of_one_text_give_one_row(one, other):
    assert row(one) == row(other) != {}


def test_numbers_share_their_shape_but_stay_distinct():
    one, five = row("1 star"), row("5 star")
    assert len(one.keys() - five.keys()) == 1


@given(st.lists(st.none() | texts, max_size=5))
def test_batch_rows_equal_single_rows(batch):
    clean = [text and text.encode("utf-8", "replace").decode() for text in batch]
    for X in hash_texts(batch), hash_texts(pl.Series(clean, dtype=pl.String)):
        assert (X.shape, X.dtype, X.indices.dtype) == ((len(batch), TEXT_WIDTH), "f4", "i4")
        for i, text in enumerate(batch):
            indices, values = hash_text(text or "")
            assert np.array_equal(X.indices[X.indptr[i] : X.indptr[i + 1]], indices)
            assert np.array_equal(X.data[X.indptr[i] : X.indptr[i + 1]], values)


def test_threads_change_nothing():
    batch = [f"{SAMPLES[i % 4]} {i}" for i in range(4000)]
    X = hash_texts(batch, n_jobs=3)
    with ThreadPoolExecutor(4) as pool:
        indices, values = zip(*pool.map(hash_text, batch), strict=True)
    assert np.array_equal(X.indices, np.concatenate(indices))
    assert np.array_equal(X.data, np.concatenate(values))


@pytest.mark.parametrize("text", ["", " \n", "\u200b"])
def test_blank_text_has_one_feature_of_its_own(text):
    assert row(text) == row("")
    assert (len(row(text)), len(fragments(text))) == (1, 1)


def test_ten_megabytes_fill_the_buckets_once():
    points = np.random.default_rng(0).integers(0x4E00, 0x9FA0, 3_500_000).astype("<u2")
    indices, values = hash_text(points.tobytes().decode("utf-16-le"))
    assert len(indices) == len(set(indices.tolist())) > 0.99 * TEXT_WIDTH
    assert np.linalg.norm(values.astype(float)) == pytest.approx(1)


@given(texts, feature_sets)
@example("".join(SAMPLES) * 2, 2)
def test_fragments_add_up_to_the_row(text, feature_set):
    total = np.zeros(TEXT_WIDTH)
    for name, indices, values in fragments(text, feature_set):
        assert name
        total[indices] += values
    assert {i: total[i] for i in np.flatnonzero(total).tolist()} == pytest.approx(
        row(text, feature_set)
    )


def test_fragments_are_readable():
    assert [name for name, *_ in fragments("FREE entry, free £100")] == [
        *("free", "free entry", "entry", "entry,", ",", ", free", "free £", "£", "£100", "100"),
        "(length)",
    ]
    assert "难吃" in [name for name, *_ in fragments("真的很难吃")]


def test_fuzzing_stays_within_bounds():
    """With room to spare, the tokeniser never needs more than it would have been given."""
    random, every = Random(0), [*map(chr, range(0x110000))]
    # Runs of one character make the most features from the fewest bytes.
    folded = every[:LOW_END] + every[HIGH_START:0x10000]
    cases = [c * n for c in folded for n in (1, 300)] + ["".join(every), " ".join(every)]
    for _ in range(3_000 * FUZZ_TIMES):
        pool = random.choices(random.choice([every, folded, every[:256]]), k=4) + list("1 .")
        cases.append("".join(random.choices(pool, k=random.choice([1, 2, 3, 9, 130, 260, 900]))))
    spare = np.empty(2**25, np.int32)
    for utf8 in (case.encode("utf-8", "replace") for case in cases):
        assert _tokenise(utf8, 0, len(utf8), spare, None) <= _room.py_func(len(utf8))
    for case in cases[-3_000::10]:
        fragments(case)
    (X := hash_texts(cases)).check_format(full_check=True)
    assert np.allclose(np.add.reduceat(X.data.astype(float) ** 2, X.indptr[:-1]), 1, atol=1e-5)


def test_rows_take_the_length_asked_for():
    values = hash_text(SAMPLES[0], 3.0)[1]
    assert values == pytest.approx(3 * hash_text(SAMPLES[0])[1])
    assert np.array_equal(values, hash_texts(SAMPLES[:1], length=3.0).data)
