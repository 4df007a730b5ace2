"""Cholesky of many small matrices, in the manner of `scipy.linalg.lapack`."""

from typing import NamedTuple

import numpy as np

from ._arrays import Array, adopt, converted, lend, library_of, like, routines_for, scalar_for, zeros_beside
from ._devices import on_arrays_gpu
from ._runtime import run


class BatchedFactors(NamedTuple):
    """The outcome of `potrf_batched`."""

    factors: Array
    """Each member's triangular factor, with zeros in the other triangle."""
    info: Array
    """0 for a member that was factored, and otherwise its first pivot that is not positive, counted from 1."""


@on_arrays_gpu
def potrf_batched(A: Array, *, lower: bool = False) -> BatchedFactors:
    """Factors each Hermitian `A[k]` as U^H U, or as L L^H if `lower`. It reads that triangle alone.

    A member that is not positive definite has a nonzero `info`, and leaves the others intact.
    """
    members = _members("A", A)
    dtype = scalar_for(members.dtype)
    library = library_of(members)
    factors = converted("A", library.tril(members) if lower else library.triu(members), dtype)
    info = zeros_beside(factors, (len(factors),), np.int32)
    run(routines_for(dtype).potrf_batched, lend(factors), lend(info), bool(lower))
    return BatchedFactors(like(A, factors), like(A, info))


@on_arrays_gpu
def potrs_batched(factors: Array, b: Array, *, lower: bool = False) -> Array:
    """Returns each `x[k]` from the factors of `potrf_batched`. `b[k]` is a vector, or has one in each column."""
    members = _members("factors", factors)
    sides = adopt("b", b)
    count, size, _ = members.shape
    if sides.ndim not in (2, 3) or sides.shape[:2] != (count, size):
        raise ValueError(f"b must have shape ({count}, {size}) or ({count}, {size}, k), and has shape {sides.shape}")
    dtype = scalar_for(members.dtype, sides.dtype)
    x = sides.astype(dtype, order="C")
    triangles = converted("factors", members, dtype)
    run(routines_for(dtype).potrs_batched, lend(triangles), lend(x if x.ndim == 3 else x[..., None]), bool(lower))
    return like(b, x)


def _members(name: str, given: Array) -> Array:
    array = adopt(name, given)
    if array.ndim != 3 or array.shape[1] != array.shape[2]:
        raise ValueError(f"{name} must have shape (count, n, n), and has shape {array.shape}")
    return array
