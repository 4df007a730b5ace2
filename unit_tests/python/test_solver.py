import pickle
from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve
from support import Dtype, assert_close, definite, general, laplacian, neumann, random, tolerance

import keel


@pytest.mark.parametrize("problem", [definite, general])
def test_solve_agrees_with_superlu(dtype: Dtype, problem: Any) -> None:
    A, b = problem(12, dtype), random(144, dtype)
    x = keel.solve(A, b, rtol=tolerance(dtype))
    assert x.dtype == dtype
    assert_close(x, spsolve(A, b))


def test_solve_works_in_the_common_dtype(dtype: Dtype) -> None:
    A, b = laplacian(6).astype(np.int8), random(36, dtype)
    x = keel.solve(A, b, rtol=tolerance(dtype))
    assert x.dtype == dtype
    assert_close(A @ x, b)


def test_solve_takes_lists_of_integers() -> None:
    assert_close(keel.solve([[2, 1], [1, 3]], [4, 7]), np.array([1.0, 2.0]))


@pytest.mark.parametrize("solver", ["auto", "best", "cg", "minres", "bicgstab", "gmres", "fgmres"])
@pytest.mark.parametrize("precond", ["none", "jacobi", "block-jacobi", "ilu0", "ic0", "amg", "direct"])
def test_each_method_reports_its_true_residual(solver: Any, precond: Any) -> None:
    A, b = laplacian(20), random(400)
    result = keel.Solver(A, solver=solver, precond=precond, rtol=1e-6).solve(b)
    residual = np.linalg.norm(b - A @ result.x)
    assert result.converged and result.status == "converged"
    assert residual <= 1e-6 * np.linalg.norm(b)
    assert result.residual == pytest.approx(residual, rel=1e-6, abs=1e-12)
    assert result.relative_residual == pytest.approx(result.residual / np.linalg.norm(b), abs=0)
    assert result.initial_residual == pytest.approx(np.linalg.norm(b))


@pytest.mark.parametrize("order", ["C", "F"])
def test_each_column_is_solved(dtype: Dtype, order: Any) -> None:
    A, B = general(8, dtype), np.array(random((64, 6), dtype), order=order)
    solver = keel.Solver(A, rtol=tolerance(dtype))
    assert_close(solver.solve(B).x, np.linalg.solve(A.toarray(), B))
    assert solver.solve(B[:, :1]).x.shape == (64, 1)
    assert solver.solve(B[:, :0]).x.shape == (64, 0)


def test_several_columns_report_the_worst() -> None:
    B = np.column_stack([np.zeros(400), random(400), np.zeros(400)])
    result = keel.Solver(laplacian(20), precond="jacobi", max_iterations=3).solve(B)
    assert (result.status, result.iterations) == ("iteration_limit", 3)
    assert result.residual == pytest.approx(np.linalg.norm(B - laplacian(20) @ result.x))


def test_the_guess_is_used_and_left_alone() -> None:
    A, b = laplacian(10), random(100)
    guess = spsolve(A, b) + 1e-4
    kept = guess.copy()
    result = keel.Solver(A).solve(b, guess)
    assert result.initial_residual == pytest.approx(np.linalg.norm(b - A @ kept))
    assert np.array_equal(guess, kept)


def test_a_failure_raises_with_its_cause() -> None:
    with pytest.raises(keel.SolveError, match="the iteration limit was reached; if neither") as caught:
        keel.solve(laplacian(20), random(400), precond="jacobi", max_iterations=2)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.status, str(copy)) == ("iteration_limit", str(caught.value))
    assert np.array_equal(copy.x, caught.value.x) and copy.x.any()


def test_a_singular_matrix_raises() -> None:
    with pytest.raises(np.linalg.LinAlgError, match="singular: row 1 .* null space"):
        keel.solve(sp.diags_array([1.0, 0.0, 2.0]), np.ones(3))


def test_a_nan_raises() -> None:
    with pytest.raises(keel.SolveError, match="Inf or a NaN"):
        keel.solve(laplacian(2), [1, np.nan, 0, 0])


@pytest.mark.parametrize("null_space", ["constant", np.full(100, 3.0)])
def test_a_null_space_gives_the_least_squares_solution(null_space: Any) -> None:
    A, b = neumann(10), random(100)
    assert_close(keel.solve(A, b, null_space=null_space, rtol=1e-11), np.linalg.lstsq(A.toarray(), b, rcond=1e-10)[0])


def test_new_values_are_taken(dtype: Dtype) -> None:
    A, b = general(8, dtype), random(64, dtype)
    solver = keel.Solver(definite(8, dtype), solver="gmres", precond="ilu0", rtol=tolerance(dtype))
    solver.update_values(A)
    assert_close(solver.solve(b).x, spsolve(A, b))
    assert_close(solver @ b, spsolve(A, b))


def test_options_make_the_same_solver() -> None:
    A, b = laplacian(100), random(10000)
    solver = keel.Solver(A, solver="best", rtol=1e-9)
    solver.solve(b)
    assert solver.options == {"solver": "cg", "precond": "amg", "rtol": 1e-9}
    assert "large" in solver.reason
    assert keel.Solver(A, **solver.options).options == solver.options


def test_every_keyword_reaches_the_library() -> None:
    options: dict[str, Any] = {"solver": "gmres", "precond": "ilu0", "block": 2, "ordering": "multicolour"}
    options |= {"restart": 7, "rtol": np.float64(1e-3), "atol": 0.5, "scaled": np.False_, "max_iterations": 9}
    options |= {"divergence_limit": 1e30, "extended": True, "flexible": True, "keep_until": 1.5}
    assert keel.Solver(laplacian(4), **options).options == options


@pytest.mark.parametrize(
    "options",
    [
        {"solver": "cg", "precond": "amg", "amg": {"threshold": 0.5, "full_precision": True, "direct_rows": 9}},
        {"solver": "direct", "precond": "none", "direct": {"kind": "lu", "elimination_order": [3, 1, 0, 2]}},
        {"solver": "gmres", "precond": "inner", "inner": {"precond": "amg", "amg": {"threshold": 0.5}}},
    ],
)
def test_options_nest(options: dict[str, Any]) -> None:
    solver = keel.Solver(laplacian(2), **options)
    assert solver.options == options
    assert_close(solver @ np.ones(4), np.full(4, 0.5))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"maxiter": 3}, TypeError, "'maxiter' is not an option.*max_iterations"),
        ({"solver": "qmr"}, ValueError, "solver is 'qmr', and the choices are auto, cg"),
        ({"solver": "cg --rtol 1"}, ValueError, "solver is 'cg --rtol 1'"),
        ({"max_iterations": 2.5}, ValueError, ": max_iterations is '2.5'"),
        ({"rtol": None}, ValueError, "rtol is 'None'"),
        ({"near_null": np.ones(16), "precond": "ic0"}, ValueError, "near-null vectors.* would be ignored"),
        ({"solver": "direct", "precond": "amg"}, ValueError, "would be ignored"),
        ({"amg": {"treshold": 1}}, ValueError, "'amg.treshold' is not an option.*amg.threshold"),
        ({"amg": 0.5}, ValueError, "'amg' is not an option"),
        ({"null_space": "ones"}, ValueError, "'constant' or an array"),
        ({"null_space": np.ones(3)}, ValueError, r"null_space must have shape \(16,\)"),
    ],
)
def test_a_wrong_option_is_named(options: dict[str, Any], error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        keel.Solver(laplacian(4), **options)


def test_a_guess_needs_the_columns_of_b() -> None:
    with pytest.raises(ValueError, match="x0 has 1 columns, and b has 2"):
        keel.solve(laplacian(2), np.ones((4, 2)), np.ones(4))
