"""The solver whose method and preconditioner are chosen at run time."""

from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

import numpy as np

from . import _core
from ._arrays import Array, adopt, columns, lend, optional_columns, scalar_for, shaped_like, zeros_beside
from ._devices import on_arrays_gpu
from ._errors import PivotError, SolveError
from ._matrices import Matrix, as_csr
from ._operators import Operator
from ._options import SolverOptions, from_text, in_keywords, to_text
from ._runtime import run


@dataclass(frozen=True, eq=False)
class SolveResult:
    """The outcome of `Solver.solve`. For several right-hand sides, it has the worst of each figure."""

    x: Array = field(repr=False)
    """The solution or, after a failure, the best that was found."""
    status: str
    """One of "converged", "iteration_limit", "stagnation", "breakdown", "diverged", "non_finite" and "singular"."""
    iterations: int
    initial_residual: float
    residual: float
    """The norm of b - A x, recomputed from x."""
    relative_residual: float
    message: str = field(repr=False)
    """What happened and, after a failure, what to try."""

    @property
    def converged(self) -> bool:
        return self.status == "converged"


class Solver(Operator):
    """A method and a preconditioner, set up once for a square A.

    Parameters
    ----------
    near_null
        Columns that A nearly annihilates, for multigrid.
    null_space
        For a singular A, "constant" or columns that span the null space of A and of its adjoint. Solves remove it
        from b and from x.
    solver
        "auto", the default, takes CG or BiCGStab. "best" chooses the preconditioner too, and falls back on failure.
        The others are "direct", "cg", "minres", "bicgstab", "gmres" and "fgmres".
    precond
        "jacobi", the default, or "none", "block-jacobi", "ilu0", "ic0" or "amg".
    rtol, atol
        A solve has converged when norm(b - A x) <= max(rtol * norm(b), atol). They are 1e-8 and 0 by default.
    max_iterations, restart, block, ordering, scaled, divergence_limit, extended, flexible, keep_until
        As in the manual's page on solvers.

    `solver @ r` solves from a zero guess, and gives its best x whether or not that converged.
    """

    _native: "_core.Solver"

    @on_arrays_gpu
    def __init__(
        self,
        A: Matrix,
        *,
        near_null: Array | None = None,
        null_space: Array | Literal["constant"] | None = None,
        **options: Unpack[SolverOptions],
    ) -> None:
        csr = as_csr(A)
        super().__init__(csr)
        rows = self.shape[0]
        if csr.block > 1:
            options.setdefault("block", csr.block)
        if isinstance(null_space, str):
            if null_space != "constant":
                raise ValueError(f"null_space is {null_space!r}, and must be 'constant' or an array")
            null_space = np.ones(rows)
        try:
            self._native = run(
                self._routines.make_solver,
                csr.lend(self.dtype),
                to_text(options),
                lend(optional_columns("near_null", near_null, rows, self.dtype)),
                lend(optional_columns("null_space", null_space, rows, self.dtype)),
            )
        except PivotError:
            raise
        except ValueError as error:
            raise ValueError(in_keywords(str(error))) from None

    @on_arrays_gpu
    def solve(self, b: Array, x0: Array | None = None) -> SolveResult:
        """Solves from the guess x0, or from zero. b is a vector, or has one in each column.

        A failure to converge is a result, and raises nothing.
        """
        B = columns("b", b, self.shape[0], self.dtype)
        X = zeros_beside(B, B.shape, self.dtype) if x0 is None else columns("x0", x0, len(B), self.dtype).copy("F")
        if X.shape != B.shape:
            raise ValueError(f"x0 has {X.shape[1]} columns, and b has {B.shape[1]}")
        status, iterations, initial, final, relative, message = run(self._native.solve, lend(B), lend(X))
        return SolveResult(shaped_like(b, X), status, iterations, initial, final, relative, in_keywords(message))

    @property
    def options(self) -> dict[str, Any]:
        """Keywords that make the same solver, with "auto" or "best" replaced by its choice."""
        return from_text(run(self._native.choice)[0])

    @property
    def reason(self) -> str:
        """Why "best" has come to those options. It is empty for any other solver."""
        return run(self._native.choice)[1]


@on_arrays_gpu
def solve(
    A: Matrix,
    b: Array,
    x0: Array | None = None,
    *,
    near_null: Array | None = None,
    null_space: Array | Literal["constant"] | None = None,
    **options: Unpack[SolverOptions],
) -> Array:
    """Returns the x for which A x = b, or raises `SolveError` with the reason.

    It is a `Solver` that is used once, in the common dtype of A and b, and takes the same keywords. Unless `solver` or
    `precond` is given, keel chooses both.
    """
    csr = as_csr(A)
    dtype = scalar_for(csr.values.dtype, adopt("b", b).dtype)
    columns("b", b, csr.shape[0], dtype)  # A wrong shape should not wait for the set-up.
    if "precond" not in options:
        options.setdefault("solver", "best")
    promoted = csr._replace(values=csr.values.astype(dtype, copy=False))
    result = Solver(promoted, near_null=near_null, null_space=null_space, **options).solve(b, x0)
    if not result.converged:
        raise SolveError(result.message, result.status)
    return result.x
