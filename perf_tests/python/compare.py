"""Times keel beside SciPy and PyAMG, or on a GPU beside CuPy, set-up included, and prints a Markdown table.

Every row is CG from a zero guess to the same relative residual, which is recomputed here.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg

import keel

RTOL = 1e-8
PROBLEMS = Path(__file__).parents[1] / "problems"
sys.path.insert(0, str(PROBLEMS))

Array: TypeAlias = NDArray[np.float64]
Solution: TypeAlias = tuple[Array, int]
"""x, and the iterations that it took."""


@dataclass
class Problem:
    name: str
    A: sp.csr_matrix | sp.bsr_matrix
    near_null: Array | None = None

    def __post_init__(self) -> None:
        self.b = np.random.default_rng(2).uniform(-1, 1, self.A.shape[0])
        self.block = getattr(self.A, "blocksize", (1, 1))[0]

    def move_to_gpu(self) -> None:
        cupy = import_module("cupy")
        self.A = import_module("cupyx.scipy.sparse").csr_matrix(self.A.tocsr())
        self.b = cupy.asarray(self.b)
        self.near_null = None if self.near_null is None else cupy.asarray(self.near_null)


def problems(side: int, refinements: int) -> list[Problem]:
    make = import_module("make")
    stiffness, points = make.on_mesh(PROBLEMS / "bracket.npz", refinements, elastic=True)
    return [
        Problem(f"poisson3d:{side}", make.diffusion(side, (1, 1, 1)).sorted_indices()),
        Problem(f"elasticity:{refinements}", stiffness.tobsr((3, 3)).sorted_indices(), keel.rigid_body_modes(points)),
    ]


def by_keel(problem: Problem) -> Solution:
    solver = keel.Solver(
        problem.A, solver="cg", precond="amg", near_null=problem.near_null, block=problem.block, rtol=RTOL
    )
    result = solver.solve(problem.b)
    return result.x, result.iterations


def by_scipys_cg(problem: Problem, M: LinearOperator | sp.dia_array) -> Solution:
    steps: list[None] = []
    x, _ = cg(problem.A, problem.b, M=M, rtol=RTOL, callback=lambda _: steps.append(None))
    return x, len(steps)


def by_cupys_cg(problem: Problem, apply: Callable[[Any], Any]) -> Solution:
    linalg = import_module("cupyx.scipy.sparse.linalg")
    M = linalg.LinearOperator(problem.A.shape, matvec=apply, dtype=problem.A.dtype)
    steps: list[None] = []
    x, _ = linalg.cg(problem.A, problem.b, M=M, rtol=RTOL, callback=lambda _: steps.append(None))
    return x, len(steps)


GPU_METHODS: dict[str, Callable[[Problem], Solution]] = {
    "`keel.Solver` with multigrid": by_keel,
    "CuPy's `cg` with `keel.Amg`": lambda p: by_cupys_cg(p, keel.Amg(p.A, near_null=p.near_null, block=p.block).dot),
    "CuPy's `cg` with Jacobi": lambda p: by_cupys_cg(p, (1 / p.A.diagonal()).__mul__),
}
CPU_METHODS: dict[str, Callable[[Problem], Solution]] = {
    "`keel.Solver` with multigrid": by_keel,
    "SciPy's `cg` with `keel.Amg`": lambda p: by_scipys_cg(p, keel.Amg(p.A, near_null=p.near_null)),
    "SciPy's `cg` with PyAMG's smoothed aggregation": lambda p: by_scipys_cg(
        p, import_module("pyamg").smoothed_aggregation_solver(p.A, B=p.near_null).aspreconditioner()
    ),
    "SciPy's `cg` with Jacobi": lambda p: by_scipys_cg(p, sp.diags_array(1 / p.A.diagonal())),
}


def measure(method: Callable[[Problem], Solution], problem: Problem, repeats: int) -> tuple[float, int, float]:
    """The least seconds, the iterations and the relative residual."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        x, iterations = method(problem)
        seconds.append(time.perf_counter() - start)
    return min(seconds), iterations, float(np.linalg.norm(problem.b - problem.A @ x) / np.linalg.norm(problem.b))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=100, help="of the Poisson problem's grid")
    parser.add_argument("--refinements", type=int, default=1, help="of the elastic bracket's mesh")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Problem | Rows | Method | Seconds | Over keel's | Iterations | Residual |\n" + "|---" * 7 + "|")
    for problem in problems(arguments.side, arguments.refinements):
        if keel.backend == "Cuda":
            problem.move_to_gpu()
        keels_seconds = None
        for name, method in (GPU_METHODS if keel.backend == "Cuda" else CPU_METHODS).items():
            seconds, iterations, residual = measure(method, problem, arguments.repeats)
            keels_seconds = keels_seconds or seconds
            print(
                f"| `{problem.name}` | {len(problem.b):,} | {name} | {seconds:.3f} | {seconds / keels_seconds:.1f} "
                f"| {iterations} | {residual:.1e}{'' if residual <= RTOL else ', missed'} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
