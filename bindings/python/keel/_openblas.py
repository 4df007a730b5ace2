"""Has OpenBLAS's idle threads go to sleep soon, unless the user has said when.

After a call of NumPy's, they would spin for 2**28 cycles on the cores that keel's threads need. That makes a
preconditioner inside one of SciPy's iterations several times slower.
"""

import contextlib
import ctypes
import os
import sys
import threading


def _restart_numpys_threads() -> None:
    """OpenBLAS reads its settings as it is loaded. Its threads then stop, as at a fork, and restart when needed."""
    extension = sys.modules.get("numpy.linalg._umath_linalg")
    # Another thread might be using them.
    if extension is None or threading.active_count() > 1:
        return
    blas = ctypes.CDLL(extension.__file__)
    with contextlib.suppress(AttributeError):  # NumPy has another BLAS.
        blas.openblas_read_env()
        blas.blas_thread_shutdown_()


if "OPENBLAS_THREAD_TIMEOUT" not in os.environ:
    os.environ["OPENBLAS_THREAD_TIMEOUT"] = "18"
    _restart_numpys_threads()
