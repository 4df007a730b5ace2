"""CuPy's and PyTorch's arrays on a CUDA device. They are skipped for any other backend, or without those libraries."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
from support import Dtype, assert_close, definite, general, random, tolerance

import keel

if keel.backend != "Cuda":
    pytest.skip("keel was not built for CUDA", allow_module_level=True)
cupy = pytest.importorskip("cupy")
cupy_sparse = pytest.importorskip("cupyx.scipy.sparse")
linalg = pytest.importorskip("cupyx.scipy.sparse.linalg")
torch: Any = import_module("torch") if find_spec("torch") else None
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
    kind = torch and torch.Tensor

    @staticmethod
    def dense(array: Any) -> Any:
        return torch.as_tensor(array, device="cuda")

    @staticmethod
    def sparse(A: Any) -> Any:
        return torch.sparse_csr_tensor(
            *map(ByTorch.dense, (A.indptr, A.indices, A.data)), A.shape, check_invariants=False
        )

    @staticmethod
    def to_host(array: Any) -> Any:
        assert array.is_cuda
        return array.cpu().numpy()

    @staticmethod
    def side_stream() -> Any:
        return torch.cuda.stream(torch.cuda.Stream())


@pytest.fixture(params=[ByCupy, pytest.param(ByTorch, marks=pytest.mark.skipif(not torch, reason="no PyTorch"))])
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
    assert [size for size in sizes if size > 0] == [8 * A.shape[0]]


FIRST_CALLS = """
import sys
from pathlib import Path
import cupy, cupyx.scipy.sparse, keel, numpy as np, scipy.sparse as sp

def kernels():
    return {path for path in Path(sys.argv[1]).rglob("*") if path.is_file()}

line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(50, 50), format="csr")
unsorted = sp.csr_matrix((line.data[::-1].copy(), line.indices[::-1].copy(), line.indptr))[::-1]
assert not unsorted.has_sorted_indices
matrices = [cupyx.scipy.sparse.csr_matrix(A) for A in (line, unsorted)]
matrices += [cupyx.scipy.sparse.coo_matrix(line.tocoo()), cupyx.scipy.sparse.csc_matrix(line.tocsc())]
b = cupy.asarray(np.ones(50))
before = kernels()
for A in matrices:
    for x in keel.solve(A, b), keel.DirectSolver(A).matvec(b):
        assert np.allclose(line @ x.get(), 1)
    assert kernels() == before, f"CuPy compiled for {A.format}"
cupy.arcsinh(b)
assert kernels() > before, "the cache does not show what CuPy compiles"
"""


def test_the_first_calls_make_cupy_compile_nothing(tmp_path: Path) -> None:
    environment = {**os.environ, "CUPY_CACHE_DIR": str(tmp_path), "CUPY_CACHE_IN_MEMORY": "0"}
    subprocess.run([sys.executable, "-c", FIRST_CALLS, str(tmp_path)], env=environment, check=True, timeout=200)


def test_unsorted_and_repeated_entries_are_taken_and_left_alone(library: Any, dtype: Dtype) -> None:
    A = library.sparse(sp.csr_matrix((np.array([1, 2, 3, 5], dtype), [1, 0, 1, 1], [0, 3, 4])))
    columns, values = (A.indices, A.data) if library is ByCupy else (A.col_indices(), A.values())
    before = library.to_host(columns), library.to_host(values)
    assert np.array_equal(keel.SpmvOperator(A) @ np.eye(2), [[2, 4], [0, 5]])
    assert np.array_equal(library.to_host(columns), before[0]) and np.array_equal(library.to_host(values), before[1])
    columns[3] = 2
    with pytest.raises(ValueError, match="row 1 has column 2"):
        keel.SpmvOperator(A)


@pytest.mark.parametrize("form", ["coo", "csc", "csr"])
def test_cupys_formats_serve_as_a_and_as_b(form: str) -> None:
    A, B = general(5), np.eye(25, 2)
    matrix, sides, guess = (ByCupy.sparse(sp.csr_matrix(M)).asformat(form) for M in (A, B, 2 * B))
    for x in keel.solve(matrix, sides, guess, rtol=1e-10), keel.DirectSolver(matrix) @ sides:
        assert isinstance(x, cupy.ndarray)
        assert_close(A @ x.get(), B)


def test_cupys_repeated_booleans_are_added() -> None:
    index = cupy.asarray(np.zeros(2, np.int32))
    A = cupy_sparse.coo_matrix((cupy.asarray(np.ones(2, bool)), (index, index)), shape=(1, 1))
    assert keel.SpmvOperator(A) @ np.ones(1) == 2


@pytest.mark.parametrize("shape", [(25,), (25, 3), (2, 25, 3)])
def test_a_real_operator_takes_complex_columns_and_stacks(library: Any, shape: tuple[int, ...]) -> None:
    A, x = general(5), random(shape, np.complex128)
    assert_close(library.to_host(keel.SpmvOperator(A) @ library.dense(x)), A.toarray() @ x)


@pytest.mark.skipif("float32" not in keel.dtypes, reason="keel was not built for float32")
def test_a_vector_outside_the_dtypes_range_is_refused(library: Any) -> None:
    identity = keel.SpmvOperator(np.eye(2, dtype=np.float32))
    assert library.to_host(identity @ library.dense(np.array([1, 1e-50]))).tolist() == [1, 0]
    for size, fault in (1e-50, "small"), (1e39, "large"):
        with pytest.raises(ValueError, match=f"x is too {fault} for float32"):
            identity @ library.dense(np.full(2, size))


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


@pytest.mark.parametrize(("method", "options"), [("cg", {"maxiter": 30}), ("gmres", {"restart": 20, "maxiter": 60})])
def test_cupys_solvers_take_keels_operators(method: str, options: dict[str, int]) -> None:
    A = ByCupy.sparse(definite(100))
    b = ByCupy.dense(random(A.shape[0]))
    M = keel.Amg(A, full_precision=True)
    for product, cycle in (A, M), (keel.SpmvOperator(A), M), (A, linalg.LinearOperator(A.shape, M.dot, dtype=A.dtype)):
        x, info = getattr(linalg, method)(product, b, M=cycle, rtol=1e-8, **options)
        assert info == 0
        assert cupy.linalg.norm(b - A @ x) <= 2e-8 * cupy.linalg.norm(b)


def test_cupys_lobpcg_takes_keels_operators() -> None:
    A = definite(20)
    start = ByCupy.dense(random((400, 3)))
    values, _ = linalg.lobpcg(keel.SpmvOperator(A), start, M=keel.Amg(A), largest=False, tol=1e-6, maxiter=60)
    assert_close(np.sort(values.get()), np.linalg.eigvalsh(A.toarray())[:3], rtol=1e-6)


def test_wrong_arrays_are_refused(library: Any) -> None:
    A = definite(5)
    with pytest.raises(ValueError, match="must have shape"):
        keel.solve(library.sparse(A), library.dense(np.ones(7)))
    with pytest.raises(TypeError, match="CSR"):
        keel.solve(library.dense(A.toarray()), library.dense(np.ones(25)))
    with pytest.raises(TypeError, match="cannot be converted"):
        keel.Solver(library.sparse(A)).update_values(library.sparse(1j * A))
