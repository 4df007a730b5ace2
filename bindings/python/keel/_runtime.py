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
from typing import Any, Generic, ParamSpec, TypeVar

from . import _core

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _Job(Generic[Result]):
    """A call for another thread. The locks of a `concurrent.futures.Future` would take as long as a small solve."""

    def __init__(self, call: Callable[[], Result]) -> None:
        self._calls = [call]  # The thread that pops it either makes the call or cancels it.
        self._results: list[Result] = []
        self._errors: list[BaseException] = []
        self._is_done = False
        self._running = threading.Lock()
        self._running.acquire()

    def complete(self) -> None:
        try:
            self._results.append(self._calls.pop()())
        except BaseException as error:
            self._errors.append(error)
        self._is_done = True
        self._running.release()

    def result(self) -> Result:
        """Nothing stays in the job, since a traceback holds that, and the cycle would keep the call's arrays."""
        self._running.acquire()
        if self._errors:
            raise self._errors.pop()
        return self._results.pop()

    def abandon(self) -> None:
        """Cancels the call, or interrupts it and waits for its end."""
        try:
            self._calls.pop()
        except IndexError:
            if not self._is_done:
                self._interrupt()
        self._errors.clear()

    def _interrupt(self) -> None:
        _core.set_interrupt(True)
        try:
            self._running.acquire()
        finally:
            _core.set_interrupt(False)


class _Worker:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[_Job[Any]] = queue.SimpleQueue()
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

    def _await(self, call: Callable[[], Result]) -> Result:
        job = _Job(call)
        try:
            self._jobs.put(job)
            return job.result()
        except BaseException:
            job.abandon()
            raise

    def _serve(self) -> None:
        self._process = os.getpid()
        while True:
            self._jobs.get().complete()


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
