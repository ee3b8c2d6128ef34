"""Time Rosenblatt beside its peers: `python -m benchmarks [SUITE ...]`."""

import sys
import warnings
from importlib import import_module
from pathlib import Path

from benchmarks.measure import Timing


def readable(seconds):
    scale, unit = next(pair for pair in [(1, "s"), (1e-3, "ms"), (0, "µs")] if seconds >= pair[0])
    return f"{seconds / (scale or 1e-6):.3g} {unit}"


def run_suite(name):
    results = []
    for result in import_module(f"benchmarks.suites.{name}").run():
        print(result, file=sys.stderr)
        results.append(result)
    timings = sorted((row for row in results if isinstance(row, Timing)), key=lambda row: row.ratio)
    print(f"\n### {name}\n")
    if timings:
        print("| Job | Rosenblatt | Peer | Its time | Ratio | Remark |\n|---|--:|---|--:|--:|---|")
    for row in timings:
        cells = [row.job, readable(row.ours), row.peer, readable(row.theirs), f"{row.ratio:.1f}x"]
        print("|", " | ".join([*cells, row.remark]), "|")
    print("", *(row for row in results if isinstance(row, str)), sep="\n", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    suites = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))
    if unknown := set(sys.argv[1:]) - set(suites):
        sys.exit(f"No suite {', '.join(unknown)}. There are: {', '.join(suites)}")
    for suite in sys.argv[1:] or suites:
        run_suite(suite)
