"""Times a Solver with no options beside the fastest of three named settings, and prints a Markdown table."""

import argparse
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

import keel

PROBLEMS = Path(__file__).parents[1] / "problems"
sys.path.insert(0, str(PROBLEMS))
SMALL = ["poisson2d:60", "poisson3d:16"]
GRIDS = ["poisson2d:700", "poisson3d:60", "jumps:50", "convection:48", "stokes:100"]
MESHES = ["delaunay:100", "heat:1", "elasticity:1"]


def milliseconds(A: object, b: object, options: dict[str, Any], repeats: int) -> float:
    """The least time of the set-up and the solve, which is infinite if either fails."""
    least = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        try:
            if not keel.Solver(A, **options).solve(b).converged:
                break
        except keel.PivotError:
            break
        least = min(least, 1e3 * (time.perf_counter() - start))
    return least


def row(request: str, repeats: int) -> str:
    problem, size = request.split(":")
    made = import_module("make").problem(problem, int(size), PROBLEMS / "bracket.npz")
    A, points = sp.csr_matrix(made.matrix).sorted_indices(), np.zeros((0, 3)) if made.xyz is None else made.xyz
    b = np.random.default_rng(2).uniform(-1, 1, A.shape[0])
    method = "cg" if abs(A - A.T).max() <= 1e-12 * abs(A).max() else "bicgstab"
    is_elastic = points.size == b.size
    if keel.backend == "Cuda":
        A = import_module("cupyx.scipy.sparse").csr_matrix(A)
        b, points = map(import_module("cupy").asarray, (b, points))
    known = {"near_null": keel.rigid_body_modes(points), "block": 3} if is_elastic else {}
    settings = {
        "jacobi": {"solver": method, "precond": "jacobi"},
        "amg": {"solver": method, "precond": "amg", **known},
        "direct": {"solver": "direct"},
    }
    named, name = min((milliseconds(A, b, options, repeats), name) for name, options in settings.items())
    own = milliseconds(A, b, known, repeats)
    solver = keel.Solver(A, **known)
    solver.solve(b)
    choice = "direct" if solver.options["solver"] == "direct" else solver.options["precond"]
    return f"| `{request}` | {b.size:,} | {choice} | {own:.1f} | {name} | {named:.1f} | {own / named:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=SMALL + GRIDS + MESHES)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Problem | Rows | Choice | ms | Fastest setting | ms | Over that |\n" + "|---" * 7 + "|")
    for request in arguments.problems:
        print(row(request, arguments.repeats), flush=True)


if __name__ == "__main__":
    main()
