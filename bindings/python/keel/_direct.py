"""The sparse direct solver."""

import operator
from typing import Literal, NamedTuple

from . import _core
from ._arrays import Array, lend, operands
from ._devices import on_arrays_gpu
from ._errors import SolveError
from ._matrices import Matrix, as_csr
from ._operators import Operator
from ._runtime import run

_OPS = {"N": "none", "T": "transpose", "H": "conjugate_transpose"}


class Inertia(NamedTuple):
    """How many eigenvalues of a Hermitian matrix have each sign."""

    positive: int
    negative: int
    zero: int


class DirectSolver(Operator):
    """The factors of a square A. `solve` checks and refines x, and `F @ r` substitutes alone, as a preconditioner.

    Parameters
    ----------
    kind
        "automatic" takes Cholesky if that succeeds, "ldl" for any other Hermitian A, and otherwise "lu". If
        "cholesky" is asked for and A is not positive definite, `PivotError` is raised.
    single_precision
        Keeps the factors of a double-precision A in single precision. `solve` is as accurate, in more steps.
    memory_limit
        A factorisation that needs more bytes raises `MemoryError` at once. With 0, it is the memory that is free.
    """

    _native: "_core.DirectSolver"

    @on_arrays_gpu
    def __init__(
        self,
        A: Matrix,
        *,
        kind: Literal["automatic", "cholesky", "ldl", "lu"] = "automatic",
        single_precision: bool = False,
        memory_limit: int = 0,
    ) -> None:
        if operator.index(memory_limit) < 0:
            raise ValueError(f"memory_limit is {memory_limit}, and must be 0 or more")
        csr = as_csr(A)
        super().__init__(csr)
        self._native = run(
            self._routines.make_direct_solver, csr.lend(self.dtype), str(kind), bool(single_precision), memory_limit
        )

    @on_arrays_gpu
    def solve(self, b: Array, trans: Literal["N", "T", "H"] = "N") -> Array:
        """Returns x for A, its transpose or its adjoint. b is a vector, or has one in each column.

        Raises `SolveError`, with the best x, if A is singular, or if the backward error stays above 32 unit roundoffs.
        """
        if trans not in _OPS:
            raise ValueError(f"trans is {trans!r}, and the choices are {', '.join(_OPS)}")
        B, X, result = operands("b", b, self.shape, self.dtype)
        status, message = run(self._native.solve, lend(B), lend(X), _OPS[trans])
        if status != "converged":
            raise SolveError(message, status, result())
        return result()

    @property
    def kind(self) -> str:
        """The factorisation in use: "cholesky", "ldl" or "lu"."""
        return run(self._native.plan)[0]

    @property
    def nnz(self) -> int:
        """The entries of L, or of L and U, with the diagonal once."""
        return run(self._native.plan)[1]

    def log_determinant(self) -> float:
        """The natural logarithm of the determinant's magnitude; minus infinity if A is singular.

        It is NaN if pivots that had to be replaced have changed it.
        """
        return run(self._native.log_determinant)

    def condition(self) -> float:
        """An estimate, from below, of the condition number in the 1-norm; infinity if A is singular."""
        return run(self._native.condition)

    def inertia(self) -> Inertia | None:
        """The signs of A's eigenvalues. LU gives None, as do factors whose replaced pivots hide the signs."""
        counts = run(self._native.inertia)
        return None if counts is None else Inertia(*counts)
