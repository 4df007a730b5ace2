"""Times keel.solve beside SciPy's spsolve on small systems, and prints a Markdown table."""

import argparse
import functools
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

import keel

GRIDS = [(5, 5), (10, 10), (20, 20), (32, 32), (70, 70), (10, 10, 10), (1000,)]


def laplacian(sides: tuple[int, ...]) -> sp.csr_array:
    lines = [sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side)) for side in sides]
    return sp.csr_array(functools.reduce(sp.kronsum, lines))


def milliseconds(call: Callable[[], object]) -> float:
    """The median of the calls in half a second, after a first one."""
    call()
    times: list[float] = []
    while sum(times) < 0.5:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def row(name: str, A: sp.csr_array) -> str:
    b = np.ones(A.shape[0])
    by_columns = sp.csc_array(A)
    own, peer = milliseconds(lambda: keel.solve(A, b)), milliseconds(lambda: spsolve(by_columns, b))
    return f"| {name} | {b.size:,} | {own:.2f} | {peer:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="Matrix Market files, besides the Laplacians")
    files = parser.parse_args().files
    print("| Matrix | Rows | `keel.solve` | `spsolve` |\n|---|--:|--:|--:|")
    for sides in GRIDS:
        print(row(" x ".join(map(str, sides)), laplacian(sides)), flush=True)
    for path in files:
        print(row(f"`{path.stem}`", keel.mmread(path)), flush=True)


if __name__ == "__main__":
    main()
