from typing import Any
from unittest.mock import Mock

import numpy as np
import pytest
import scipy
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, cg, eigsh, gmres
from support import Array, Dtype, assert_close, definite, general, laplacian, random, tolerance

import keel

INVERSES = [keel.Amg, keel.Ilu0, keel.Ic0, keel.DirectSolver]


def iterations_of_cg(A: Any, b: Array, M: Any) -> int:
    steps: list[Array] = []
    x, info = cg(A, b, M=M, rtol=tolerance(b.dtype), callback=steps.append)
    assert info == 0
    assert_close(A @ x, b)
    return len(steps)


@pytest.mark.parametrize("shape", [(50,), (50, 1), (50, 4), (50, 0)])
def test_the_planned_product_agrees_with_scipy(dtype: Dtype, shape: tuple[int, ...]) -> None:
    A, x = general(8, dtype)[:, :50], random(shape, dtype)
    product = keel.SpmvOperator(A)
    assert isinstance(product, LinearOperator) and (product.shape, product.dtype) == (A.shape, dtype)
    assert_close(product @ x, A @ x)


takes_stacks = pytest.mark.skipif(np.lib.NumpyVersion(scipy.__version__) < "1.18.0", reason="SciPy refuses a stack")


@takes_stacks
@pytest.mark.parametrize("shape", [(9, 9), (1, 9), (2, 3, 9), (0, 9)])
def test_matvec_takes_a_stack_of_rows(shape: tuple[int, ...]) -> None:
    A, rows = general(3)[:5], random(shape)
    assert_close(keel.SpmvOperator(A).matvec(rows), rows @ A.toarray().T)


@takes_stacks
@pytest.mark.parametrize("shape", [(2, 9, 3), (9, 9, 9), (2, 3, 9, 1), (0, 9, 2), (2, 9, 0)])
def test_matmat_takes_a_stack_of_matrices(dtype: Dtype, shape: tuple[int, ...]) -> None:
    A, stack = general(3)[:5], random(shape, dtype)
    product = keel.SpmvOperator(A)
    for found in product.matmat(stack), product @ stack, (product + product) @ stack / 2:
        assert_close(found, A.toarray() @ stack)


@pytest.mark.parametrize("shape", [(25,), (25, 3), (25, 0)])
def test_any_operator_takes_complex_vectors_in_one_pass(dtype: Dtype, shape: tuple[int, ...]) -> None:
    A, x = general(5, dtype)[:20], random(shape, np.complex128)
    product = keel.SpmvOperator(A)
    product._native = native = Mock(wraps=product._native)
    found = product @ x
    assert found.dtype == np.result_type(dtype, np.complex64) and native.apply.call_count == 1
    assert_close(found, A @ x)


def test_operators_combine_and_serve_eigensolvers() -> None:
    A, x = laplacian(8), random(64)
    product, factors = keel.SpmvOperator(A), keel.DirectSolver(A)
    assert_close((2 * product + product @ factors) @ x, 2 * A @ x + x)
    least = eigsh(product, k=1, sigma=0, OPinv=factors, v0=x, return_eigenvectors=False)
    assert_close(least, np.linalg.eigvalsh(A.toarray())[:1])


@pytest.mark.parametrize("kind", INVERSES)
def test_a_preconditioner_speeds_up_scipys_cg(dtype: Dtype, kind: Any) -> None:
    A, b = definite(30, dtype), random(900, dtype)
    assert iterations_of_cg(A, b, kind(A)) < iterations_of_cg(A, b, None) / 2


def test_multigrid_serves_scipys_gmres(dtype: Dtype) -> None:
    A, b = definite(30, dtype), random(900, dtype)
    x, info = gmres(A, b, M=keel.Amg(A, full_precision=True), rtol=tolerance(dtype), restart=15, maxiter=2)
    assert info == 0
    assert_close(A @ x, b)


@pytest.mark.parametrize("kind", [keel.Ilu0, keel.Ic0])
def test_incomplete_factors_equal_the_matrix_on_its_pattern(dtype: Dtype, kind: Any) -> None:
    A = definite(5, dtype).toarray()
    natural, coloured = (
        np.linalg.inv(kind(A, ordering=ordering) @ np.eye(25, dtype=dtype)) for ordering in ("natural", "multicolour")
    )
    assert_close(natural[A != 0], A[A != 0])
    assert_close(coloured[A != 0], A[A != 0])
    assert not np.allclose(natural, coloured, atol=0.01)


@pytest.mark.parametrize("kind", [*INVERSES, keel.SpmvOperator])
def test_new_values_act_like_a_new_object(dtype: Dtype, kind: Any) -> None:
    A, x = definite(20, dtype), random(400, dtype)
    updated = kind(A)
    updated.update_values(4 * A)
    assert_close(updated @ x, kind(4 * A) @ x, rtol=1e-4)
    with pytest.raises(ValueError, match="the analysed matrix"):
        updated.update_values(A @ A)


@pytest.mark.parametrize("kind", [*INVERSES, keel.SpmvOperator, keel.Solver])
def test_an_operator_keeps_nothing_of_the_matrix(kind: Any) -> None:
    A, x = laplacian(20), random(400)
    operator = kind(A)
    before = operator @ x
    A.data[:], A.indices[:], A.indptr[:] = np.nan, 0, 0
    assert np.array_equal(operator @ x, before)


@pytest.mark.parametrize("kind", [keel.Amg, keel.Ilu0, keel.Ic0, lambda A: keel.Solver(A, precond="jacobi")])
def test_a_missing_diagonal_names_its_row(kind: Any) -> None:
    with pytest.raises(keel.PivotError, match="row 2") as caught:
        kind(np.diag([1.0, 2.0, 0.0, 4.0]))
    assert caught.value.row == 2


def test_ic0_shifts_unless_it_may_not() -> None:
    A = np.array([[1.0, 2.0], [2.0, 1.0]])
    with pytest.raises(keel.PivotError):
        keel.Ic0(A, shift_on_failure=False)
    M = keel.Ic0(A)
    assert_close(M @ np.eye(2), np.linalg.inv(A + M.shift * np.eye(2)))


def test_the_summary_follows_the_options() -> None:
    A = laplacian(100)
    summary = keel.Amg(A).summary()
    assert summary.levels[0] == keel.AmgLevel(rows=10000, nnz=A.nnz) and len(summary.levels) > 2
    assert summary.operator_complexity == pytest.approx(sum(level.nnz for level in summary.levels) / A.nnz)
    assert keel.Amg(A, full_precision=True).summary().bytes > summary.bytes
    assert len(keel.Amg(A, direct_rows=9999).summary().levels) == 2
    assert len(keel.Amg(A, threshold=2).summary().levels) == 1


def test_rigid_body_modes_span_the_null_space_of_a_truss() -> None:
    points = random((6, 3))
    stretches = np.zeros((6, 6, 6, 3))
    for i, j in np.ndindex(6, 6):
        stretches[i, j, i], stretches[i, j, j] = points[i] - points[j], points[j] - points[i]
    modes = keel.rigid_body_modes(points)
    assert modes.shape == (18, 6) and np.linalg.matrix_rank(modes) == 6
    assert np.abs(stretches.reshape(36, 18) @ modes).max() < 1e-14


def test_near_null_vectors_and_blocks_speed_up_elasticity() -> None:
    pyamg = pytest.importorskip("pyamg")
    blocks, modes = pyamg.gallery.linear_elasticity((40, 40))
    A, b = sp.csr_array(blocks), random(3200)
    by_node = iterations_of_cg(A, b, keel.Amg(A, block=2))
    assert iterations_of_cg(A, b, keel.Amg(blocks)) == by_node < iterations_of_cg(A, b, keel.Amg(A, block=1))
    assert iterations_of_cg(A, b, keel.Amg(A)) == by_node
    assert iterations_of_cg(A, b, keel.Amg(blocks, near_null=modes)) < by_node
    solvers = [keel.Solver(blocks, precond="amg", near_null=vectors) for vectors in (modes, None)]
    assert solvers[0].solve(b).iterations < solvers[1].solve(b).iterations


def test_a_wrong_option_is_named() -> None:
    with pytest.raises(ValueError, match="ordering is 'rcm', and the choices are natural, multicolour"):
        keel.Ilu0(laplacian(3), ordering="rcm")  # type: ignore[arg-type]
    with pytest.raises(ValueError, match="nodes of 2 unknowns"):
        keel.Amg(laplacian(3), block=2)
    with pytest.raises(ValueError, match=r"\(nodes, 2\) or \(nodes, 3\)"):
        keel.rigid_body_modes(np.ones((5, 4)))
