"""Sparse solvers, multigrid and batched Cholesky on Kokkos, for SciPy's matrices.

`solve(A, b)` returns x. The classes hold a set-up for many solves, and each is a SciPy `LinearOperator`.
"""

from . import _openblas  # noqa: F401

# isort: split
# SciPy goes next, and loads the environment's C++ library. The extension would load the system's, which may be too old
# for the packages that are imported later.
import scipy.sparse  # noqa: F401

from . import _core
from ._cholesky import BatchedFactors, potrf_batched, potrs_batched
from ._direct import DirectSolver, Inertia
from ._errors import PivotError, SolveError
from ._files import mmread
from ._multigrid import Amg, AmgLevel, AmgSummary, rigid_body_modes
from ._operators import Ic0, Ilu0, SpmvOperator
from ._solver import Solver, SolveResult, solve

__version__: str = _core.version

backend: str = _core.backend
"""Kokkos's name for where keel runs, such as "OpenMP" or "Cuda"."""

dtypes: tuple[str, ...] = tuple(_core.scalars)
"""The names of the dtypes that keel was built for."""

__all__ = [
    "Amg",
    "AmgLevel",
    "AmgSummary",
    "BatchedFactors",
    "DirectSolver",
    "Ic0",
    "Ilu0",
    "Inertia",
    "PivotError",
    "SolveError",
    "SolveResult",
    "Solver",
    "SpmvOperator",
    "backend",
    "dtypes",
    "mmread",
    "potrf_batched",
    "potrs_batched",
    "rigid_body_modes",
    "solve",
]
