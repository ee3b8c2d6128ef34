"""What every benchmark shares: the clock, a row of results, and the public data."""

import gzip
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FASHION_MNIST = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
DATA = Path(os.environ["ROSENBLATT_DATA"]) if "ROSENBLATT_DATA" in os.environ else None


@dataclass
class Timing:
    """One job, in seconds. A suite's `run()` yields these, and plain strings for other figures."""

    job: str
    ours: float
    peer: str
    theirs: float
    remark: str = ""

    @property
    def ratio(self):
        return self.theirs / self.ours


def seconds(job, repeats=5, patience=4.0):
    """The best of `repeats` runs, or of as many as fit in `patience` seconds after a second."""
    times = []
    while len(times) < repeats and (len(times) < 2 or sum(times) < patience):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def process_seconds(*command, repeats=3, **options):
    """The best time of a whole process."""
    words = [str(word) for word in command]
    return seconds(
        lambda: subprocess.run(words, check=True, capture_output=True, **options), repeats
    )


def fashion_mnist(part="train"):
    """Images scaled to 0..1 and their labels, from Debian's dataset-fashion-mnist."""
    with gzip.open(FASHION_MNIST / f"{part}-images-idx3-ubyte.gz") as file:
        images = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
    with gzip.open(FASHION_MNIST / f"{part}-labels-idx1-ubyte.gz") as file:
        return images / 255, np.frombuffer(file.read(), np.uint8, offset=8)
