"""Matrix Market files."""

import os

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from . import _core
from ._arrays import routines_for, scalar_for
from ._matrices import Matrix
from ._runtime import run


def mmread(path: str | os.PathLike[str], *, dtype: DTypeLike | None = None) -> Matrix:
    """Reads a `coordinate` file as a `scipy.sparse.csr_array`, and an `array` file as a 2-D NumPy array.

    Symmetry is expanded, and repeated positions are added. The dtype is float64, or complex128 for a complex file,
    unless another is given. A fault in the file raises `ValueError`, which names the line.
    """
    os.stat(os.fspath(path))  # It raises Python's own subclass of OSError.
    reader = run(_core.open_reader, path)
    if dtype is None:
        dtype = "complex128" if reader.field == "complex" else "float64"
    routines = routines_for(scalar_for(np.dtype(dtype)))
    if reader.format == "array":
        return run(routines.read_dense, reader).reshape(reader.shape, order="F")
    return scipy.sparse.csr_array(run(routines.read_csr, reader), shape=reader.shape)
