"""What keel's operators share, the planned product, and the incomplete factorisations."""

from typing import Any, Literal

import numpy as np
from scipy.sparse.linalg import LinearOperator

from . import _core
from ._arrays import Array, adopt, columns, is_foreign, lend, scalar_for, shaped_like, zeros_beside
from ._devices import on_arrays_gpu
from ._matrices import Csr, Matrix, as_csr
from ._runtime import run

Ordering = Literal["natural", "multicolour"]


class Operator(LinearOperator):  # type: ignore[misc]
    """A `LinearOperator` over an object of the extension. It keeps nothing of the matrix that it was made from."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    _native: "_core.Operator"

    def __init__(self, A: Csr) -> None:
        super().__init__(scalar_for(A.values.dtype), A.shape)

    @on_arrays_gpu
    def update_values(self, A: Matrix) -> None:
        """Takes new values on the same pattern, without new analysis. Another pattern raises `ValueError`."""
        run(self._native.update_values, as_csr(A).lend(self.dtype))

    def dot(self, x: Array) -> Array:
        """Applies the operator to a vector, or to each column of a matrix. `op @ x` is the same."""
        # SciPy would turn another library's array into NumPy's.
        return self._matmat(x) if is_foreign(x) else super().dot(x)

    def _matvec(self, x: Array) -> Array:
        # From SciPy 1.18 on, x may be a stack of rows.
        return self._matmat(x if x.ndim == 1 else np.asarray(x).reshape(-1, self.shape[1]).T).T

    @on_arrays_gpu
    def _matmat(self, x: Array) -> Array:
        entries = adopt("x", x)
        if entries.dtype.kind == "c" and self.dtype.kind != "c":
            return shaped_like(x, self._apply(entries.real) + 1j * self._apply(entries.imag))
        return shaped_like(x, self._apply(entries))

    def _apply(self, x: Array) -> Array:
        X = columns("x", x, self.shape[1], self.dtype)
        Y = zeros_beside(X, (self.shape[0], X.shape[1]), self.dtype)
        run(self._native.apply, lend(X), lend(Y))
        return Y

    @property
    def _routines(self) -> "_core.Routines":
        return _core.scalars[self.dtype.name]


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

    `ordering` is as for `Ilu0`. A pivot that is not positive raises `PivotError`, unless `shift_on_failure` lets keel
    factor A + shift diag(A) instead.
    """

    _native: "_core.Ic0"

    @on_arrays_gpu
    def __init__(self, A: Matrix, *, ordering: Ordering = "natural", shift_on_failure: bool = False) -> None:
        csr = as_csr(A)
        super().__init__(csr)
        self._native = run(self._routines.make_ic0, csr.lend(self.dtype), str(ordering), bool(shift_on_failure))

    @property
    def shift(self) -> float:
        """The factors are those of A + shift diag(A)."""
        return run(self._native.shift)
