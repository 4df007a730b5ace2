"""The one thread that runs keel's work.

Kokkos 3 may be called only from the thread that started it, so every call goes to that thread. The caller waits in
Python, where Ctrl-C reaches it.
"""

import atexit
import functools
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, ParamSpec, TypeVar

from . import _core

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _Worker:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._turn = threading.Lock()  # Callers take turns, so that an interrupt ends the caller's own job.
        self._process: int | None = None  # The one in which the thread was started.
        self._stopped = False

    def run(self, job: Callable[[], Result]) -> Result:
        if self._process not in (None, os.getpid()):
            raise RuntimeError("keel cannot run in a fork of a process that has used it; start processes with 'spawn'")
        with self._turn:
            if self._stopped:
                raise RuntimeError("keel has stopped, since Python is exiting")
            if self._process is None:
                threading.Thread(target=self._serve, name="keel", daemon=True).start()
            return self._await(job)

    def stop(self) -> None:
        if self._process != os.getpid():
            return
        self._stopped = True
        _core.set_interrupt(True)  # A daemon thread may still be solving.
        with self._turn:
            self._await(_core.stop)

    def _await(self, job: Callable[[], Result]) -> Result:
        future: Future[Result] = Future()
        try:
            self._jobs.put((future, job))
            return future.result()
        finally:
            if not future.cancel() and not future.done():
                self._interrupt(future)
            del future  # An exception's traceback holds this frame, and the cycle would keep the job's arrays.

    @staticmethod
    def _interrupt(future: Future[Result]) -> None:
        _core.set_interrupt(True)
        try:
            wait([future])
        finally:
            _core.set_interrupt(False)

    def _serve(self) -> None:
        self._process = os.getpid()
        while True:
            self._complete(*self._jobs.get())

    @staticmethod
    def _complete(future: Future[Result], job: Callable[[], Result]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)
                del future  # For the same cycle as above.


_worker = _Worker()
atexit.register(_worker.stop)


def run(function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Calls a function of the extension on keel's thread, and waits for it."""

    def job() -> Result:
        _core.start(None)
        return function(*args, **kwargs)

    return _worker.run(job)


@functools.cache
def start_on(device: int) -> int:
    """Starts keel on that CUDA device, unless it has started, and returns the one on which it runs."""
    if _core.backend != "Cuda":
        raise ValueError(f"keel: an array is on a CUDA device, and keel was built for {_core.backend}")
    _worker.run(lambda: _core.start(device))
    return run(_core.device)
