"""Results on standard output, notes and progress on standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
LOG_SECONDS = 5


def _printable(text: str) -> str:
    """Users' text may not drive the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def show(text: str = "") -> None:
    print(_printable(text))


def note(text: str) -> None:
    sys.stdout.flush()
    print(_printable(text), file=sys.stderr)


def show_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, default=str))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def table_width(lines: Iterable[Sequence[str]]) -> int:
    from rich.cells import cell_len

    return sum(max(map(cell_len, column)) + 2 for column in zip(*lines, strict=True)) - 2


def show_table(lines: Iterable[Sequence[Any]], left: int = 1) -> None:
    """The first `left` columns are aligned left, and the rest right."""
    from rich.cells import cell_len

    cells = [[_printable(" ".join(str(cell).split())) for cell in line] for line in lines]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        padded = (
            c + p if n < left else p + c for n, (c, p) in enumerate(zip(line, pads, strict=True))
        )
        print("  ".join(padded).rstrip())


@contextmanager
def row_progress(
    quiet_seconds: float = 0, unit: str = "rows"
) -> Iterator[Callable[[str, int, float], None]]:
    """A bar on a terminal, and otherwise a line now and then. Call with a stage's name, its rows
    so far, and the share of it done."""
    bar: Any = None
    current, done = "", 0
    started = latest = time.monotonic()
    logged = started + quiet_seconds - LOG_SECONDS
    shown_from = started + quiet_seconds

    def update(stage: str, rows: int, share: float) -> None:
        nonlocal bar, current, done, started, latest, logged
        if stage != current or rows < done:
            current, started = stage, latest
        done, latest = rows, time.monotonic()
        if latest < shown_from:
            return
        spent = max(latest - started, 1e-6)
        left = f", {spent * (1 - share) / share:.0f} s left" if share else ""
        text = f"{stage}: {rows:,} {unit}, {rows / spent:,.0f} {unit}/s{left}"
        if sys.stderr.isatty():
            bar = bar or _bar()
            bar.update(bar.task_ids[0], description=text, completed=share)
        elif latest - logged >= LOG_SECONDS:
            logged = latest
            note(text)

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()


def _bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    console = Console(stderr=True)
    bar = Progress(
        BarColumn(20), "{task.description}", console=console, transient=True, redirect_stdout=False
    )
    bar.add_task("", total=1)
    bar.start()
    return bar
