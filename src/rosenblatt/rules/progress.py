"""The progress bar that `verbose` shows on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def epoch_bar(shown: bool, name: str, epochs: int) -> Iterator[Callable[[int, float], None]]:
    """Gives a function to call with the epochs done and the latest loss."""
    if not shown:
        yield lambda done, loss: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    text = "epoch {task.completed}/{task.total}  loss {task.fields[loss]:.4g}"
    with Progress(
        name, BarColumn(), text, TimeElapsedColumn(), console=Console(stderr=True)
    ) as bar:
        task = bar.add_task(name, total=epochs, loss=0.0)
        yield lambda done, loss: bar.update(task, completed=done, loss=loss)
