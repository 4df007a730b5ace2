"""Seeded problems, and comparisons at a dtype's precision."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Dtype: TypeAlias = np.dtype[Any]


def random(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64, seed: int = 1) -> Array:
    real, imaginary = np.random.default_rng(seed).uniform(-1, 1, (2, *np.atleast_1d(shape)))
    return np.array(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def laplacian(side: int) -> sp.csr_array:
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line, format="csr"))


def neumann(side: int) -> sp.csr_array:
    A = laplacian(side)
    return sp.csr_array(A - sp.diags_array(A.sum(axis=1)))


def definite(side: int, dtype: DTypeLike = np.float64) -> sp.csr_array:
    """A grid's Laplacian, made Hermitian and not symmetric if the dtype is complex."""
    A = laplacian(side)
    if np.dtype(dtype).kind == "c":
        upper = sp.triu(A, 1)
        A = A + 0.01j * (upper - upper.T)
    return sp.csr_array(A, dtype=dtype)


def general(side: int, dtype: DTypeLike = np.float64) -> sp.csr_array:
    """Random entries on a grid's pattern, with a dominant diagonal."""
    A = laplacian(side).astype(dtype)
    A.data = random(A.nnz, dtype, seed=2)
    A.setdiag(A.diagonal() + 7)
    return A


def tolerance(dtype: DTypeLike) -> float:
    """A relative residual that the dtype reaches on these problems."""
    return 1e-10 if np.finfo(np.dtype(dtype)).bits == 64 else 1e-5


def assert_close(found: Array, expected: Array, rtol: float | None = None) -> None:
    assert found.shape == expected.shape
    assert np.linalg.norm(found - expected) <= (rtol or 100 * tolerance(found.dtype)) * np.linalg.norm(expected)
