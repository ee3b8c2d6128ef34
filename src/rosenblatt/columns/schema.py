"""What a model remembers of the table that it was trained on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from rosenblatt.columns.conventions import Convention

Kind = Literal["number", "boolean", "date", "string"]


@dataclass(frozen=True)
class Schema:
    """The columns that a model expects, so that a later file is read the same way.

    `columns` holds the features only, in their order, and is empty for a sparse matrix, which
    has only a `width`. The `unused` columns may be absent. `label_position` counts from 0 among
    all of the file's columns. The `copied` columns are also wanted just as they are written.
    """

    columns: dict[str, Kind]
    width: int
    unused: tuple[str, ...] = ()
    label: str | None = None
    label_position: int | None = None
    classes: tuple[str | int | float | bool, ...] = ()
    conventions: dict[str, Convention] = field(default_factory=dict)
    numeric_label: bool = False
    copied: tuple[str, ...] = ()

    @cached_property
    def used(self) -> list[str]:
        unused = set(self.unused)
        return [name for name in self.columns if name not in unused]

    @property
    def text_column(self) -> str | None:
        """The only column in use, if that holds strings."""
        used = self.used
        return used[0] if len(used) == 1 and self.columns[used[0]] == "string" else None
