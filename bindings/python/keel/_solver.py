"""The solver whose method and preconditioner are chosen at run time."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from . import _core
from ._arrays import Array, adopt, lend, operands, optional_columns, routines_for, scalar_for
from ._devices import on_arrays_gpu
from ._errors import SolveError
from ._matrices import Csr, Matrix, as_csr
from ._operators import Operator
from ._options import from_pairs, to_pairs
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
    """What happened and, after a failure, why."""
    incompatibility: float = 0.0
    """The share of b's norm that lies in the given null space, which no x can match, and which was left out."""

    @property
    def converged(self) -> bool:
        return self.status == "converged"


def _maker(
    A: Csr,
    dtype: np.dtype[Any],
    near_null: Array | None,
    null_space: Array | Literal["constant"] | None,
    options: dict[str, object],
) -> Callable[[], "_core.Solver"]:
    """The call that sets a solver up, on keel's thread."""
    rows = A.shape[0]
    if isinstance(null_space, str):
        if null_space != "constant":
            raise ValueError(f"null_space is {null_space!r}, and must be 'constant' or an array")
        null_space = np.ones(rows)
    return functools.partial(
        routines_for(dtype).make_solver,
        A.lend(dtype),
        to_pairs(options),
        A.block if A.block > 1 else 0,
        lend(optional_columns("near_null", near_null, rows, dtype)),
        lend(optional_columns("null_space", null_space, rows, dtype)),
    )


class Solver(Operator):
    """A method and a preconditioner, set up once for a square A. With no options, keel chooses both, and falls back.

    Parameters
    ----------
    near_null
        Columns that A nearly annihilates, for multigrid.
    null_space
        For a singular A, "constant" or columns that span the null space of A and of its adjoint. Solves remove it
        from b and from x.
    solver
        Pins the method: "direct", "cg", "minres", "bicgstab", "gmres" or "fgmres".
    precond
        Pins the preconditioner: "none", "jacobi", "block-jacobi", "ilu0", "ic0", "amg", "direct" or "inner".
    rtol, atol
        A solve has converged when norm(b - A x) <= max(rtol * norm(b), atol), and the same holds with A's rows scaled.
        Unless it is given, `rtol` follows the dtype.
    amg, direct, inner
        Dictionaries with the options of those parts, such as `amg={"threshold": 0.5}`.
    options
        Any other of the manual's page on solvers, such as `max_iterations` and `keep_until`. One that would be ignored
        raises `ValueError`.

    `solver @ r` solves from a zero guess. It raises `SolveError` if that fails, unless `max_iterations` was lowered, as
    one does to precondition.
    """

    _native: "_core.Solver"

    @on_arrays_gpu
    def __init__(
        self,
        A: Matrix,
        *,
        near_null: Array | None = None,
        null_space: Array | Literal["constant"] | None = None,
        **options: object,
    ) -> None:
        csr = as_csr(A)
        super().__init__(csr)
        self._native = run(_maker(csr, self.dtype, near_null, null_space, options))

    @on_arrays_gpu
    def solve(self, b: Array, x0: Array | None = None) -> SolveResult:
        """Solves from the guess x0, or from zero. b is a vector, or has one in each column.

        A failure to converge is a result, and raises nothing.
        """
        B, X, result = operands("b", b, self.shape, self.dtype, x0)
        figures = run(self._native.solve, lend(B), lend(X))
        return SolveResult(result(), *figures)

    @property
    def options(self) -> dict[str, Any]:
        """Keywords that make the same solver, with keel's choices pinned."""
        return from_pairs(run(self._native.choice)[0])

    @property
    def reason(self) -> str:
        """Why keel has come to those options. It is empty if the keywords left no choice."""
        return run(self._native.choice)[1]


@on_arrays_gpu
def solve(
    A: Matrix,
    b: Array,
    x0: Array | None = None,
    *,
    near_null: Array | None = None,
    null_space: Array | Literal["constant"] | None = None,
    **options: object,
) -> Array:
    """Returns the x for which A x = b, or raises `SolveError` with the reason.

    It is a `Solver` that is used once, in the common dtype of A and b, and takes the same keywords.
    """
    csr = as_csr(A)
    dtype = scalar_for(csr.values.dtype, adopt("b", b).dtype)
    B, X, x = operands("b", b, (csr.shape[1], csr.shape[0]), dtype, x0)
    make, sides, guesses = _maker(csr, dtype, near_null, null_space, options), lend(B), lend(X)
    figures = run(lambda: make().solve(sides, guesses))
    result = SolveResult(x(), *figures)
    if not result.converged:
        raise SolveError(result.message, result.status, result.x)
    return result.x
