"""The caller's dense arrays in the form that the extension takes, and results in the caller's form.

NumPy handles what is in host memory, and CuPy what is on a CUDA device, whichever library made it.
"""

import importlib
import sys
from types import ModuleType
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._runtime import run

Array: TypeAlias = Any
"""A NumPy array, what NumPy converts to one, or an array of another library that supports DLPack."""

_DLPACK_CUDA = (2, 13)  # Device memory, and managed memory.


def is_foreign(array: object) -> bool:
    return hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)


def cuda_device_of(array: Array) -> int | None:
    if not is_foreign(array):
        return None
    kind, device = array.__dlpack_device__()
    return int(device) if kind in _DLPACK_CUDA else None


def library_of(array: Array) -> ModuleType:
    return np if cuda_device_of(array) is None else importlib.import_module("cupy")


def adopt(name: str, given: Array) -> Array:
    """A NumPy or CuPy array of numbers, which shares the memory of `given` if that is an array."""
    array = library_of(given).from_dlpack(given) if is_foreign(given) else np.asarray(given)
    if array.dtype.kind not in "biufc":
        found = type(given).__name__ if array.dtype.kind == "O" and array.ndim == 0 else f"of {array.dtype}"
        raise TypeError(f"{name} must be a dense array of numbers, and is {found}")
    return array


def like(given: Array, result: Array) -> Array:
    """`result` as an array of the library that made `given`, without a copy."""
    library = sys.modules.get(type(given).__module__.partition(".")[0])
    return library.from_dlpack(result) if is_foreign(given) and library and hasattr(library, "from_dlpack") else result


def scalar_for(*dtypes: DTypeLike) -> np.dtype[Any]:
    """The dtype in which keel works on such arrays. Integers alone give float64."""
    common = np.result_type(*dtypes)
    name = common.name if common.kind not in "biu" else "float64"
    if name not in _core.scalars:
        raise TypeError(f"keel was built for {', '.join(_core.scalars)}, and not for {name}")
    return np.dtype(name)


def converted(name: str, array: Array, dtype: np.dtype[Any], order: Literal["C", "F"] = "C") -> Array:
    """`array` itself if it is contiguous, aligned and of that dtype, and otherwise a copy that is."""
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"{name} is of {array.dtype}, which cannot be converted to {dtype}")
    array = array.astype(dtype, order=order, copy=False)
    # Kokkos aligns a complex number to its whole size, and NumPy to that of one part.
    address = array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr
    return array.copy(order) if address % dtype.itemsize else array


def columns(name: str, given: Array, rows: int, dtype: np.dtype[Any]) -> Array:
    """A vector, or a matrix with one in each column, as a column-major matrix."""
    array = adopt(name, given)
    if array.ndim not in (1, 2) or array.shape[0] != rows:
        raise ValueError(f"{name} must have shape ({rows},) or ({rows}, k), and has shape {array.shape}")
    return converted(name, array[:, None] if array.ndim == 1 else array, dtype, "F")


def optional_columns(name: str, given: Array | None, rows: int, dtype: np.dtype[Any]) -> Array:
    """The same, with no columns for None."""
    return columns(name, np.empty((rows, 0), dtype) if given is None else given, rows, dtype)


def zeros_beside(array: Array, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Column-major zeros in the memory that holds `array`."""
    return library_of(array).zeros(shape, dtype, order="F")


def shaped_like(given: Array, result: Array) -> Array:
    """Columns as the kind of array that `given` is: a vector, if it is one."""
    return like(given, result[:, 0] if adopt("the array", given).ndim == 1 else result)


def lend(array: Array) -> object:
    """What the extension takes. For a device array, DLPack makes keel's stream wait for the caller's current one."""
    return array.__dlpack__(stream=run(_core.stream)) if is_foreign(array) else array
