from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import eigsh
from support import Dtype, assert_close, definite, general, laplacian, random

import keel


@pytest.mark.parametrize("trans", ["N", "T", "H"])
@pytest.mark.parametrize("shape", [(81,), (81, 3)])
def test_a_solve_agrees_with_lapack(dtype: Dtype, trans: Any, shape: tuple[int, ...]) -> None:
    A, b = general(9, dtype), random(shape, dtype)
    dense = {"N": A, "T": A.T, "H": A.conj().T}[trans].toarray()
    assert_close(keel.DirectSolver(A).solve(b, trans), np.linalg.solve(dense, b))


def test_the_kind_suits_the_matrix(dtype: Dtype) -> None:
    A = definite(6, dtype)
    indefinite = A - sp.diags_array(np.arange(36) % 2 * 9, dtype=dtype)
    solvers = [keel.DirectSolver(matrix) for matrix in (A, indefinite, general(6, dtype))]
    assert [solver.kind for solver in solvers] == ["cholesky", "ldl", "lu"]
    eigenvalues = np.linalg.eigvalsh(indefinite.toarray())
    assert solvers[1].inertia() == keel.Inertia(sum(eigenvalues > 0), sum(eigenvalues < 0), 0)
    assert solvers[2].inertia() is None
    assert keel.DirectSolver(A, kind="lu").kind == "lu"
    with pytest.raises(keel.PivotError):
        keel.DirectSolver(indefinite, kind="cholesky")


def test_the_figures_agree_with_numpy(dtype: Dtype) -> None:
    A = random((10, 10), dtype)
    factors = keel.DirectSolver(A)
    assert factors.nnz == 100
    assert factors.log_determinant() == pytest.approx(np.linalg.slogdet(A).logabsdet, rel=1e-4)
    assert 0.3 < factors.condition() / abs(np.linalg.cond(A, 1)) < 1.001


def test_single_precision_factors_give_a_double_precision_solve() -> None:
    A, b = general(9), random(81)
    factors = keel.DirectSolver(A, single_precision=True)
    assert np.linalg.norm(A @ (factors @ b) - b) > 1e-9
    assert_close(A @ factors.solve(b), b, rtol=1e-13)


def test_a_singular_matrix_solves_what_is_compatible() -> None:
    A = np.array([[1.0, 3.0], [2.0, 6.0]])
    factors = keel.DirectSolver(A)
    assert factors.rank == 1
    assert_close(abs(factors.null_space()), np.array([[3], [1]]) / np.sqrt(10))
    assert_close(abs(factors.null_space("T")), np.array([[2], [1]]) / np.sqrt(5))
    assert_close(A @ factors.solve([1.0, 2.0]), np.array([1.0, 2.0]))
    with pytest.raises(keel.SolveError, match="depends on the others") as caught:
        factors.solve([1.0, 0.0])
    assert caught.value.status == "singular"
    assert keel.DirectSolver(np.eye(3)).null_space().shape == (3, 0)


def test_one_triangle_stands_for_a_complex_symmetric_matrix() -> None:
    A, b = laplacian(9) - (1 + 0.1j) * sp.eye_array(81), random(81, np.complex128)
    x = np.linalg.solve(A.toarray(), b)
    factors = keel.DirectSolver(sp.triu(A), mirror="symmetric")
    assert factors.kind == "ldlt"
    assert_close(factors.solve(b), x)
    assert_close(keel.solve(sp.tril(A), b, mirror="symmetric"), x)
    with pytest.raises(ValueError, match="on both sides"):
        keel.DirectSolver(A, mirror="symmetric")


def test_the_factors_alone_serve_arpack_inside_the_spectrum() -> None:
    sides = [sp.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(n, n)) for n in (30, 32)]
    A = sp.kronsum(*sides, "csr")
    exact = sorted(np.linalg.eigvalsh(A.toarray()), key=abs)[:4]
    found = eigsh(A, 4, sigma=0, OPinv=keel.DirectSolver(A), v0=random(960))[0]
    assert_close(np.sort(found), np.sort(exact), rtol=1e-8)


def test_misuse_is_named() -> None:
    with pytest.raises(MemoryError):
        keel.DirectSolver(laplacian(30), memory_limit=1000)
    with pytest.raises(ValueError, match="memory_limit is -1"):
        keel.DirectSolver(laplacian(3), memory_limit=-1)
    with pytest.raises(ValueError, match="kind is 'qr'"):
        keel.DirectSolver(laplacian(3), kind="qr")  # type: ignore[arg-type]
    with pytest.raises(ValueError, match="trans is 'C'"):
        keel.DirectSolver(laplacian(3)).solve(np.ones(9), "C")  # type: ignore[arg-type]
