"""Where a command may write, judging by the paths alone."""

import os
from collections.abc import Iterable
from pathlib import Path

from rosenblatt.errors import DataError


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path | str | int]) -> None:
    """Refuse, before any work, outputs that cannot be written or that would destroy an input.

    An input is a path, or the descriptor of a file that is open.
    """
    taken = [os.stat(source) for source in inputs]
    targets: set[Path] = set()
    for output in outputs:
        target = output.resolve()
        if output.is_file() and any(os.path.samestat(output.stat(), other) for other in taken):
            raise DataError(f"{output} is also an input. Write to another file.")
        if target in targets:
            raise DataError(f"Two outputs are both {output}. Give each its own file.")
        if output.is_dir():
            raise DataError(f"{output} is a folder. Name a file to write.")
        if not (output.exists() or target.parent.is_dir()):
            raise DataError(f"Cannot write {output}: there is no folder {output.parent}.")
        targets.add(target)
