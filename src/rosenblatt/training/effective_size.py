"""The effective size of a sample whose rows are copies, or come in groups."""

import numpy as np


def independent_rows(keys: np.ndarray) -> float:
    """How many distinct rows would tell as much as these do (Kish, 1965)."""
    sizes = np.diff(np.flatnonzero(np.diff(np.sort(keys))), prepend=-1, append=len(keys) - 1)
    return float(len(keys) ** 2 / (sizes**2).sum())


def independent_rows_of_groups(keys: np.ndarray, right: np.ndarray) -> float:
    """A group's rows are not copies, so this goes by how far they are `right` or wrong together."""
    groups, gaps, fewest = (
        np.unique(keys, return_inverse=True)[1],
        right - right.mean(),
        independent_rows(keys),
    )
    # The last factor widens the interval about as Student's t does for few groups.
    together = (np.bincount(groups, gaps) ** 2).sum() * (1 + 4 / max(1, groups.max()))
    return (
        float(np.clip(len(keys) * (gaps @ gaps) / together, fewest, len(keys)))
        if together > 1e-9
        else fewest
    )
