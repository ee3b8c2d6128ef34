"""Small jobs that between them use every loop of the commands. Two processes share them out."""

import subprocess
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rosenblatt.threads import thread_count

KINDS = ("texts", "mixed", "sparse", "sparse32", "numbers", "large")


def is_due() -> bool:
    """Little but the first of the jobs compiles this loop."""
    from rosenblatt.compiled import ForgivingCache
    from rosenblatt.engine.loops import supported

    return ForgivingCache(supported.epochs.py_func).is_empty()


@contextmanager
def shared_warm_up(alone: bool) -> Iterator[Callable[[], None]]:
    """Another process begins at once. Gives the function that does whatever is left."""
    with TemporaryDirectory(prefix="rosenblatt-") as folder:
        other = None
        if not alone and thread_count() > 1:
            quiet: Any = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
            # With -P, no file in the user's folder is taken for a module.
            other = subprocess.Popen([sys.executable, "-P", "-m", __name__, folder], **quiet)

        def finish() -> None:
            _do(reversed(range(len(JOBS))), folder)
            if other:
                other.wait()

        try:
            yield finish
        finally:
            if other:
                other.kill()
                other.wait()


def _do(numbers: Iterable[int], folder: str) -> None:
    for number in numbers:
        try:
            Path(folder, str(number)).mkdir()
        except OSError:  # The other process has taken it, and all those beyond.
            return
        with warnings.catch_warnings(action="ignore"):
            JOBS[number]()


def _rows(kind: str) -> Any:
    import polars as pl
    from scipy.sparse import csr_array

    from rosenblatt.engine.order import RUNS_FROM_ROWS

    random = np.random.default_rng(0)
    if kind == "large":  # Enough to be shuffled in runs, and scouted.
        return random.random((2 * RUNS_FROM_ROWS, 64), np.float32)
    numbers, texts = random.random((60, 2)), pl.DataFrame({"text": ["a b", "c", "d e"] * 20})
    return {
        "numbers": numbers,
        "texts": texts,
        "mixed": pl.DataFrame(numbers).with_columns(texts, kind=pl.Series(["a", "b"] * 30)),
        "sparse": csr_array(np.eye(60)),
        "sparse32": csr_array(np.eye(60, dtype=np.float32)),
    }[kind]


def _use(X: Any, y: np.ndarray, online: bool) -> None:
    from rosenblatt.model.explanation import contributions
    from rosenblatt.model.options import Options
    from rosenblatt.training.dataset import MemoryDataset, part_of
    from rosenblatt.training.fit import fit, fit_regression
    from rosenblatt.training.update import update
    from rosenblatt.training.update_regression import update_regression

    numeric = y.dtype.kind == "f"
    dataset = MemoryDataset([part_of(X, y, numeric=numeric)])
    # Trees are grown by one loop whatever the rows, so only the jobs for units need them.
    options = Options(max_iter=1, linear=online and X.shape[0] < 100)
    model: Any = (fit_regression if numeric else fit)(dataset, options)
    if online and numeric:
        update_regression(model, dataset, options)
    elif online:
        update(model, dataset, options, correcting=True, recount=True)
    model.answers(X)
    contributions(model, X[:2])


def _lines(kind: str) -> None:
    X, random = _rows(kind), np.random.default_rng(0)
    for y in (random.integers(n_classes, size=X.shape[0]) for n_classes in (2, 3)):
        _use(X, y, online=True)
    _use(X, random.random(X.shape[0]), online=True)


def _units() -> None:
    """No line parts these classes."""
    import polars as pl

    square = np.random.default_rng(0).random((1_000, 2))
    kinds = pl.DataFrame(square).with_columns(kind=pl.Series(["a", "b"] * 500))
    for X in square.astype(np.float32), square, kinds:
        _use(X, (square[:, 0] > 0.5) ^ (square[:, 1] > 0.5), online=False)


def _many_classes() -> None:
    """With this many words and classes, only the weights that occur are learned."""
    import polars as pl

    from rosenblatt.training.supported import FEW_WEIGHTS

    shape = 400, FEW_WEIGHTS // 200 // 400, 7
    letters = np.random.default_rng(0).integers(ord("a"), ord("z"), shape, np.uint8)
    letters[:, :, -1] = ord(" ")
    words = pl.DataFrame({"text": [text.tobytes().decode() for text in letters]})
    _use(words, (np.arange(400) % 200).astype(str), online=False)


def _mail() -> None:
    from rosenblatt.io.mail.message import message_text

    message_text(b"Content-Type: text/html\n\na")


# The other process starts from the first, and this one from the last, which most commands need.
JOBS: list[Callable[[], None]] = [
    _many_classes,
    _mail,
    *(partial(_lines, kind) for kind in KINDS),
    _units,
]

if __name__ == "__main__":
    _do(range(len(JOBS)), sys.argv[1])
