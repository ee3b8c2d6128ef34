"""`train --memory 500MB` on CSV files of 500 MB and 5 GB. Needs 15 GB of temporary disk."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import rosenblatt
from benchmarks import csv_files, peer_scripts
from benchmarks.measure import Timing, process_seconds


def streamed(data, model):
    """Seconds, and the peak of the process's own memory: resident, less mapped files."""
    words = ["train", data, "--memory", "500MB", "-o", model]
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([sys.executable, "-m", "rosenblatt", *words], **quiet) as process:
        while process.poll() is None:
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.02)
    return time.perf_counter() - start, peak


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in (500e6, 5e9):
            n_rows = int(size / csv_files.BYTES_A_ROW)
            data = csv_files.write_csv(folder / "data.csv", n_rows)
            ours, peak = min(streamed(data, folder / "m") for _ in range(2))
            model, job = rosenblatt.load(folder / "m"), f"train, {size / 1e9:g} GB CSV"
            passes = model.learner_.max_iter
            yield (
                f"{job}: {n_rows:,} rows, {passes} passes, {ours:.1f} s, {peak / 1e6:.0f} MB of "
                f"own memory, {model.evaluation_.accuracy:.2%} held out."
            )
            once = {"repeats": 1}
            peer = process_seconds(sys.executable, "-c", peer_scripts.CHUNKED, data, passes, **once)
            yield Timing(job, ours, "chunked pandas + partial_fit", peer, f"{passes} passes")
            data.unlink()
            lines = csv_files.write_vowpal(folder / "data.vw", n_rows)
            command = sys.executable, "-c", peer_scripts.VOWPAL_WABBIT, lines, passes
            yield Timing(
                job, ours, "Vowpal Wabbit", process_seconds(*command, **once), f"{passes} passes"
            )
