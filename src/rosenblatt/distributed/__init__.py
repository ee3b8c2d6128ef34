"""Training on a Dask cluster. The workers hold the rows, and statistics and weights travel."""

from importlib.util import find_spec

if not (find_spec("dask") and find_spec("distributed")):
    raise ImportError('A cluster needs Dask: pip install "dask[array,dataframe,distributed]"')

from rosenblatt.distributed.training import fit

__all__ = ["fit"]
