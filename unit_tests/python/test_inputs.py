"""The forms in which matrices and vectors may come, and those that are refused."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
import scipy
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator
from support import Array, Dtype, assert_close, general, laplacian, random, tolerance

import keel
from keel._arrays import operands

OPERATORS = [keel.Solver, keel.Amg, keel.DirectSolver, keel.Ilu0, keel.Ic0, keel.SpmvOperator]


class Tensor:
    """Another library's array, which offers DLPack alone. This module stands for the library."""

    def __init__(self, array: Array, device: int = 1) -> None:
        self.array, self.device = array, device

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device, 0


def from_dlpack(array: Array) -> Tensor:
    return Tensor(np.from_dlpack(array))


@pytest.mark.parametrize("form", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
@pytest.mark.parametrize("family", ["array", "matrix"])
def test_every_format_of_scipy_is_taken(form: str, family: str) -> None:
    A, x = general(6), random(36)
    assert_close(keel.SpmvOperator(getattr(sp, f"{form}_{family}")(A)) @ x, A @ x)


def test_wide_unsorted_and_repeated_indices_are_taken_and_left_alone() -> None:
    columns = np.array([1, 0, 1, 1], np.int64)
    A = sp.csr_array(([1.0, 2.0, 3.0, 5.0], columns.copy(), np.array([0, 3, 4], np.int64)))
    assert A.indices.dtype == np.int64
    assert np.array_equal(keel.SpmvOperator(A) @ np.eye(2), [[2, 4], [0, 5]])
    assert np.array_equal(A.indices, columns)


def repeats(form: str, values: Array) -> Any:
    """A 2 x 2 matrix with the first two values at (1, 1), and the third at (1, 0)."""
    if form == "coo":
        return sp.coo_array((values, ([1, 1, 1], [1, 1, 0])))
    if form == "csc":
        return sp.csc_array((values[::-1], [1, 1, 1], [0, 1, 3]))
    if form == "bsr":
        return sp.bsr_array((values.reshape(3, 1, 1), [1, 1, 0], [0, 0, 3]))
    return sp.csr_array((values, [1, 1, 0], [0, 0, 3]))


@pytest.mark.parametrize("form", ["bsr", "coo", "csc", "csr"])
@pytest.mark.parametrize("small", [np.bool_, np.int8, np.uint8, np.int16, np.uint16, np.int32, np.int64, np.uint64])
def test_repeated_integers_are_added_as_in_scipys_product(form: str, small: Any) -> None:
    most = 1 if small is np.bool_ else np.iinfo(small).max
    A = repeats(form, np.array([most, most, 1], small))
    expected = np.array([[0, 0], [1, 2.0 * most]])
    product = keel.SpmvOperator(A)
    assert np.array_equal(product @ np.eye(2), expected)
    product.update_values(A)
    assert np.array_equal(product @ np.eye(2), expected)
    assert np.array_equal(keel.DirectSolver(np.eye(2)).solve(A), expected)
    assert A.nnz == 3 and A.dtype == small and np.array_equal(A @ np.eye(2), expected)


def test_a_stale_claim_of_sorted_rows_is_not_trusted() -> None:
    A = sp.csr_array([[1.0, 2.0], [3.0, 4.0]])
    assert A.has_canonical_format
    A.indices[:2] = 1, 0
    assert np.array_equal(keel.SpmvOperator(A) @ np.eye(2), [[2, 1], [3, 4]])


@pytest.mark.parametrize("form", ["coo", "csr"])
def test_another_librarys_matrix_is_asked_for_its_arrays_alone(form: str) -> None:
    """CuPy would compile kernels to check, sort or add."""
    given = repeats(form, np.array([1.0, 2.0, 5.0]))
    names = ("row", "col") if form == "coo" else ("indptr", "indices")
    A = SimpleNamespace(check_format=None, **{name: getattr(given, name) for name in ("shape", "data", *names)})
    A.tocsr = None if form == "coo" else lambda: A
    assert np.array_equal(keel.SpmvOperator(A) @ np.eye(2), [[0, 0], [5, 3]])


@pytest.mark.parametrize("form", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
@pytest.mark.parametrize("family", ["array", "matrix"])
def test_sparse_columns_give_dense_ones(form: str, family: str) -> None:
    A, B = general(3), np.eye(9, 2)
    given, X = getattr(sp, f"{form}_{family}")(B), np.linalg.solve(A.toarray(), B)
    factors = keel.DirectSolver(A)
    for x in keel.solve(A, given), factors.solve(given), factors @ given, factors.matmat(given):
        assert type(x) is np.ndarray
        assert_close(x, X, rtol=1e-7)
    assert keel.Solver(A).solve(A @ B, x0=given).iterations == 0


@pytest.mark.skipif(np.lib.NumpyVersion(scipy.__version__) < "1.14.0", reason="sparse arrays have two dimensions")
@pytest.mark.parametrize("form", ["coo", "csr", "dok"])
def test_a_sparse_vector_gives_a_dense_one(dtype: Dtype, form: str) -> None:
    A, b = general(3, dtype), np.eye(9, dtype=dtype)[4]
    given, factors = sp.coo_array(b).asformat(form), keel.DirectSolver(A)
    for x in keel.solve(A, given, rtol=tolerance(dtype)), factors @ given, factors.matvec(given):
        assert x.dtype == dtype
        assert_close(A @ x, b)


needs_single = pytest.mark.skipif("float32" not in keel.dtypes, reason="keel was not built for float32")
NARROWINGS: dict[str, Callable[[Any, Array], object]] = {
    "b": lambda A, v: keel.DirectSolver(A).solve(v),
    "x": lambda A, v: keel.SpmvOperator(A) @ v,
    "x0": lambda A, v: keel.Solver(A).solve(np.ones(v.shape), x0=v),
    "near_null": lambda A, v: keel.Amg(A, near_null=v),
    "null_space": lambda A, v: keel.Solver(A, null_space=v),
}
OUT_OF_RANGE = [(1e-50, "small"), (-1e-42, "small"), (1e39, "large"), (-1e300, "large")]


@needs_single
@pytest.mark.parametrize("name", NARROWINGS)
@pytest.mark.parametrize(("size", "fault"), OUT_OF_RANGE)
def test_a_column_outside_the_dtypes_range_is_refused(name: str, size: float, fault: str) -> None:
    A, v = laplacian(2).astype(np.float32), np.array([0, size, size, 0])
    with pytest.raises(ValueError, match=f"^{name} is too {fault} for float32"):
        NARROWINGS[name](A, v)
    with pytest.raises(ValueError, match=f"^column 1 of {name} is too {fault} for float32"):
        NARROWINGS[name](A, np.column_stack([np.ones(4), v]))


@needs_single
@pytest.mark.parametrize(("size", "fault"), OUT_OF_RANGE)
def test_new_values_outside_the_dtypes_range_are_refused(size: float, fault: str) -> None:
    A, x = laplacian(2), np.ones(4, np.float32)
    product = keel.SpmvOperator(A.astype(np.float32))
    with pytest.raises(ValueError, match=f"^A is too {fault} for float32"):
        product.update_values(size * A)
    with pytest.raises(ValueError, match=f"^x is too {fault} for complex64"):
        product @ np.full(4, size * 1j)
    assert np.array_equal(product @ x, A @ x)


@needs_single
def test_only_what_the_conversion_spoils_is_refused() -> None:
    identity = keel.SpmvOperator(np.eye(2, dtype=np.float32))
    for x in [1, 1e-50], [0, 0], [np.inf, 1], [np.nan, 1], [3e38 + 3e38j, 0], [1 + 1e-50j, 1], np.float32([1e-42, 0]):
        assert np.array_equal(identity @ np.array(x), np.array(x, np.complex64), equal_nan=True)
    with pytest.raises(ValueError, match="too large"):
        identity @ np.array([np.nan, 1e39])


def test_any_strides_alignment_and_byte_order_are_taken(dtype: Dtype) -> None:
    A, x = general(5, dtype), random(25, dtype)
    A.data.flags.writeable = A.indices.flags.writeable = x.flags.writeable = False
    product = keel.SpmvOperator(A)
    forms = [x, x[::-1], np.repeat(x, 2)[::2], np.broadcast_to(x[0], 25), x.astype(dtype.newbyteorder())]
    forms += [np.frombuffer(bytes(skip) + x.tobytes(), dtype, offset=skip) for skip in (1, dtype.itemsize // 2)]
    for form in forms:
        assert_close(product @ form, A @ form.astype(dtype))


def test_a_dlpack_array_comes_back_as_its_own_kind() -> None:
    A, b = general(5), random(25)
    for x in keel.solve(A, Tensor(b), rtol=1e-12), keel.DirectSolver(A) @ Tensor(b):
        assert isinstance(x, Tensor)
        assert_close(A @ x.array, b)


def test_matvec_and_matmat_keep_the_kind_of_array() -> None:
    """CuPy's solvers call `matvec` with a vector, or with one column."""
    A = general(3)[:5]
    product = keel.SpmvOperator(A)
    for call, shape in (product.matvec, (9,)), (product.matvec, (9, 1)), (product.matmat, (9, 3)):
        assert_close(call(Tensor(random(shape))).array, A @ random(shape))
    assert_close(product.matvec(Tensor(random((9, 9)))).array, random((9, 9)) @ A.T)
    assert_close((product @ Tensor(random((2, 9, 3)))).array, A.toarray() @ random((2, 9, 3)))
    for call in product.matvec, product.matmat:
        for shape in (), (8,), (3, 3), (9, 3, 3):
            with pytest.raises(ValueError, match="x must have shape"):
                call(Tensor(np.ones(shape)))


def csr_tensor(shape: tuple[int, int], offsets: Array, columns: Array, values: Array) -> Any:
    return SimpleNamespace(
        shape=shape,
        is_sparse_csr=True,
        crow_indices=lambda: Tensor(offsets),
        col_indices=lambda: Tensor(columns),
        values=lambda: Tensor(values),
    )


def test_a_csr_tensor_may_be_unsorted_and_have_repeats(dtype: Dtype) -> None:
    offsets, columns, values = np.int32([0, 3, 4]), np.int32([1, 0, 1, 1]), np.array([1, 2, 3, 5], dtype)
    product = keel.SpmvOperator(csr_tensor((2, 2), offsets, columns, values))
    assert np.array_equal(product @ np.eye(2), [[2, 4], [0, 5]])
    assert columns.tolist() == [1, 0, 1, 1] and values.tolist() == [1, 2, 3, 5]
    product.update_values(csr_tensor((2, 2), offsets, columns, 2 * values))
    assert np.array_equal(product @ np.eye(2), [[4, 8], [0, 10]])
    columns[3] = -1
    with pytest.raises(ValueError, match="row 1 has column -1"):
        keel.SpmvOperator(csr_tensor((2, 2), offsets, columns, values))
    offsets[1] = 9
    with pytest.raises(ValueError, match="row 1 starts at offset 9"):
        keel.SpmvOperator(csr_tensor((2, 2), offsets, columns, values))


def test_a_csr_tensor_is_taken_and_checked() -> None:
    A, x = general(5), random(25)
    columns = A.indices.astype(np.int64)
    tensor = csr_tensor(A.shape, A.indptr, columns, A.data)
    assert_close(keel.SpmvOperator(tensor) @ x, A @ x)
    for column, message in (25, "row 0 has column 25"), (2**32, "out of range"):
        columns[0] = column
        with pytest.raises(ValueError, match=message):
            keel.SpmvOperator(tensor)


@pytest.mark.skipif(keel.backend == "Cuda", reason="this build takes device arrays")
@pytest.mark.parametrize("device", [2, 13], ids=["device", "managed"])
def test_a_device_array_is_refused_without_cuda(device: int) -> None:
    with pytest.raises(ValueError, match=f"on a CUDA device, and keel was built for {keel.backend}"):
        keel.solve(laplacian(2), Tensor(np.ones(4), device))


@pytest.mark.parametrize("kind", OPERATORS)
def test_an_empty_matrix_is_taken(kind: Any) -> None:
    for A in sp.csr_array((0, 0)), sp.coo_array((0, 0)):
        assert (kind(A) @ np.zeros(0)).shape == (0,)


@pytest.mark.parametrize("kind", OPERATORS[:-1])
def test_a_matrix_that_must_be_square_is_checked(kind: Any) -> None:
    with pytest.raises(ValueError, match="rows.*cols"):
        kind(laplacian(3)[:5])


@pytest.mark.parametrize(
    ("A", "error", "message"),
    [
        (None, TypeError, "is NoneType"),
        ("A.mtx", TypeError, "array of numbers"),
        (np.ones(4), ValueError, r"two dimensions, and has shape \(4,\)"),
        (aslinearoperator(np.eye(4)), TypeError, "needs the entries of A"),
        (np.eye(4, dtype=np.longdouble), TypeError, "keel was built for"),
        (sp.coo_array((4, 2**31)), ValueError, "2147483648 rows or columns"),
    ],
)
def test_a_wrong_matrix_is_named(A: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        keel.solve(A, np.ones(4))


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize(("array", "value"), [("indices", -1), ("indices", 2**32), ("indptr", 10**9)])
def test_corrupt_indices_are_refused(form: str, array: str, value: int) -> None:
    A = laplacian(3).asformat(form)
    A.indices, A.indptr = A.indices.astype(np.int64), A.indptr.astype(np.int64)
    getattr(A, array)[2] = value
    with pytest.raises(ValueError, match="ind|row . has column|row . starts at offset"):
        keel.SpmvOperator(A)
    with pytest.raises(ValueError, match="ind"):
        keel.solve(laplacian(3), A)


@pytest.mark.parametrize("array", ["row", "col"])
@pytest.mark.parametrize("value", [-1, 9])
def test_corrupt_triplets_are_refused(array: str, value: int) -> None:
    A = laplacian(3).tocoo()
    getattr(A, array)[2] = value
    with pytest.raises(ValueError, match="triplet 2 .* outside the 9 x 9 matrix"):
        keel.SpmvOperator(A)


@pytest.mark.parametrize(
    ("b", "error", "message"),
    [
        (np.ones(5), ValueError, r"b must have shape \(4,\) or \(4, k\), and has shape \(5,\)"),
        (np.ones((4, 1, 1)), ValueError, "b must have shape"),
        (1.0, ValueError, r"has shape \(\)"),
        (["a"] * 4, TypeError, "b must be an array of numbers"),
        (laplacian(3), ValueError, r"has shape \(9, 9\)"),
    ],
)
def test_a_wrong_vector_is_named(b: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        keel.Solver(laplacian(2)).solve(b)


def test_complex_values_are_not_dropped() -> None:
    solver = keel.Solver(laplacian(2))
    with pytest.raises(TypeError, match="x0 is of complex128, which cannot be converted to float64"):
        solver.solve(np.ones(4), x0=np.ones(4, complex))
    with pytest.raises(TypeError, match="A is of complex128, which cannot be converted to float64"):
        solver.update_values(1j * laplacian(2))


def test_a_complex_guess_is_split_as_b_is() -> None:
    b, x0 = np.array([[1 + 2j, 3 + 4j]]), np.array([[5 + 6j, 7 + 8j]])
    B, X, result = operands("b", b, (1, 1), np.dtype(float), x0)
    assert B.tolist() == [[1, 3, 2, 4]] and X.tolist() == [[5, 7, 6, 8]]
    X += B
    assert np.array_equal(result(), x0 + b)
    assert operands("b", b, (1, 1), np.dtype(float), x0.real)[1].tolist() == [[5, 7, 0, 0]]
    with pytest.raises(ValueError, match="x0 has 1 columns, and b has 2"):
        operands("b", b, (1, 1), np.dtype(float), x0[:, 0])
