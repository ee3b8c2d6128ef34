"""Whether a command predicts classes or a number."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass
from itertools import chain

from rosenblatt.cli.arguments import class_flags
from rosenblatt.cli.inputs import Notes
from rosenblatt.columns.quantities import is_quantity
from rosenblatt.errors import DataError
from rosenblatt.streaming.files import Blocks
from rosenblatt.table import Table


def refuse_class_flags(arguments: Namespace) -> None:
    if flags := class_flags(arguments):
        raise DataError(f"{flags[0]} is for classes, and this is a regression.")


@dataclass
class TaskChoice:
    """`numeric` is settled by the first rows, unless --task says."""

    arguments: Namespace
    notes: Notes
    numeric: bool = False

    def settle(self, first: Table) -> bool:
        task, y = self.arguments.task, first.y
        if y is None:
            return False
        self.numeric = task == "regression" or (task is None and is_quantity(y))
        if self.numeric:
            refuse_class_flags(self.arguments)
        if task is None and y.dtype.is_numeric():  # Words can only be classes.
            for text in first.notes:
                self.notes.say(text)
            kind, what = (
                ("regression", "a number") if self.numeric else ("classification", "a class")
            )
            self.notes.say(f"The task is {kind}: the label is {what} (--task).")
        return self.numeric

    def peek(self, data: Table | Blocks) -> Table | Blocks:
        """Settle on the first rows of `data`, and give it back whole."""
        if isinstance(data, Table):
            self.settle(data)
            return data
        if (first := next(data, None)) is not None:
            self.settle(first[0])
        return chain([first] if first else [], data)
