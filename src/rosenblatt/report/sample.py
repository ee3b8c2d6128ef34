"""The rows that a report draws."""

import numpy as np

from rosenblatt.table import RowStore, Table

# Of rows that are not in memory, this many are drawn.
SAMPLED_ROWS = 2_000


def some_rows(rows: RowStore, count: int) -> Table:
    spread = np.unique(np.linspace(0, count - 1, SAMPLED_ROWS).astype(int))
    return rows if isinstance(rows, Table) else rows.take(spread)
