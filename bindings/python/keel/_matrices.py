"""The caller's matrix as three arrays with 32-bit indices.

The extension checks them, sorts them and adds repeated entries, in the dtype in which it works. CuPy would first have
to compile kernels for that, and SciPy would add in the matrix's own dtype, which may be too small.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse

from ._arrays import Array, adopt, checked, converted, lend, library_of

Matrix: TypeAlias = Any
"""A sparse matrix of SciPy or CuPy in any format, a CSR tensor of PyTorch, or a dense array in host memory."""

_INDEX = np.dtype(np.int32)


class Csr(NamedTuple):
    """What the extension makes a CSR matrix of. The entries may be unsorted or repeated."""

    shape: tuple[int, int]
    rows: Array
    """Each row's offset if `compressed`, and otherwise each entry's row."""
    columns: Array
    values: Array
    block: int = 0
    """The side of the square blocks that the matrix came in, or 0."""
    compressed: bool = True

    def lend(self, dtype: np.dtype[Any]) -> tuple[Any, ...]:
        """What the extension takes."""
        arrays = _narrowed(self.rows), _narrowed(self.columns), converted("A", self.values, dtype)
        return (*self.shape, *map(lend, arrays), self.compressed)


def as_csr(A: Matrix) -> Csr:
    """It shares A's arrays where it can, and never changes A."""
    if isinstance(A, Csr):
        return A
    if not hasattr(A, "tocsr") and not hasattr(A, "crow_indices"):
        A = _from_dense(A)
    if len(A.shape) != 2:
        raise ValueError(f"A must have two dimensions, and has shape {tuple(A.shape)}")
    _require_indexable("rows or columns", max(A.shape))
    csr = _from_sparse(A) if hasattr(A, "tocsr") else _from_tensor(A)
    _require_indexable("entries", len(csr.values))
    return csr


def _require_indexable(what: str, count: int) -> None:
    if count >= 2**31:
        raise ValueError(f"A has {count} {what}, and keel's Python package takes fewer than 2**31")


def _from_dense(A: Array) -> Matrix:
    if hasattr(A, "matvec"):
        raise TypeError(f"keel needs the entries of A, and a {type(A).__name__} has none")
    dense = adopt("A", A)
    if library_of(dense) is not np:
        raise TypeError("A is a dense array on a device; convert it to CSR")
    return scipy.sparse.csr_array(dense) if dense.ndim == 2 else dense


def _from_sparse(A: Matrix) -> Csr:
    if hasattr(A, "row") and hasattr(A, "col"):
        return Csr(A.shape, A.row, A.col, A.data, compressed=False)
    height, width = getattr(A, "blocksize", (0, 0))
    is_ready = scipy.sparse.issparse(A) and A.format == "csr" and tuple(A.indptr[-1:]) == A.data.shape
    csr = A if is_ready else checked(A).tocsr()
    return Csr(csr.shape, csr.indptr, csr.indices, csr.data, height if height == width else 0)


def _from_tensor(A: Matrix) -> Csr:
    if not A.is_sparse_csr:
        raise TypeError("a tensor A must have the CSR layout, which A.to_sparse_csr() gives")
    rows, cols = A.shape
    return Csr((rows, cols), adopt("A", A.crow_indices()), adopt("A", A.col_indices()), adopt("A", A.values()))


def _narrowed(indices: Array) -> Array:
    narrow = converted("A's array of indices", indices, _INDEX)
    if indices.dtype != _INDEX and (narrow != indices).any():
        raise ValueError("A has an index that is out of range")
    return narrow
