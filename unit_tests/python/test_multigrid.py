"""Multigrid with no options, on the hard problems of the benchmarks."""

from typing import Any

import hard
import numpy as np
import pytest
import scipy.sparse as sp

import keel


def solved(problem: hard.Problem, **options: Any) -> tuple[keel.Solver, int]:
    A = sp.csr_array(problem.matrix)
    is_elastic = problem.xyz is not None and problem.xyz.size == A.shape[0]
    solver = keel.Solver(
        A, precond="amg", near_null=keel.rigid_body_modes(problem.xyz) if is_elastic else None, **options
    )
    b = np.random.default_rng(0).uniform(-1, 1, A.shape[0])
    result = solver.solve(b)
    assert result.converged
    assert np.linalg.norm(b - A @ result.x) <= 1e-6 * np.linalg.norm(b)
    return solver, result.iterations


@pytest.mark.parametrize(
    ("name", "size", "parameters", "most"),
    [
        ("layer", 20, {}, 25),
        ("layer", 30, {"aspect": 1e6, "sweep": 1}, 25),
        ("dg", 10, {}, 25),
        ("dg", 6, {"degree": 3, "penalty": 8}, 25),
        ("rotated", 100, {}, 40),
        ("rotated", 200, {"weak": 1e-5, "waves": 2}, 40),
        ("supg", 100, {"viscosity": 1e-3, "drift": 0.3}, 40),
        ("supg", 200, {}, 40),
        ("supg", 150, {"viscosity": 1e-5}, 80),
        ("shell", 20, {}, 60),
        ("shell", 40, {"thickness": 0.001, "arc": 2.5}, 60),
        ("rubber", 8, {"poisson": 0.48}, 60),
        ("rubber", 14, {}, 60),
    ],
)
def test_hard_problems_take_few_iterations(name: str, size: int, parameters: dict[str, float], most: int) -> None:
    assert solved(hard.ON_GRIDS[name](size, **parameters))[1] <= most


def test_a_network_does_not_fill() -> None:
    assert keel.Amg(hard.network(50).matrix).summary().operator_complexity < 3


def test_a_solver_strengthens_a_hierarchy_that_proves_slow() -> None:
    """Thin struts in a void make the light hierarchy slow, which its eigenvalues do not show."""
    problem = hard.topology(26)
    solver, iterations = solved(problem)
    assert solver.options["amg"]["effort"] == "strong"
    assert iterations < solved(problem, amg={"effort": "light"})[1]


def test_the_effort_can_be_pinned() -> None:
    A = hard.rotated(40).matrix
    sizes = {effort: keel.Amg(A, effort=effort).summary().bytes for effort in ("auto", "light", "strong")}
    assert sizes["light"] < sizes["auto"] == sizes["strong"]
    with pytest.raises(ValueError, match="effort"):
        keel.Amg(A, effort="more")


@pytest.mark.parametrize("side", [96, 100, 128, 200])
def test_floats_do_not_magnify_rounding_along_a_null_space(side: int) -> None:
    free_bar = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side)).tolil()
    free_bar[0, 0] = free_bar[-1, -1] = 1
    A = sp.csr_array(sp.kronsum(free_bar, free_bar), dtype=np.float32)
    exact = (1 + np.arange(side**2) ** 2 % 7).astype(np.float32)
    result = keel.Solver(A, solver="cg", precond="amg").solve(A @ exact)
    assert result.converged
    assert np.ptp(result.x - exact) < 0.05
    assert np.abs(result.x).max() < exact.max()
