"""Generated files of 20 numbers and a label, with 2% of the labels flipped."""

import os

import numpy as np
import polars as pl

NAMES = [f"x{n}" for n in range(20)]
BYTES_A_ROW = 192


def frames(n_rows, seed=1):
    plane, random = np.random.default_rng(0).normal(size=20), np.random.default_rng(seed)
    for start in range(0, n_rows, 500_000):
        X = random.normal(size=(min(500_000, n_rows - start), 20))
        positive = (X @ plane > 0) ^ (random.random(len(X)) < 0.02)
        yield pl.DataFrame(X, NAMES).with_columns(label=2 * positive.astype(int) - 1)


def write_csv(path, n_rows):
    with open(path, "wb") as file:
        for n, frame in enumerate(frames(n_rows)):
            frame.write_csv(file, include_header=n == 0, float_precision=6)
        os.fsync(file.fileno())  # Or writing it back would compete with the first timings.
    return path


def vowpal_lines(frame):
    cells = [pl.format(f"{n}:{{}}", pl.col(name).round(6)) for n, name in enumerate(NAMES)]
    return frame.select(pl.concat_str(pl.col("label"), pl.lit("|"), *cells, separator=" "))


def write_vowpal(path, n_rows):
    with open(path, "wb") as file:
        for frame in frames(n_rows):
            vowpal_lines(frame).write_csv(file, include_header=False, quote_style="never")
        os.fsync(file.fileno())
    return path
