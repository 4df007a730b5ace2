"""CuPy's and PyTorch's arrays on a CUDA device. They are skipped for any other backend, or without those libraries."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pytest
from support import Dtype, assert_close, definite, general, random, tolerance

import keel

if keel.backend != "Cuda":
    pytest.skip("keel was not built for CUDA", allow_module_level=True)
cupy = pytest.importorskip("cupy")
cupy_sparse = pytest.importorskip("cupyx.scipy.sparse")
torch = pytest.importorskip("torch")
# PyTorch warns that its sparse tensors are new, and that it does not check them.
pytestmark = pytest.mark.filterwarnings("ignore:Sparse:UserWarning")


class ByCupy:
    kind = cupy.ndarray
    dense = staticmethod(cupy.asarray)
    sparse = staticmethod(cupy_sparse.csr_matrix)
    to_host = staticmethod(cupy.asnumpy)

    @staticmethod
    def side_stream() -> Any:
        return cupy.cuda.Stream(non_blocking=True)


class ByTorch:
    kind = torch.Tensor

    @staticmethod
    def dense(array: Any) -> Any:
        return torch.as_tensor(array, device="cuda")

    @staticmethod
    def sparse(A: Any) -> Any:
        return torch.sparse_csr_tensor(
            *map(ByTorch.dense, (A.indptr, A.indices, A.data)), A.shape, check_invariants=True
        )

    @staticmethod
    def to_host(array: Any) -> Any:
        assert array.is_cuda
        return array.cpu().numpy()

    @staticmethod
    def side_stream() -> Any:
        return torch.cuda.stream(torch.cuda.Stream())


@pytest.fixture(params=[ByCupy, ByTorch])
def library(request: pytest.FixtureRequest) -> Any:
    return request.param


@contextmanager
def cupys_allocations() -> Iterator[list[int]]:
    sizes: list[int] = []

    def allocate(size: int) -> Any:
        sizes.append(size)
        return cupy.get_default_memory_pool().malloc(size)

    with cupy.cuda.using_allocator(allocate):
        yield sizes


@pytest.mark.parametrize("shape", [(), (3,)])
@pytest.mark.parametrize("make", [definite, general])
def test_a_solve_returns_the_callers_kind_of_array(library: Any, dtype: Dtype, make: Any, shape: tuple[int]) -> None:
    A = make(40, dtype)
    b = A @ random((A.shape[0], *shape), dtype)
    x = keel.solve(library.sparse(A), library.dense(b), rtol=tolerance(dtype))
    assert isinstance(x, library.kind)
    assert_close(A @ library.to_host(x), b)


def test_operators_agree_with_those_made_on_the_host(library: Any, dtype: Dtype) -> None:
    A = definite(40, dtype)
    x = random(A.shape[0], dtype)
    for make in (keel.SpmvOperator, keel.Amg, keel.Ilu0, keel.Ic0, keel.DirectSolver):
        operator = make(library.sparse(A))
        assert_close(library.to_host(operator @ library.dense(x)), make(A) @ x)
        operator.update_values(library.sparse(2 * A))
        assert_close(library.to_host(operator @ library.dense(x)), make(2 * A) @ x)


def test_batched_cholesky(library: Any, dtype: Dtype) -> None:
    roots = random((50, 6, 6), dtype)
    stack = roots @ roots.conj().swapaxes(1, 2) + np.eye(6, dtype=dtype)
    b = random((50, 6, 2), dtype)
    factors, info = keel.potrf_batched(library.dense(stack))
    assert not library.to_host(info).any()
    assert_close(stack @ library.to_host(keel.potrs_batched(factors, library.dense(b))), b)


def test_nothing_is_allocated_but_the_result(library: Any) -> None:
    A = definite(200)
    matrix, x = library.sparse(A), library.dense(random(A.shape[0]))
    with cupys_allocations() as sizes:
        keel.SpmvOperator(matrix) @ x
    # CuPy takes a byte for each row to learn that the rows are sorted.
    assert [size for size in sizes if size > A.shape[0]] == [8 * A.shape[0]]


def test_keel_waits_for_the_callers_stream(library: Any) -> None:
    A = definite(40)
    operator = keel.SpmvOperator(A)
    ones = np.ones(A.shape[0])
    mean = library.dense(np.full((4096, 4096), 1 / 4096))
    x = library.dense(0 * ones)
    for turn in (1, 2, 3):
        cupy.cuda.Device().synchronize()
        with library.side_stream():
            slow = mean
            for _ in range(20):
                slow = slow @ mean
            x += 4096 * slow[0, : len(ones)]
            found = library.to_host(operator @ x)
        assert_close(found, A @ (turn * ones))


def test_cupys_cg_takes_a_cycle_as_its_preconditioner() -> None:
    linalg = pytest.importorskip("cupyx.scipy.sparse.linalg")
    A = ByCupy.sparse(definite(100))
    b = ByCupy.dense(random(A.shape[0]))
    M = linalg.LinearOperator(A.shape, matvec=keel.Amg(A).dot, dtype=A.dtype)
    x, info = linalg.cg(A, b, M=M, rtol=1e-8, maxiter=30)
    assert info == 0
    assert cupy.linalg.norm(b - A @ x) <= 2e-8 * cupy.linalg.norm(b)


def test_wrong_arrays_are_refused(library: Any) -> None:
    A = definite(5)
    with pytest.raises(ValueError, match="must have shape"):
        keel.solve(library.sparse(A), library.dense(np.ones(7)))
    with pytest.raises(TypeError, match="CSR"):
        keel.solve(library.dense(A.toarray()), library.dense(np.ones(25)))
    with pytest.raises(TypeError, match="cannot be converted"):
        keel.Solver(library.sparse(A)).solve(library.dense(np.ones(25, complex)))
