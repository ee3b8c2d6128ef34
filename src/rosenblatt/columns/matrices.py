"""Any X to a matrix that the compiled loops can read safely, copied only if it must be."""

import struct
from itertools import starmap
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.compiled import compiled, read_only
from rosenblatt.engine.scores import ByColumn
from rosenblatt.limits import MAX_MAGNITUDE
from rosenblatt.threads import over_rows

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
INDICES = (np.dtype(np.int32), np.dtype(np.int64))
READABLE = (*FLOATS, *INDICES, np.dtype(np.uint8), np.dtype(bool))
TILE_CELLS = 2**16
# From this many rows on, taking a frame's columns one by one costs less than copying them.
LONG_FRAME = 10_000


def as_matrix(X: Any, threads: int = 1, read_once: bool = False) -> Any:
    """A C-ordered array or a CSR matrix of float32 or float64. The values are not looked at.

    What will be `read_once` is not worth copying: an array keeps its type and layout, and a long
    frame comes `ByColumn`.
    """
    if sparse.issparse(X):
        return _as_csr(X, threads)
    if np.ma.is_masked(X):
        raise ValueError("Input X has masked values. Fill them in, or use Classifier.")
    if _is_frame_of_numbers(X):
        if read_once and len(X) >= LONG_FRAME and (columns := _by_column(X)):
            return columns
        X = X.to_numpy()
    elif type(X) is list:
        X = _packed(X)
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf"):
        X = _checked_by_sklearn(X)
    if X.flags.aligned and X.dtype in FLOATS and X.flags.c_contiguous:
        return X
    if read_once and X.flags.aligned and X.dtype in READABLE:
        return ByColumn([X.T]) if X.flags.f_contiguous and len(X) > 1 else X
    copy = np.empty(X.shape, _float_for(X.dtype))
    tile = max(16, TILE_CELLS // X.shape[1])

    def fill(start: int, stop: int) -> None:
        # In tiles, so that a Fortran-ordered X is read from the cache.
        for first in range(start, stop, tile):
            copy[first : min(first + tile, stop)] = X[first : min(first + tile, stop)]

    over_rows(fill, len(X), X.size, threads)
    return copy


def check_values(X: Any, threads: int = 1) -> None:
    values = (X if isinstance(X, np.ndarray) else X.data[: X.nnz]).reshape(-1)
    limit = values.dtype.type(min(MAX_MAGNITUDE, float(np.finfo(values.dtype).max)))
    if not _all_between(values, -limit, limit, threads):
        raise bad_values(values)


def bad_values(values: Any) -> ValueError:
    if np.isnan(values.data if sparse.issparse(values) else values).any():
        return ValueError("Input X contains NaN. Fill it in, or use Classifier, which does.")
    return ValueError(f"Input X contains infinity or a value past ±{MAX_MAGNITUDE:g}.")


def _is_frame_of_numbers(X: Any) -> bool:
    if hasattr(X, "get_columns"):
        return all(kind.is_float() or kind.is_integer() for kind in X.dtypes)
    is_pandas = hasattr(X, "iloc") and X.ndim == 2
    return is_pandas and all(
        isinstance(t, np.dtype) and t.kind in "iuf" for t in set(X.dtypes.array)
    )


def _by_column(X: Any) -> ByColumn | None:
    """If each of the frame's columns is one run in memory."""
    parts = []
    for column in X.get_columns() if hasattr(X, "get_columns") else (c for _, c in X.items()):
        values = column.to_numpy()
        if not (values.dtype in READABLE and values.flags.c_contiguous and values.flags.aligned):
            return None
        if getattr(values.base, "size", 0) == len(X) * X.shape[1]:
            return None  # They are all one array, which can be had whole.
        parts.append(values[None])
    return ByColumn(parts) if parts else None


def _packed(rows: list[Any]) -> Any:
    """Lists of numbers as an array, three times as fast as NumPy makes it. Any other are left."""
    if not rows or set(map(type, rows)) - {list, tuple}:
        return rows
    layout = struct.Struct(f"{len(rows[0])}d")
    try:
        cells = bytearray().join(starmap(layout.pack, rows))
    except (struct.error, OverflowError):
        return rows
    return np.frombuffer(cells).reshape(len(rows), len(rows[0]))


def _checked_by_sklearn(X: object) -> np.ndarray:
    """It converts whatever else there is, and words the errors as its users expect."""
    from sklearn.utils import check_array  # Slow to load, and plain arrays do not need it.

    return check_array(X, accept_sparse=True, ensure_all_finite=False, input_name="X")


def _float_for(dtype: np.dtype) -> np.dtype:
    """The smaller float, if it holds every value exactly."""
    return FLOATS[1] if np.can_cast(dtype, np.float32) else FLOATS[0]


def _as_csr(X: Any, threads: int) -> Any:
    if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "biuf":
        _checked_by_sklearn(X)
    # SciPy's own conversions trust the indices too, so they are checked first.
    if X.format in ("csr", "csc"):
        lines, width = X.shape if X.format == "csr" else X.shape[::-1]
        _check_compressed(X, lines, width, threads)
    elif X.format == "coo":
        X = sparse.coo_array((X.data, X.coords), X.shape)
    elif X.format == "bsr":
        X.check_format(full_check=True)
    if X.format != "csr":
        return _as_csr(X.tocsr(), threads)
    arrays = (X.data, X.indices, X.indptr)
    if X.dtype in FLOATS and all(array.flags.c_contiguous for array in arrays):
        return X
    data = np.ascontiguousarray(X.data, _float_for(X.dtype))
    return sparse.csr_array((data, *map(np.ascontiguousarray, arrays[1:])), X.shape)


def _check_compressed(X: Any, lines: int, width: int, threads: int) -> None:
    indptr, indices = X.indptr, X.indices
    if not (
        indptr.shape == (lines + 1,)
        and indices.ndim == X.data.ndim == 1
        and indptr.dtype in INDICES
        and indices.dtype in INDICES
        and indptr[0] == 0
        and indptr[-1] <= min(len(indices), len(X.data))
        and not (indptr[1:] < indptr[:-1]).any()
    ):
        raise ValueError("The sparse matrix is malformed: its indptr does not fit its values.")
    kind = indices.dtype.type
    top = kind(min(width - 1, np.iinfo(kind).max))
    if not _all_between(indices[: indptr[-1]], kind(0), top, threads):
        raise ValueError("The sparse matrix is malformed: an index lies outside its shape.")


def _all_between(values: np.ndarray, low: Any, high: Any, threads: int) -> bool:
    def run(start: int, stop: int) -> bool:
        return bool(_between(read_only(values[start:stop]), low, high))

    return all(over_rows(run, len(values), len(values), threads))


@compiled()
def _between(values: np.ndarray, low: Any, high: Any) -> bool:
    inside = True
    for place in range(np.uintp(len(values))):
        inside &= (values[place] >= low) & (values[place] <= high)
    return inside
