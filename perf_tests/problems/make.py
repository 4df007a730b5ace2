#!/usr/bin/env python3
"""Writes the reference problems as Matrix Market files. Needs NumPy and SciPy.

Usage: make.py FOLDER NAME:SIZE... [--mesh FILE.npz] [--npz]

Each gives FOLDER/NAME_SIZE.mtx and a right-hand side, NAME_SIZE_b.mtx. Some also give NAME_SIZE_xyz.mtx, with a row for
each node, NAME_SIZE_mass.mtx or NAME_SIZE_gradient.mtx. docs/performance.md describes the problems and their sizes.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from elements import EDGES, tetrahedra
from hard import ON_GRIDS, ON_MESHES, Problem
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.spatial import Delaunay


def differences(n: int, dimensions: int, axis: int) -> sp.csr_matrix:
    """Cells to faces along one axis, with zero beyond the boundary."""
    step = sp.diags([np.ones(n), -np.ones(n)], [0, -1], shape=(n + 1, n))
    return sp.kron(sp.kron(sp.identity(n**axis), step), sp.identity(n ** (dimensions - 1 - axis)), format="csr")


def diffusion(n: int, weights: tuple[float, ...], coefficient: np.ndarray | None = None) -> sp.csr_matrix:
    total = sp.csr_matrix((n ** len(weights),) * 2)
    for axis, weight in enumerate(weights):
        d = differences(n, len(weights), axis)
        d.eliminate_zeros()
        faces = np.ones(d.shape[0])
        if coefficient is not None:
            faces = (abs(d) @ np.ones(d.shape[1])) / (abs(d) @ (1 / coefficient))
        total = total + weight * (d.T @ sp.diags(faces) @ d).tocsr()
    return total


def jumps(n: int) -> sp.csr_matrix:
    """Cubes of 8 cells a side, whose coefficients spread over six decades."""
    decades = np.random.default_rng(1).uniform(-3, 3, (-(-n // 8),) * 3)
    return diffusion(n, (1, 1, 1), 10 ** np.kron(decades, np.ones((8, 8, 8)))[:n, :n, :n].ravel())


def convection(n: int) -> sp.csr_matrix:
    """An upwinded vortex, at a cell Peclet number of up to 2."""
    x, y, z = (np.indices((n, n, n)).reshape(3, -1) + 0.5) * (np.pi / n)
    total = diffusion(n, (1, 1, 1))
    for axis, speed in enumerate((2 * np.sin(x) * np.cos(y), -2 * np.cos(x) * np.sin(y), 0.5 * np.sin(z) * np.cos(x))):
        for sign in (1, -1):
            step = sp.identity(n) - sp.eye(n, k=-sign)
            upwind = sp.kron(sp.kron(sp.identity(n**axis), step), sp.identity(n ** (2 - axis)), format="csr")
            total = total + sp.diags(np.maximum(sign * speed, 0)) @ upwind
    total.eliminate_zeros()
    return total


def stokes(n: int) -> sp.csr_matrix:
    """A staggered grid in two dimensions: both velocities, then the pressures, whose zero block is not stored."""

    def line(m: int) -> sp.csr_matrix:
        return diffusion(m, (1,))

    viscous = sp.block_diag([sp.kronsum(line(n), line(n + 1)), sp.kronsum(line(n + 1), line(n))])
    gradient = sp.vstack([differences(n, 2, 0), differences(n, 2, 1)])
    total = sp.bmat([[viscous, gradient], [gradient.T, None]], format="csr")
    total.eliminate_zeros()
    return total


def delaunay(thousands: int) -> sp.csr_matrix:
    """The graph Laplacian, plus I, of the tetrahedra on random points, in reverse Cuthill-McKee order."""
    tets = Delaunay(np.random.default_rng(3).random((1000 * thousands, 3))).simplices
    ends = tets[:, EDGES].reshape(-1, 2)
    graph = sp.coo_matrix((np.ones(len(ends)), ends.T), shape=(1000 * thousands,) * 2).tocsr()
    graph = (graph + graph.T).sign()
    order = reverse_cuthill_mckee(graph, symmetric_mode=True)
    return (sp.diags(graph @ np.ones(len(order)) + 1) - graph).tocsr()[order][:, order]


def restrictor(n: int) -> sp.csr_matrix:
    """From a grid to its cubes of 3 cells a side, smoothed once: wide, with rows of about 80 entries."""
    line = sp.csr_matrix((np.ones(n), (np.arange(n) // 3, np.arange(n))))
    return sp.kron(sp.kron(line, line), line, format="csr") @ (sp.identity(n**3) - diffusion(n, (1, 1, 1)) / 9)


def on_mesh(mesh: Path, refinements: int, elastic: bool) -> tuple[sp.csr_matrix, np.ndarray]:
    """Linear elements, clamped where x is least, with the nodes in reverse Cuthill-McKee order."""
    points, tets = tetrahedra(mesh, refinements)
    u, v, w = (points[tets[:, k]] - points[tets[:, 0]] for k in (1, 2, 3))
    normals = np.stack([np.cross(v, w), np.cross(w, u), np.cross(u, v)], axis=1)
    normals = np.concatenate([-normals.sum(axis=1, keepdims=True), normals], axis=1)
    normals /= np.sqrt(6 * abs(np.einsum("ij,ij->i", u, normals[:, 1])))[:, None, None]
    starts = np.arange(0, tets.size + 1, 4)

    def gradient(values: np.ndarray) -> sp.csr_matrix:
        return sp.csr_matrix((values.ravel(), tets.ravel(), starts), shape=(len(tets), len(points)))

    incidence = gradient(np.ones(tets.shape))
    order = reverse_cuthill_mckee(incidence.T.tocsr() @ incidence, symmetric_mode=True)
    order = order[points[order, 0] > points[:, 0].min() + 1e-6]
    g = [gradient(normals[..., k])[:, order] for k in range(3)]
    gt = [part.T.tocsr() for part in g]
    laplacian = gt[0] @ g[0] + gt[1] @ g[1] + gt[2] @ g[2]
    if not elastic:
        return (laplacian + laplacian.T) / 2, points[order]
    lam, mu = 0.3 / (1.3 * 0.4), 1 / 2.6
    products = [[gt[i] @ g[j] for j in range(3)] for i in range(3)]
    k = sp.bmat(
        [[lam * products[i][j] + mu * products[j][i] + (i == j) * mu * laplacian for j in range(3)] for i in range(3)],
        format="csr",
    )
    by_node = np.arange(3 * len(order)).reshape(3, -1).T.ravel()
    return ((k + k.T) / 2)[by_node][:, by_node].tobsr((3, 3)).tocsr(), points[order]


def problem(name: str, size: int, mesh: Path) -> Problem:
    grids = {
        "poisson3d": lambda n: diffusion(n, (1, 1, 1)),
        "poisson2d": lambda n: diffusion(n, (1, 1)),
        "anisotropic": lambda n: diffusion(n, (1e-3, 1, 1)),
        "jumps": jumps,
        "convection": convection,
        "stokes": stokes,
        "delaunay": delaunay,
        "restrictor": restrictor,
    }
    if name in grids:
        return Problem(grids[name](size))
    if name in ON_GRIDS:
        return ON_GRIDS[name](size)
    if name in ON_MESHES:
        return ON_MESHES[name](tetrahedra(mesh, size))
    return Problem(*on_mesh(mesh, size, {"heat": False, "elasticity": True}[name]))


def save(made: Problem, stem: Path, npz: bool) -> None:
    a = sp.csr_matrix(made.matrix)
    a.sort_indices()
    b = np.random.default_rng(2).uniform(-1, 1, a.shape[0])
    others = {name: part for name, part in made._asdict().items() if name != "matrix" and part is not None}
    if npz:
        np.savez(stem, offsets=a.indptr, columns=a.indices, values=a.data, b=b, xyz=others.pop("xyz", np.zeros((0, 3))))
        for name, part in others.items():
            sp.save_npz(f"{stem}_{name}", part, compressed=False)
    else:
        scipy.io.mmwrite(f"{stem}.mtx", a, symmetry="general")
        for name, part in {"b": b[:, None], **others}.items():
            scipy.io.mmwrite(f"{stem}_{name}.mtx", part, symmetry="general")
    print(f"{stem.name}: {a.shape[0]} rows, {a.nnz} entries", flush=True)


def write(request: str, folder: Path, mesh: Path, npz: bool) -> None:
    name, size = request.split(":")
    save(problem(name, int(size), mesh), folder / f"{name}_{size}", npz)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("problems", nargs="+")
    parser.add_argument("--mesh", type=Path, default=Path(__file__).with_name("bracket.npz"))
    parser.add_argument("--npz", action="store_true", help="write NumPy archives of the CSR arrays instead")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        for job in [pool.submit(write, p, args.folder, args.mesh, args.npz) for p in args.problems]:
            job.result()
