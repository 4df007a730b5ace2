"""Threads, Ctrl-C, forks and the end of the interpreter. Most cases need a process of their own."""

import ctypes
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import laplacian, random

import keel

# GMRES(1) gains so little on this matrix that the solve would take hours.
PRELUDE = """
import os, signal, sys, threading, time
import keel
from support import laplacian, random

def endless():
    options = dict(solver="gmres", precond="jacobi", restart=1, rtol=1e-14, max_iterations=2**31 - 1)
    return keel.Solver(laplacian(600), **options), random(600 * 600)

def press_ctrl_c_soon():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
"""


def output_of(program: str, **variables: str) -> str:
    """The program must end by itself, and without a word on standard error."""
    source = f"import sys; sys.path.append({str(Path(__file__).parent)!r})" + PRELUDE + textwrap.dedent(program)
    done = subprocess.run(
        [sys.executable, "-c", source],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_threads_may_share_a_solver() -> None:
    solver = keel.Solver(laplacian(40), precond="amg")
    sides = [random(1600, seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(solver.solve, sides))
    for b, result in zip(sides, results, strict=True):
        assert np.array_equal(result.x, solver.solve(b).x)


def test_the_direct_solvers_bits_do_not_depend_on_the_threads_of_numpys_blas() -> None:
    program = """
        import hashlib
        print(hashlib.sha256(keel.DirectSolver(laplacian(300)) @ random(300 * 300)).hexdigest())
        """
    settings = [{"OMP_NUM_THREADS": own, "OPENBLAS_NUM_THREADS": blas} for own, blas in ("11", "12", "22")]
    assert len({output_of(program, **setting) for setting in settings}) == 1


@pytest.mark.parametrize(
    ("imports", "users_timeout", "expected"),
    [("keel, numpy", "", 18), ("numpy, keel", "", 18), ("numpy, keel", "25", 25)],
)
def test_openblas_threads_sleep_soon_and_still_work(imports: str, users_timeout: str, expected: int) -> None:
    if not hasattr(ctypes.CDLL(np.linalg._umath_linalg.__file__), "openblas_thread_timeout"):
        pytest.skip("NumPy has another BLAS")
    program = f"""
        import ctypes, {imports}
        ones = numpy.ones((500, 500))
        print(ctypes.CDLL(numpy.linalg._umath_linalg.__file__).openblas_thread_timeout(), (ones @ ones).mean())
        """
    variables = {name: value for name, value in os.environ.items() if name != "OPENBLAS_THREAD_TIMEOUT"}
    variables |= {"OPENBLAS_THREAD_TIMEOUT": users_timeout} if users_timeout else {}
    printed = subprocess.check_output([sys.executable, "-c", textwrap.dedent(program)], env=variables, timeout=120)
    assert printed.split() == [b"%d" % expected, b"500.0"]


@pytest.mark.skipif(keel.backend in ("Cuda", "HIP") or sys.platform != "linux", reason="it limits the address space")
def test_factors_that_pass_a_limit_on_memory_raise_and_smaller_ones_are_made() -> None:
    program = """
        import resource
        small, large = laplacian(100), laplacian(700)
        keel.solve(small, random(100 * 100), solver="cg")
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 100 * 2**20, resource.RLIM_INFINITY))
        print(keel.DirectSolver(small).kind)
        try:
            keel.DirectSolver(large)
        except MemoryError:
            print("refused")
        """
    assert output_of(program).split() == ["cholesky", "refused"]


def test_ctrl_c_from_a_thread_ends_a_solve_and_leaves_the_solver_usable() -> None:
    """The timer's thread can only run if the solve has released the GIL."""
    program = """
        solver, b = endless()
        press_ctrl_c_soon()
        try:
            solver.solve(b)
        except KeyboardInterrupt:
            print(solver.solve(0 * b).status, keel.Solver(laplacian(9)).solve(b[:81]).status)
        """
    assert output_of(program) == "converged converged"


def test_an_object_that_was_interrupted_in_a_set_up_gives_no_old_answer_and_recovers() -> None:
    program = """
        import numpy as np
        A, b = laplacian(30), random(900)
        factors, solver = keel.DirectSolver(A), keel.Solver(A)
        keel._core.set_interrupt(True)
        for each in factors, solver:
            try:
                each.update_values(2 * A)
            except RuntimeError as error:
                print(error)
        keel._core.set_interrupt(False)
        try:
            factors.solve(b)
        except ValueError as error:
            print(error)
        factors.update_values(2 * A)
        print(np.allclose(2 * A @ factors.solve(b), b), np.allclose(2 * A @ solver.solve(b).x, b))
        """
    *interrupts, refusal, answers = output_of(program).splitlines()
    assert interrupts == ["keel: interrupted"] * 2
    assert refusal.endswith("the last update_values failed") and answers == "True True"


def test_an_interrupt_ends_an_ordering_and_a_solve_with_many_columns() -> None:
    """The limit on memory would refuse the factors, so only the analysis can have seen the interrupt."""
    program = """
        import numpy as np
        A, B = laplacian(30), np.ones((900, 600))
        solvers = keel.DirectSolver(A), keel.Solver(A), keel.Solver(A, precond="amg")
        keel._core.set_interrupt(True)
        for call in [lambda: keel.DirectSolver(A, memory_limit=1), *(lambda s=s: s.solve(B) for s in solvers)]:
            try:
                call()
            except RuntimeError as error:
                print(error)
        """
    assert output_of(program).splitlines() == ["keel: interrupted"] * 4


def test_other_extensions_load_after_keel() -> None:
    pytest.importorskip("pyamg")
    assert output_of("import pyamg") == ""


def test_python_may_end_with_live_objects() -> None:
    program = """
        A = laplacian(30)
        live = [kind(A) for kind in (keel.Solver, keel.Amg, keel.DirectSolver, keel.Ic0, keel.SpmvOperator)]
        live.append(live)
        """
    assert output_of(program) == ""


def test_python_may_end_while_a_daemon_thread_solves() -> None:
    program = """
        def solve_until_stopped(solver, b):
            try:
                solver.solve(b)
            except RuntimeError:
                pass

        threading.Thread(target=solve_until_stopped, args=endless(), daemon=True).start()
        time.sleep(0.3)
        """
    assert output_of(program) == ""


def test_a_fork_works_before_the_first_use_and_is_refused_after_it() -> None:
    program = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        for _ in range(2):
            if os.fork() == 0:
                try:
                    print(keel.solve([[2]], [4]))
                except RuntimeError as error:
                    print(error, flush=True)
                    if keel.backend == "Cuda":
                        os._exit(0)  # Kokkos would complain that the fork has not finalised its parent's GPU.
                sys.exit()
            assert os.wait()[1] == 0
            keel.solve([[2]], [4])
        """
    before, after = output_of(program).splitlines()
    assert before == "[2.]" and "spawn" in after
