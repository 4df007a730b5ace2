"""What keel's operators share, the planned product, and the incomplete factorisations."""

import math
from typing import Any, Literal

import numpy as np
from scipy.sparse.linalg import LinearOperator

from . import _core
from ._arrays import Array, adopt, is_foreign, is_sparse, lend, like, operands, routines_for, scalar_for
from ._devices import on_arrays_gpu
from ._matrices import Csr, Matrix, as_csr
from ._runtime import run

Ordering = Literal["natural", "multicolour"]


def _bypasses_scipy(x: object) -> bool:
    """SciPy's `LinearOperator` would refuse such an array, or turn it into NumPy's."""
    return is_foreign(x) or is_sparse(x)


class Operator(LinearOperator):  # type: ignore[misc]
    """A `LinearOperator` over an object of the extension. It keeps nothing of the matrix that it was made from."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    _native: "_core.Operator"

    def __init__(self, A: Csr) -> None:
        super().__init__(scalar_for(A.values.dtype), A.shape)

    @on_arrays_gpu
    def update_values(self, A: Matrix) -> None:
        """Takes new values on the same pattern or a part of it, with no analysis. A new entry raises `ValueError`."""
        run(self._native.update_values, as_csr(A).lend(self.dtype))

    def dot(self, x: Array) -> Array:
        """Applies the operator to a vector, or to each column of a matrix. `op @ x` is the same."""
        return self._matmat(x) if _bypasses_scipy(x) else super().dot(x)

    def matvec(self, x: Array) -> Array:
        """Applies the operator to a vector. The result is the same kind of array, and is dense."""
        return self._matvec(x) if _bypasses_scipy(x) else super().matvec(x)

    def matmat(self, X: Array) -> Array:
        """Applies the operator to each column of a matrix. The result is the same kind of array, and is dense."""
        return self._matmat(X) if _bypasses_scipy(X) else super().matmat(X)

    @on_arrays_gpu
    def _matvec(self, x: Array) -> Array:
        """x is a vector or one column or, as SciPy allows from 1.18 on, a stack of rows."""
        entries = adopt("x", x)
        if entries.ndim < 2 or entries.shape == (self.shape[1], 1):
            return like(x, self._apply(entries))
        return like(x, self._apply(entries[..., None])[..., 0])

    @on_arrays_gpu
    def _matmat(self, x: Array) -> Array:
        return like(x, self._apply(adopt("x", x)))

    def _apply(self, x: Array) -> Array:
        """The columns of a stack of matrices go side by side."""
        rows, cols = self.shape
        if x.ndim > 2 and x.shape[-2] == cols:
            stack = x.swapaxes(0, -2)
            products = self._apply(stack.reshape(cols, math.prod(stack.shape[1:])))
            return products.reshape(rows, *stack.shape[1:]).swapaxes(0, -2)
        X, Y, result = operands("x", x, self.shape, self.dtype)
        run(self._native.apply, lend(X), lend(Y))
        return result()

    @property
    def _routines(self) -> "_core.Routines":
        return routines_for(self.dtype)


class SpmvOperator(Operator):
    """A copy of A, of any shape, in the storage that multiplies fastest: `op @ x` is `A @ x`."""

    @on_arrays_gpu
    def __init__(self, A: Matrix) -> None:
        csr = as_csr(A)
        super().__init__(csr)
        self._native = run(self._routines.make_spmv_operator, csr.lend(self.dtype))


class Ilu0(Operator):
    """The incomplete LU factorisation on A's pattern, as a preconditioner.

    The `ordering` "multicolour" is more parallel, and usually costs iterations. A missing diagonal or a singular pivot
    raises `PivotError`.
    """

    @on_arrays_gpu
    def __init__(self, A: Matrix, *, ordering: Ordering = "natural") -> None:
        csr = as_csr(A)
        super().__init__(csr)
        self._native = run(self._routines.make_ilu0, csr.lend(self.dtype), str(ordering))


class Ic0(Operator):
    """The incomplete Cholesky factorisation of a Hermitian A, with both triangles stored, as a preconditioner.

    `ordering` is as for `Ilu0`. If a pivot is not positive, keel factors A + shift diag(A) instead, or raises
    `PivotError` if `shift_on_failure` is false.
    """

    _native: "_core.Ic0"

    @on_arrays_gpu
    def __init__(self, A: Matrix, *, ordering: Ordering = "natural", shift_on_failure: bool = True) -> None:
        csr = as_csr(A)
        super().__init__(csr)
        self._native = run(self._routines.make_ic0, csr.lend(self.dtype), str(ordering), bool(shift_on_failure))

    @property
    def shift(self) -> float:
        """The factors are those of A + shift diag(A)."""
        return run(self._native.shift)
