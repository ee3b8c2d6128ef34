"""Each format beside its usual reader, and block reading beside Polars on the whole file."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from scipy.io import arff, loadmat, savemat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from benchmarks.measure import Timing, seconds
from rosenblatt import read
from rosenblatt.io.reader import read_blocks


def numbers(rows, columns=20):
    values = np.random.default_rng(0).normal(size=(rows, columns)).round(5)
    return pl.DataFrame(values).with_columns(label=(values[:, 0] > 0).astype(int))


def mixed(rows):
    """Numbers with gaps, categories, and text that needs quotes."""
    rng = np.random.default_rng(0)
    return numbers(rows, 6).with_columns(
        pl.when(pl.nth(1) < 1).then(pl.nth(1)),
        town=rng.choice(["Paris", "New York", "Oslo"], rows),
        note=pl.format('Order {}, marked "urgent" by the desk', pl.int_range(rows)),
    )


def write_svmlight(path):
    matrix = sparse.random_array((50_000, 100_000), density=5e-4, rng=0, format="csr")
    dump_svmlight_file(matrix, np.arange(50_000) % 2, str(path))


def write_arff(path):
    frame = numbers(50_000)
    header = "".join(f"@attribute {name} numeric\n" for name in frame.columns)
    path.write_text(f"@relation r\n{header}@data\n{frame.write_csv(include_header=False)}")


def jobs():
    """A title, a suffix, how to write the file, and the peer with its call."""
    pandas_csv = ("pandas", pd.read_csv)
    yield "CSV, 1,000,000 x 20", "csv", numbers(1_000_000).write_csv, *pandas_csv
    yield "CSV with text and gaps, 500,000 rows", "csv", mixed(500_000).write_csv, *pandas_csv
    yield "CSV, 100 x 20,000", "csv", numbers(100, 20_000).write_csv, *pandas_csv
    medium = numbers(200_000)
    yield (
        "gzipped CSV, 200,000 x 20",
        "csv.gz",
        lambda path: path.write_bytes(gzip.compress(medium.write_csv().encode(), 1)),
        *pandas_csv,
    )
    yield (
        "runs of spaces, 200,000 x 20",
        "dat",
        lambda path: path.write_text(medium.write_csv().replace(",", "  ")),
        "pandas",
        lambda path: pd.read_csv(path, sep=r"\s+"),
    )
    large = numbers(1_000_000)
    yield "Parquet, 1,000,000 x 20", "parquet", large.write_parquet, "pandas", pd.read_parquet
    yield (
        "JSON Lines, 100,000 x 20",
        "jsonl",
        numbers(100_000).write_ndjson,
        "pandas",
        lambda path: pd.read_json(path, lines=True),
    )
    yield "Excel, 10,000 x 20", "xlsx", numbers(10_000).write_excel, "Polars", pl.read_excel
    yield "svmlight, 2,500,000 values", "svm", write_svmlight, "scikit-learn", load_svmlight_file
    yield "ARFF, 50,000 x 20", "arff", write_arff, "SciPy", arff.loadarff
    yield (
        "MATLAB to a frame, 200,000 x 20",
        "mat",
        lambda path: savemat(path, {"data": medium.to_numpy()}, do_compression=True),
        "SciPy + pandas",
        lambda path: pd.DataFrame(loadmat(path)["data"]),
    )
    yield (
        "NumPy to a frame, 1,000,000 x 20",
        "npy",
        lambda path: np.save(path, large.to_numpy()),
        "NumPy + pandas",
        lambda path: pd.DataFrame(np.load(path)),
    )


def timed(call, path):
    return seconds(lambda: call(path), repeats=3, patience=1.5)


def count_in_blocks(path):
    return sum(len(table) for table, _ in read_blocks(path, block_bytes=2**24))


def run():
    with tempfile.TemporaryDirectory() as folder:
        for number, (job, suffix, write, peer, their_read) in enumerate(jobs()):
            path = Path(folder, f"data.{suffix}")
            write(path)
            yield Timing(f"read {job}", timed(read, path), peer, timed(their_read, path))
            if number == 0:
                bare = timed(pl.read_csv, path)
                yield Timing(f"read {job}", timed(read, path), "Polars, unchecked", bare)
                yield Timing(
                    "the same in blocks", timed(count_in_blocks, path), "Polars, whole", bare
                )
