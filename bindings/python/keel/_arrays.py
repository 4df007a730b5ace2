"""The caller's arrays in the form that the extension takes, and results in the caller's form.

NumPy handles what is in host memory, and CuPy what is on a CUDA device, whichever library made it.
"""

import copy
import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from . import _core
from ._runtime import run

Array: TypeAlias = Any
"""A NumPy array, what NumPy converts to one, a sparse array, or an array of another library that supports DLPack."""

_DLPACK_CUDA = (2, 13)  # Device memory, and managed memory.


def is_foreign(array: object) -> bool:
    return hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)


def is_sparse(array: object) -> bool:
    """Whether it is one of SciPy's or CuPy's sparse arrays or matrices."""
    return hasattr(array, "tocoo")


def checked(sparse: Array) -> Array:
    """The same entries, fit for SciPy's conversions, which trust the indices."""
    if scipy.sparse.issparse(sparse) and hasattr(sparse, "check_format"):
        sparse = copy.copy(sparse)  # The check rebinds the arrays.
        sparse.check_format(full_check=True)
    return sparse


def cuda_device_of(array: Array) -> int | None:
    if not is_foreign(array):
        return None
    kind, device = array.__dlpack_device__()
    return int(device) if kind in _DLPACK_CUDA else None


def library_of(array: Array) -> ModuleType:
    return np if cuda_device_of(array) is None else importlib.import_module("cupy")


def adopt(name: str, given: Array) -> Array:
    """A NumPy or CuPy array of numbers, which shares the memory of `given` if that is a dense array."""
    if is_sparse(given):
        entries = checked(given).tocoo(copy=True)
        if entries.dtype.kind in "biu":
            # Repeats must not be added in a small type, as `entries.astype` would add them.
            entries.data = entries.data.astype(np.float64)
        return entries.toarray()
    if is_foreign(given):
        array = library_of(given).from_dlpack(given.to_dense() if hasattr(given, "to_dense") else given)
    else:
        array = np.asarray(given)
    if array.dtype.kind not in "biufc":
        found = type(given).__name__ if array.dtype.kind == "O" and array.ndim == 0 else f"of {array.dtype}"
        raise TypeError(f"{name} must be an array of numbers, and is {found}")
    return array


def like(given: Array, result: Array) -> Array:
    """`result` as an array of the library that made `given`, without a copy."""
    library = sys.modules.get(type(given).__module__.partition(".")[0])
    return library.from_dlpack(result) if is_foreign(given) and library and hasattr(library, "from_dlpack") else result


@functools.cache
def scalar_for(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype in which keel works on such arrays. Integers alone give float64."""
    common = np.result_type(*dtypes)
    name = common.name if common.kind not in "biu" else "float64"
    if name not in _core.scalars:
        raise TypeError(f"keel was built for {', '.join(_core.scalars)}, and not for {name}")
    return np.dtype(name)


@functools.cache
def routines_for(dtype: np.dtype[Any]) -> "_core.Routines":
    """The extension's functions for a dtype that `scalar_for` has given."""
    return _core.scalars[dtype.name]


def converted(name: str, array: Array, dtype: np.dtype[Any], order: Literal["C", "F"] = "C") -> Array:
    """`array` itself if it is contiguous, aligned and of that dtype, and otherwise a copy that is.

    It refuses a dtype whose range is too narrow for the array, or for one of its columns.
    """
    array = array.astype(dtype, order=order, copy=False) if array.dtype == dtype else _cast(name, array, dtype, order)
    # Kokkos aligns a complex number to its whole size, and NumPy to that of one part.
    address = array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr
    return array.copy(order) if address % dtype.itemsize else array


def _cast(name: str, array: Array, dtype: np.dtype[Any], order: Literal["C", "F"]) -> Array:
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"{name} is of {array.dtype}, which cannot be converted to {dtype}")
    if array.dtype.kind in "fc" and array.size and np.finfo(array.dtype).maxexp > np.finfo(dtype).maxexp:
        _require_in_range(name, array, dtype)
    with np.errstate(under="ignore"):
        return array.astype(dtype, order=order)


def _require_in_range(name: str, array: Array, dtype: np.dtype[Any]) -> None:
    least, most = float(np.finfo(dtype).smallest_normal), float(np.finfo(dtype).max)
    table = array.reshape(len(array), -1)
    library = library_of(table)
    for index, largest in enumerate(abs(table).max(axis=0).tolist()):
        fault = None
        if 0 < largest < least:
            fault = f"is too small for {dtype}: its largest entry, {largest!s}, would vanish or lose digits"
        elif not largest <= most:
            # An Inf or a NaN is the caller's own, and each part of a complex number has the whole range.
            parts = abs(library.concatenate([table[:, index].real, table[:, index].imag]))
            if (beyond := parts[library.isfinite(parts) & (parts > most)]).size:
                fault = f"is too large for {dtype}: an entry of size {beyond.max()!s} would become infinite"
        if fault:
            where = f"column {index} of {name}" if table.shape[1] > 1 else name
            raise ValueError(f"{where} {fault}; scale it, or give keel a matrix of a wider dtype")


def columns(name: str, given: Array, rows: int, dtype: np.dtype[Any]) -> Array:
    """A vector, or a matrix with one in each column, as a column-major matrix."""
    array = adopt(name, given)
    if array.ndim not in (1, 2) or array.shape[0] != rows:
        raise ValueError(f"{name} must have shape ({rows},) or ({rows}, k), and has shape {array.shape}")
    return converted(name, array[:, None] if array.ndim == 1 else array, dtype, "F")


def optional_columns(name: str, given: Array | None, rows: int, dtype: np.dtype[Any]) -> Array:
    """The same, with no columns for None."""
    return np.empty((rows, 0), dtype) if given is None else columns(name, given, rows, dtype)


def zeros_beside(array: Array, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Column-major zeros in the memory that holds `array`."""
    return library_of(array).zeros(shape, dtype, order="F")


def shaped_like(given: Array, result: Array) -> Array:
    """Columns as the kind of array that `given` is: a vector, if it is one."""
    array = given if is_sparse(given) else adopt("the array", given)
    return like(given, result[:, 0] if array.ndim == 1 else result)


def operands(
    name: str, given: Array, shape: tuple[int, int], dtype: np.dtype[Any], x0: Array | None = None
) -> tuple[Array, Array, Callable[[], Array]]:
    """The columns that an operator of that shape reads and writes, and a call that gives the latter the caller's form.

    Those to be written start as a copy of x0, or as zeros. A real operator gets k complex columns as 2 k real ones:
    the real parts, and then the imaginary parts.
    """
    entries = adopt(name, given)
    common = np.result_type(dtype, np.complex64) if entries.dtype.kind == "c" else dtype
    B = columns(name, entries, shape[1], common)
    count = B.shape[1]
    X = zeros_beside(B, (shape[0], count), common) if x0 is None else columns("x0", x0, shape[0], common).copy("F")
    if X.shape[1] != count:
        raise ValueError(f"x0 has {X.shape[1]} columns, and {name} has {count}")
    if common == dtype:
        return B, X, lambda: shaped_like(given, X)
    parts = _parts_of(X)

    def joined() -> Array:
        X.real, X.imag = parts[:, :count], parts[:, count:]
        return shaped_like(given, X)

    return _parts_of(B), parts, joined


def _parts_of(Z: Array) -> Array:
    rows, count = Z.shape
    parts = zeros_beside(Z, (rows, 2 * count), Z.real.dtype)
    parts[:, :count], parts[:, count:] = Z.real, Z.imag
    return parts


def lend(array: Array) -> object:
    """What the extension takes. For a device array, DLPack makes keel's stream wait for the caller's current one."""
    return array.__dlpack__(stream=run(_core.stream)) if is_foreign(array) else array
