"""What a call with no options gives, where that depends on the package. The C++ tests have the rest."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve
from support import Dtype, assert_close, definite, general, laplacian, neumann, random

import keel


@pytest.mark.parametrize("side", [2, 10, 100])
def test_every_dtype_needs_no_tolerance(dtype: Dtype, side: int) -> None:
    A, b = laplacian(side), np.ones(side**2)
    assert_close(keel.solve(A.astype(dtype), b.astype(dtype)), spsolve(A, b).astype(dtype), 1e-4)


@pytest.mark.parametrize("options", [{}, {"precond": "amg"}, {"solver": "cg"}, {"precond": "jacobi"}])
def test_penalty_rows_hide_nothing(options: dict[str, str]) -> None:
    held = 1e30 * (np.arange(400) < 20)
    A, b = neumann(20) + sp.diags_array(held), held + 1 / 400
    assert_close(keel.Solver(A, **options).solve(b).x, spsolve(A, b), 1e-5)


@pytest.mark.parametrize("seed", range(40))
def test_a_random_system_is_solved_as_by_superlu(seed: int) -> None:
    generator = np.random.default_rng(seed)
    n = int(generator.integers(2, 150))
    rows, columns = generator.integers(n, size=(2, 3 * n))
    A = sp.csr_array((generator.standard_normal(3 * n), (rows, columns)), shape=(n, n))
    A += sp.diags_array(generator.uniform(1, 2, n)).tocsr()[generator.permutation(n)]
    b = generator.standard_normal(n)
    assert_close(keel.Solver(A).solve(b).x, spsolve(A, b), 1e-8)


def test_the_part_of_b_that_no_x_can_match_is_reported() -> None:
    solver = keel.Solver(neumann(10), null_space="constant")
    b = 1 + 0.01 * np.cos(np.arange(100))
    assert solver.solve(b).incompatibility == pytest.approx(abs(b.sum()) / 10 / np.linalg.norm(b))
    assert solver.solve(b - b.mean()).incompatibility < 1e-13


def test_a_null_space_that_is_none_raises() -> None:
    with pytest.raises(ValueError, match="null vector 0 .* is none"):
        keel.solve(laplacian(4), np.ones(16), null_space="constant")


def test_an_operator_that_finds_no_solution_raises_unless_it_was_limited() -> None:
    with pytest.raises(keel.SolveError, match="singular") as caught:
        keel.Solver(neumann(10)) @ np.ones(100)
    assert caught.value.status == "singular"
    assert (keel.Solver(laplacian(10), precond="jacobi", max_iterations=2) @ np.ones(100)).all()


def test_a_failure_keeps_the_best_x() -> None:
    A, b = laplacian(10), random(100)
    with pytest.raises(keel.SolveError, match="stagnation") as caught:
        keel.solve(A, b, rtol=1e-30)
    assert_close(caught.value.x, spsolve(A, b), 1e-13)


def test_real_factors_take_a_complex_b() -> None:
    A, B = general(5), random((25, 2), np.complex128)
    expected = np.linalg.solve(A.toarray(), B)
    assert_close(keel.DirectSolver(A).solve(B), expected)
    assert_close(keel.Solver(A, precond="ilu0", rtol=1e-10).solve(B, B).x, expected)


@pytest.mark.parametrize("kind", [keel.Solver, keel.DirectSolver, keel.Amg, keel.Ilu0, keel.Ic0, keel.SpmvOperator])
def test_an_entry_that_scipy_drops_counts_as_zero(kind: type[keel.Solver]) -> None:
    A, b = definite(4), random(16)
    fewer = A + sp.csr_array(([1.0, 1.0], ([0, 1], [1, 0])), shape=A.shape)
    assert fewer.nnz == A.nnz - 2
    updated = kind(A)
    updated.update_values(fewer)
    assert_close(updated @ b, kind(fewer) @ b, 1e-6)
