"""Problems that simulations commonly have, and that are harder than the model ones."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from elements import (
    EDGES,
    Assembler,
    Mesh,
    box_shapes,
    boxes,
    in_band_order,
    mapped,
    products,
    tetrahedron_shapes,
    triangle_shapes,
    with_midpoints,
)
from numpy.polynomial import legendre
from scipy.ndimage import gaussian_filter
from scipy.sparse.csgraph import connected_components


class Problem(NamedTuple):
    """A matrix, and what its user would also have at hand."""

    matrix: sp.spmatrix
    xyz: np.ndarray | None = None  # A row for each node.
    mass: sp.spmatrix | None = None
    gradient: sp.spmatrix | None = None  # From nodes to edges.


def cube(stiffness: sp.spmatrix, mass: sp.spmatrix) -> sp.csr_matrix:
    """The Laplacian of a cube, from the matrices of a line."""
    plane, plane_mass = sp.kron(stiffness, mass, "csr") + sp.kron(mass, stiffness, "csr"), sp.kron(mass, mass, "csr")
    return sp.kron(plane, mass, "csr") + sp.kron(plane_mass, stiffness, "csr")


def along(axis: int, line: sp.spmatrix, shape: tuple[int, ...]) -> sp.csr_matrix:
    before, after = (sp.identity(int(np.prod(part))) for part in (shape[:axis], shape[axis + 1 :]))
    return sp.kron(sp.kron(before, line, "csr"), after, "csr")


def steps(n: int) -> sp.csr_matrix:
    """From n cells to the faces between them."""
    return sp.csr_matrix(sp.eye(n - 1, n, k=1) - sp.eye(n - 1, n))


def second_difference(n: int) -> sp.csr_matrix:
    return sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n), "csr")


def smooth_noise(shape: tuple[int, ...], lengths: tuple[float, ...], seed: int) -> np.ndarray:
    field = gaussian_filter(np.random.default_rng(seed).standard_normal(shape), lengths)
    return (field - field.mean()) / field.std()


def lagrange_line(degree: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """On Gauss-Lobatto nodes of (-1, 1): the stiffness, the mass, and the functions' slopes at both ends."""
    nodes = np.concatenate([[-1], legendre.legroots(legendre.legder(np.eye(degree + 1)[-1])).real, [1]])
    functions = np.linalg.inv(legendre.legvander(nodes, degree))
    at, weights = legendre.leggauss(degree + 1)
    value, slope = legendre.legval(at, functions), legendre.legval(at, legendre.legder(functions))
    return slope * weights @ slope.T, value * weights @ value.T, legendre.legval([-1, 1], legendre.legder(functions)).T


def quadratic(mesh: Mesh, poisson: float | None = None, clamped: bool = True) -> Problem:
    """Tetrahedra of ten nodes: heat, or elasticity if Poisson's ratio is given."""
    mesh = in_band_order(with_midpoints(mesh))
    free = (mesh.points[:, 0] > mesh.points[:, 0].min() + 1e-6) | (not clamped)
    (weights, gradients), assembler = mapped(mesh, tetrahedron_shapes(2, 2)), Assembler(mesh.cells, free)
    fine = tetrahedron_shapes(2, 3)
    mass = assembler.matrix(
        assembler.sums(6 * weights.sum(axis=1)[:, None, None] * (fine.values.T * fine.weights @ fine.values))
    )
    if poisson is None:
        return Problem(assembler.laplacian(gradients), mesh.points[free], mass)
    return Problem(assembler.elasticity(gradients, poisson), mesh.points[free], sp.kron(mass, sp.identity(3), "csr"))


def elastic_boxes(mesh: Mesh, free: np.ndarray, poisson: float, moduli: np.ndarray | float = 1.0) -> Problem:
    gradients = mapped(mesh, box_shapes(3))[1] * np.sqrt(np.reshape(moduli, (-1, 1, 1)))
    return Problem(Assembler(mesh.cells, free).elasticity(gradients, poisson), mesh.points[free])


def rubber(n: int, poisson: float = 0.495) -> Problem:
    """A quarter of a thick ring that is nearly incompressible, held at one end."""
    grid, cells = boxes(*[np.linspace(0, 1, n + 1)] * 3)
    angle, radius = grid[:, 0] * np.pi / 2, 0.6 + grid[:, 1]
    return elastic_boxes(
        Mesh(np.stack([radius * np.cos(angle), radius * np.sin(angle), grid[:, 2]], 1), cells), grid[:, 0] > 0, poisson
    )


def shell(n: int, thickness: float = 0.002, arc: float = 1.4) -> Problem:
    """A thin curved roof, three hexahedra thick, held at both ends."""
    grid, cells = boxes(np.linspace(0, 1, n + 1), np.linspace(0, 1, n + 1), np.linspace(0, thickness, 4))
    angle, radius = grid[:, 1] * arc, 1 / arc + grid[:, 2]
    mesh = Mesh(np.stack([grid[:, 0], radius * np.cos(angle), radius * np.sin(angle)], 1), cells)
    return elastic_boxes(mesh, (grid[:, 0] > 0) & (grid[:, 0] < 1), 0.3)


def topology(n: int, void: float = 1e-6, seed: int = 4) -> Problem:
    """A cantilever in the course of an optimisation: half of it is solid, and the rest nearly void."""
    mesh = boxes(np.linspace(0, 2, 2 * n + 1), np.linspace(0, 1, n + 1), np.linspace(0, 1, n + 1))
    density = np.clip(0.5 + 2 * smooth_noise((2 * n, n, n), (n / 20,) * 3, seed), 0, 1)
    return elastic_boxes(mesh, mesh.points[:, 0] > 0, 0.3, void + density**3)


def layer(n: int, aspect: float = 1e4, sweep: float = 0.3) -> Problem:
    """The pressure around a swept cylinder, on hexahedra that flatten towards its wall."""
    grid, cells = boxes(np.linspace(0, np.pi, n + 1), np.linspace(0, 3, n + 1), np.geomspace(3 / n / aspect, 5, n + 1))
    angle, radius = grid[:, 0], 1 + grid[:, 2]
    points = np.stack([radius * np.cos(angle), radius * np.sin(angle), grid[:, 1] + sweep * radius * np.cos(angle)], 1)
    free = grid[:, 2] < grid[:, 2].max()
    return Problem(Assembler(cells, free).laplacian(mapped(Mesh(points, cells), box_shapes(3))[1]), points[free])


def square(n: int) -> tuple[Mesh, np.ndarray, np.ndarray, Assembler]:
    """Bilinear elements on (-1, 1)^2, held all round: the mesh, its weights, its gradients and its assembler."""
    mesh = boxes(*[np.linspace(-1, 1, n + 1)] * 2)
    return mesh, *mapped(mesh, box_shapes(2)), Assembler(mesh.cells, abs(mesh.points).max(axis=1) < 1)


def rotated(n: int, weak: float = 1e-3, waves: float = 1.0) -> Problem:
    """Diffusion that is strong along a curved field, which the grid does not follow."""
    mesh, _, (gx, gy), assembler = square(n)
    x, y = mesh.points[mesh.cells].mean(axis=1).T[..., None, None]
    angle = np.pi / 8 + 0.6 * np.sin(waves * np.pi * x) * np.cos(waves * np.pi * y / 2)
    c, s = np.cos(angle), np.sin(angle)
    return Problem(assembler.laplacian(np.stack([c * gx + s * gy, np.sqrt(weak) * (c * gy - s * gx)])))


def supg(n: int, viscosity: float = 1e-4, drift: float = 0.0) -> Problem:
    """A recirculating flow, on bilinear elements with streamline diffusion."""
    mesh, weights, (gx, gy), assembler = square(n)
    x, y = mesh.points[mesh.cells].mean(axis=1).T[..., None, None]
    u, v = 2 * y * (1 - x**2) + drift, -2 * x * (1 - y**2)
    speed = np.hypot(u, v) + 1e-30
    delay = np.maximum(1 - viscosity * n / speed, 0) / (n * speed)
    streamwise, values = u * gx + v * gy, box_shapes(2).values * np.sqrt(weights)[..., None]
    local = viscosity * (products(gx, gx) + products(gy, gy)) + products(values + delay * streamwise, streamwise)
    return Problem(assembler.matrix(assembler.sums(local)))


def spectral(n: int, degree: int = 3) -> Problem:
    """The Laplacian on n^3 hexahedra of high degree."""
    stiffness, mass, _ = lagrange_line(degree)
    nodes = (degree * np.arange(n)[:, None] + np.arange(degree + 1)).ravel()
    joined = sp.csr_matrix((np.ones(len(nodes)), (np.arange(len(nodes)), nodes)))[:, 1:-1]
    return Problem(cube(*(joined.T @ sp.kron(sp.identity(n), local, "csr") @ joined for local in (stiffness, mass))))


def dg(n: int, degree: int = 1, penalty: float = 4.0) -> Problem:
    """The Laplacian by symmetric interior penalties on n^3 hexahedra, numbered cell by cell."""
    stiffness, mass, slopes = lagrange_line(degree)
    ends, cell_after, cell_before = np.eye(degree + 1)[[0, -1]], sp.eye(n + 1, n), sp.eye(n + 1, n, k=-1)
    jump = sp.kron(cell_before, ends[1:]) - sp.kron(cell_after, ends[:1])
    mean = sp.diags(np.r_[1, np.full(n - 1, 0.5), 1]) @ (
        sp.kron(cell_before, slopes[1:]) + sp.kron(cell_after, slopes[:1])
    )
    line = sp.csr_matrix(
        sp.kron(sp.identity(n), stiffness, "csr")
        - jump.T @ mean
        - mean.T @ jump
        + penalty * (degree + 1) ** 2 / 2 * jump.T @ jump
    )
    line.eliminate_zeros()
    order = np.arange((n * (degree + 1)) ** 3).reshape([n, degree + 1] * 3).transpose(0, 2, 4, 1, 3, 5).ravel()
    return Problem(cube(line, sp.kron(sp.identity(n), mass, "csr"))[order][:, order])


def reservoir(n: int, decades: float = 1.3, seed: int = 5) -> Problem:
    """Flow through thin layers of rock with channels in them. Nothing leaves but by five wells."""
    shape = (n // 2, n, 2 * n)
    logs = decades * smooth_noise(shape, (0.5, 3, 6), seed) + 3 * (abs(smooth_noise(shape, (1, 4, 16), seed + 1)) < 0.2)
    resistance = 10 ** -logs.ravel()
    wells = np.zeros(shape)
    wells[:, (0, 0, -1, -1, n // 2), (0, -1, 0, -1, n)] = 1
    total = sp.diags(wells.ravel() / resistance)
    for axis, geometry in enumerate((10, 1, 0.25)):
        d = along(axis, steps(shape[axis]), shape)
        total = total + d.T @ sp.diags(2 * geometry / (abs(d) @ resistance)) @ d
    return Problem(total)


def network(thousands: int, exponent: float = 2.5, seed: int = 6) -> Problem:
    """The Laplacian of a grounded graph with hubs and long chains, whose conductances span four decades."""
    n, rng = 1000 * thousands, np.random.default_rng(seed)
    hubs = (n * rng.random((2, n // 2)) ** ((exponent - 1) / (exponent - 2))).astype(int)
    chains = np.stack([np.arange(1, n), np.maximum(np.arange(1, n) - rng.geometric(0.5, n - 1), 0)])
    ends = np.hstack([rng.permutation(n)[hubs], chains])
    graph = sp.coo_matrix((10 ** rng.uniform(-2, 2, ends.shape[1]) * (ends[0] != ends[1]), ends), (n, n)).tocsr()
    graph = graph + graph.T
    assert connected_components(graph)[0] == 1
    return Problem(sp.csr_matrix(sp.diags(graph @ np.ones(n)) - graph)[1:, 1:])


def upwind(shape: tuple[int, ...], peclet: float, drift: float) -> sp.csr_matrix:
    """Unit diffusion, and a vortex with a drift through it at this cell Peclet number."""
    x, y, z = (np.indices(shape).reshape(3, -1) + 0.5) * (np.pi / np.array(shape)[:, None])
    total = sp.csr_matrix((len(x),) * 2)
    for axis, speed in enumerate((np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y), drift * np.cos(x))):
        m = shape[axis]
        total = total + along(axis, second_difference(m), shape)
        for sign in (1, -1):
            total = total + sp.diags(np.maximum(sign * peclet * speed, 0)) @ along(
                axis, sp.identity(m) - sp.eye(m, k=-sign), shape
            )
    total.eliminate_zeros()
    return total


def transport(n: int, peclet: float = 1e4, drift: float = 0.3) -> Problem:
    return Problem(upwind((n, n, n), peclet, drift))


def oseen(n: int, reynolds: float = 200.0) -> Problem:
    """A step of Picard's iteration for Navier-Stokes on a staggered cube: the velocities, and then the pressures."""
    faces = [tuple(n + (axis == k) for axis in range(3)) for k in range(3)]
    gradient = sp.vstack([along(k, sp.eye(n + 1, n) - sp.eye(n + 1, n, k=-1), (n, n, n)) for k in range(3)])
    total = sp.bmat(
        [[sp.block_diag([upwind(shape, reynolds / n, 0.3) for shape in faces]), gradient], [gradient.T, None]], "csr"
    )
    total.eliminate_zeros()
    return Problem(total)


def channel(n: int, viscosity: float = 1e-3, speed: float = 1.0) -> Problem:
    """The same on Taylor-Hood triangles, n across a channel that is five times as long, with an open end."""
    points = boxes(np.linspace(0, 2, 10 * n + 1), np.linspace(0, 0.4, 2 * n + 1)).points
    row = 2 * n + 1
    corners = np.arange(len(points)).reshape(-1, row)[:-1:2, :-1:2].reshape(-1, 1)
    cells = np.vstack([corners + (0, 2 * side, 2 * row + 2, side, row + 1, side + row + 1) for side in (1, row)])
    (linear, shapes), y = triangle_shapes(), points[cells, 1]
    weights, gradients = mapped(Mesh(points, cells), shapes)
    roots, wind = np.sqrt(weights)[..., None], speed * 37.5 * (y * (0.4 - y)) @ shapes.values.T
    local = viscosity * sum(products(g, g) for g in gradients) + products(
        shapes.values * roots * wind[..., None], gradients[0]
    )
    free = (points[:, 0] > 0) & (abs(points[:, 1] - 0.2) < 0.2 - 1e-9)
    assembler, pressures = Assembler(cells, free), np.unique(cells[:, :3], return_inverse=True)[1].reshape(-1, 3)
    where = np.repeat(pressures, 6, axis=1).ravel(), np.tile(cells, 3).ravel()
    parts = [sp.csr_matrix((-products(linear.values * roots, g).ravel(), where))[:, free] for g in gradients]
    divergence = sum(sp.kron(part, unit, "csr") for part, unit in zip(parts, np.eye(2), strict=True))
    return Problem(
        sp.bmat(
            [
                [sp.kron(assembler.matrix(assembler.sums(local)), sp.identity(2), "csr"), divergence.T],
                [divergence, None],
            ]
        )
    )


def maxwell(mesh: Mesh, air: float = 1e-2) -> Problem:
    """Eddy currents on edge elements: curl curl, and a mass that is smaller outside the conductor."""
    points, tets = in_band_order(mesh)
    tets = np.sort(tets, axis=1).astype(np.int64)
    keys, edges = np.unique(tets[:, EDGES[:, 0]] * len(points) + tets[:, EDGES[:, 1]], return_inverse=True)
    volumes, g = mapped(Mesh(points, tets), tetrahedron_shapes(1, 1))
    g = np.moveaxis(g[:, :, 0], 0, -1)
    (i, j), dots, same = EDGES.T, g @ g.transpose(0, 2, 1), (1 + np.eye(4)) / 20
    curls = 2 * np.cross(g[:, i], g[:, j]) / np.sqrt(volumes)[..., None]
    mass = sum(
        sign * same[a][:, c] * dots[:, b][:, :, d]
        for sign, a, b, c, d in ((1, i, j, i, j), (-1, i, j, j, i), (-1, j, i, i, j), (1, j, i, j, i))
    )
    x = points[tets, 0].mean(axis=1)
    local = curls @ curls.transpose(0, 2, 1) + np.where(x > np.median(x), 1e2, air)[:, None, None] * mass
    assembler = Assembler(edges.reshape(-1, 6), np.ones(len(keys), bool))
    ends = np.stack([keys // len(points), keys % len(points)], axis=1).ravel()
    gradient = sp.csr_matrix((np.tile([-1.0, 1.0], len(keys)), ends, np.arange(0, len(ends) + 1, 2)))
    return Problem(assembler.matrix(assembler.sums(local)), points, gradient=gradient)


def helmholtz(n: int, points_to_a_wave: float = 12.0) -> Problem:
    """Sound in a cube with absorbing walls. It is complex and symmetric, and not Hermitian."""
    k = 2 * np.pi / points_to_a_wave
    line = steps(n).T @ steps(n) - sp.diags(1j * k * np.r_[1, np.zeros(n - 2), 1])
    return Problem(sum(along(axis, line, (n, n, n)) for axis in range(3)) - k**2 * sp.identity(n**3))


def kkt(n: int, barrier: float = 1e-6, seed: int = 7) -> Problem:
    """A late step of an interior-point method, which controls the temperature of a square within bounds."""
    state, size = sp.kronsum(second_difference(n), second_difference(n)), n * n
    bound = smooth_noise((2, n, n), (0, n / 30, n / 30), seed).ravel() > 0.7
    hessian = np.repeat([1, 1e-4], size) + np.where(bound, 1 / barrier, barrier) * np.random.default_rng(seed).uniform(
        0.1, 10, 2 * size
    )
    jacobian = sp.hstack([state, -sp.identity(size)])
    return Problem(sp.bmat([[sp.diags(hessian), jacobian.T], [jacobian, -1e-10 * sp.identity(size)]]))


ON_GRIDS = {
    make.__name__: make
    for make in (
        rubber,
        shell,
        topology,
        layer,
        rotated,
        supg,
        spectral,
        dg,
        reservoir,
        network,
        transport,
        oseen,
        channel,
        helmholtz,
        kkt,
    )
}
ON_MESHES = {
    "quadratic": quadratic,
    "solid": lambda mesh: quadratic(mesh, 0.3),
    "free": lambda mesh: quadratic(mesh, 0.3, False),
    "maxwell": maxwell,
}
