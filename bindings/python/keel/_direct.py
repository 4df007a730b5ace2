"""The sparse direct solver."""

import operator
from typing import Literal, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, lend, operands
from ._devices import on_arrays_gpu
from ._errors import SolveError
from ._matrices import Matrix, as_csr
from ._operators import Operator
from ._runtime import run

_OPS = {"N": "none", "T": "transpose", "H": "conjugate_transpose"}


def _op_named(trans: str) -> str:
    if trans not in _OPS:
        raise ValueError(f"trans is {trans!r}, and the choices are {', '.join(_OPS)}")
    return _OPS[trans]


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
        "automatic" takes Cholesky if that succeeds, "ldl" for any other Hermitian A, "ldlt" for a complex symmetric
        one, and otherwise "lu". If "cholesky" is asked for and A is not positive definite, `PivotError` is raised.
    mirror
        With "symmetric" or "hermitian", A holds one triangle, either one, and the other is that image of it.
    single_precision
        Keeps the factors of a double-precision A in single precision, unless A is too ill-conditioned for that.
        `solve` is as accurate, in more steps.
    memory_limit
        A factorisation that needs more bytes raises `MemoryError` at once. With 0, it is the memory that is free.
    """

    _native: "_core.DirectSolver"

    @on_arrays_gpu
    def __init__(
        self,
        A: Matrix,
        *,
        kind: Literal["automatic", "cholesky", "ldl", "ldlt", "lu"] = "automatic",
        mirror: Literal["none", "symmetric", "hermitian"] = "none",
        single_precision: bool = False,
        memory_limit: int = 0,
    ) -> None:
        if operator.index(memory_limit) < 0:
            raise ValueError(f"memory_limit is {memory_limit}, and must be 0 or more")
        csr = as_csr(A)
        super().__init__(csr)
        self._native = run(
            self._routines.make_direct_solver,
            csr.lend(self.dtype),
            str(kind),
            bool(single_precision),
            memory_limit,
            str(mirror),
        )

    @on_arrays_gpu
    def solve(self, b: Array, trans: Literal["N", "T", "H"] = "N") -> Array:
        """Returns x for A, its transpose or its adjoint. b is a vector, or has one in each column.

        If A is singular, x is one of the solutions. Raises `SolveError` if there is none or, with the best x, if the
        backward error stays above 32 unit roundoffs.
        """
        op = _op_named(trans)
        B, X, result = operands("b", b, self.shape, self.dtype)
        status, message = run(self._native.solve, lend(B), lend(X), op)
        if status != "converged":
            raise SolveError(message, status, result())
        return result()

    @property
    def kind(self) -> str:
        """The factorisation in use: "cholesky", "ldl", "ldlt" or "lu"."""
        return run(self._native.plan)[0]

    @property
    def nnz(self) -> int:
        """The entries of L, or of L and U, with the diagonal once."""
        return run(self._native.plan)[1]

    @property
    def rank(self) -> int:
        """The rows, less the pivots that are zero to working precision."""
        return run(self._native.rank)

    def null_space(self, trans: Literal["N", "T", "H"] = "N") -> Array:
        """A basis of the null space of A, its transpose or its adjoint, in the columns of a NumPy array.

        They have norm 1, and need not be orthogonal.
        """
        vectors = np.zeros((self.shape[0], self.shape[0] - self.rank), self.dtype, order="F")
        run(self._native.null_space, vectors, _op_named(trans))
        return vectors

    def log_determinant(self) -> float:
        """The natural logarithm of the determinant's magnitude; minus infinity if A is singular."""
        return run(self._native.log_determinant)

    def condition(self) -> float:
        """An estimate, from below, of the condition number in the 1-norm; infinity if A is singular."""
        return run(self._native.condition)

    def inertia(self) -> Inertia | None:
        """The signs of A's eigenvalues. It is None unless the kind is "cholesky" or "ldl"."""
        counts = run(self._native.inertia)
        return None if counts is None else Inertia(*counts)
