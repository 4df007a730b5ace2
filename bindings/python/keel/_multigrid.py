"""Algebraic multigrid."""

import operator
from typing import NamedTuple

from . import _core
from ._arrays import Array, adopt, converted, lend, like, optional_columns, routines_for, scalar_for, zeros_beside
from ._devices import on_arrays_gpu
from ._matrices import Matrix, as_csr
from ._operators import Operator
from ._runtime import run


class AmgLevel(NamedTuple):
    """The size of one level's matrix."""

    rows: int
    nnz: int


class AmgSummary(NamedTuple):
    """The levels from A to the coarsest, their entries over A's, and the memory that they hold."""

    levels: list[AmgLevel]
    operator_complexity: float
    bytes: int


class Amg(Operator):
    """Multigrid by aggregation, as a preconditioner: `M @ r` is one cycle, which is Hermitian if A is.

    Parameters
    ----------
    near_null
        Columns that A nearly annihilates, such as `rigid_body_modes`. Without them, keel takes the constants.
    block
        The unknowns of a node. With 0, it is the side of a BSR matrix's blocks, or else what A's rows show.
    threshold
        A link is strong if it is at least this share of its row's strongest.
    full_precision
        Keeps the hierarchy of a double-precision A in double precision, which SciPy's `gmres` needs for a tight
        tolerance.
    direct_rows
        A level with at most this many rows is the last, and is factored.
    effort
        "light" or "strong" pins the kind of hierarchy. With "auto", a cheap test of A chooses.

    A diagonal entry that is zero or missing raises `PivotError`.
    """

    _native: "_core.Amg"

    @on_arrays_gpu
    def __init__(
        self,
        A: Matrix,
        *,
        near_null: Array | None = None,
        block: int = 0,
        threshold: float = 0.25,
        full_precision: bool = False,
        direct_rows: int = 0,
        effort: str = "auto",
    ) -> None:
        csr = as_csr(A)
        super().__init__(csr)
        self._native = run(
            self._routines.make_amg,
            csr.lend(self.dtype),
            lend(optional_columns("near_null", near_null, self.shape[0], self.dtype)),
            operator.index(block) or (csr.block if csr.block > 1 else 0),
            float(threshold),
            bool(full_precision),
            operator.index(direct_rows),
            effort,
        )

    def summary(self) -> AmgSummary:
        """The sizes of the hierarchy."""
        levels, operator_complexity, size = run(self._native.summary)
        return AmgSummary([AmgLevel(*level) for level in levels], operator_complexity, size)


@on_arrays_gpu
def rigid_body_modes(coordinates: Array) -> Array:
    """The translations and then the rotations of an elastic body, as columns for `near_null`.

    `coordinates` has a row for each node, and 2 or 3 columns. The result has that many rows for each node.
    """
    points = adopt("coordinates", coordinates)
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise ValueError(f"coordinates must have shape (nodes, 2) or (nodes, 3), and has shape {points.shape}")
    dtype = scalar_for(points.dtype)
    modes = zeros_beside(points, (points.size, 3 * (points.shape[1] - 1)), dtype)
    run(routines_for(dtype).rigid_body_modes, lend(converted("coordinates", points, dtype, "F")), lend(modes))
    return like(coordinates, modes)
