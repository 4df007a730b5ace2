#!/usr/bin/env python3
"""Writes the reference problems as Matrix Market files. Needs NumPy and SciPy.

Usage: make.py FOLDER NAME:SIZE... [--mesh FILE.npz] [--npz]

Each gives FOLDER/NAME_SIZE.mtx and a right-hand side, NAME_SIZE_b.mtx. Mesh problems also give NAME_SIZE_xyz.mtx,
with a row for each node. docs/performance.md describes the problems, and what SIZE means for each.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.spatial import Delaunay

EDGES = np.array([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)])
CORNERS = [(0, 4, 5, 6), (1, 4, 7, 8), (2, 5, 7, 9), (3, 6, 8, 9)]
# The inner octahedron: each diagonal, and the ring of midpoints around it.
DIAGONALS = [(4, 9, (5, 6, 8, 7)), (5, 8, (4, 6, 9, 7)), (6, 7, (4, 5, 9, 8))]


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


def refined(points: np.ndarray, tets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each tetrahedron becomes eight, cut along its shortest inner diagonal."""
    ends = np.sort(tets[:, EDGES], axis=2).astype(np.int64)
    keys, middle = np.unique(ends[..., 0] * len(points) + ends[..., 1], return_inverse=True)
    nodes = np.hstack([tets, middle.reshape(-1, 6) + len(points)]).astype(np.int32)
    points = np.vstack([points, (points[keys // len(points)] + points[keys % len(points)]) / 2])
    lengths = [np.linalg.norm(points[nodes[:, a]] - points[nodes[:, b]], axis=1) for a, b, _ in DIAGONALS]
    shortest = np.argmin(lengths, axis=0)
    children = [nodes[:, corner] for corner in CORNERS]
    for k, (a, b, ring) in enumerate(DIAGONALS):
        children += [nodes[shortest == k][:, (a, b, ring[i], ring[i - 1])] for i in range(4)]
    return points, np.vstack(children)


def on_mesh(mesh: Path, refinements: int, elastic: bool) -> tuple[sp.csr_matrix, np.ndarray]:
    """Linear elements, clamped where x is least, with the nodes in reverse Cuthill-McKee order."""
    with np.load(mesh) as stored:
        points, tets = stored["points"].astype(float), stored["tets"]
    for _ in range(refinements):
        points, tets = refined(points, tets)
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


def problem(request: str, mesh: Path) -> tuple[sp.csr_matrix, np.ndarray, np.ndarray]:
    """A, b and the nodes' coordinates, of which a grid has none."""
    name, size = request.split(":")[0], int(request.split(":")[1])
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
        a, xyz = grids[name](size), np.zeros((0, 3))
    else:
        a, xyz = on_mesh(mesh, size, {"heat": False, "elasticity": True}[name])
    a = sp.csr_matrix(a)
    a.sort_indices()
    return a, np.random.default_rng(2).uniform(-1, 1, a.shape[0]), xyz


def write(request: str, folder: Path, mesh: Path, npz: bool) -> None:
    a, b, xyz = problem(request, mesh)
    stem = request.replace(":", "_")
    if npz:
        np.savez(folder / stem, offsets=a.indptr, columns=a.indices, values=a.data, b=b, xyz=xyz)
    else:
        scipy.io.mmwrite(folder / f"{stem}.mtx", a, symmetry="general")
        scipy.io.mmwrite(folder / f"{stem}_b.mtx", b[:, None])
        if len(xyz):
            scipy.io.mmwrite(folder / f"{stem}_xyz.mtx", xyz)
    print(f"{request}: {a.shape[0]} rows, {a.nnz} entries", flush=True)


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
