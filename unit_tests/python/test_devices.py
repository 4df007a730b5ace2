"""The choice among several GPUs. CuPy and the start of Kokkos are stand-ins, so these tests need no GPU."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from support import laplacian

import keel
from keel import _devices

A = laplacian(2)


class OnDevice:
    def __init__(self, device: int) -> None:
        self.device = device

    def __dlpack__(self, **_: Any) -> None:
        raise AssertionError("the array was read")

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, self.device


def matrix_on(device: int) -> Any:
    return SimpleNamespace(tocsr=None, data=OnDevice(device))


def test_the_first_arrays_device_is_chosen_and_is_current_during_the_call(monkeypatch: pytest.MonkeyPatch) -> None:
    current = [0]

    @contextmanager
    def device(number: int) -> Iterator[None]:
        current.append(number)
        yield
        current.pop()

    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=SimpleNamespace(Device=device)))
    monkeypatch.setattr(_devices, "start_on", lambda asked: asked)
    current_in_call = _devices.on_arrays_gpu(lambda *_, **__: current[-1])
    assert [current_in_call(A, b=OnDevice(1)), current_in_call(matrix_on(2)), current_in_call(A)] == [1, 2, 0]
    assert current == [0]


CALLS: list[Callable[[], object]] = [
    *(
        lambda kind=kind: kind(matrix_on(1))
        for kind in (keel.Solver, keel.Amg, keel.DirectSolver, keel.Ilu0, keel.Ic0, keel.SpmvOperator)
    ),
    lambda: keel.solve(matrix_on(0), OnDevice(1)),
    lambda: keel.Solver(A).solve(np.ones(4), x0=OnDevice(1)),
    lambda: keel.DirectSolver(A).solve(OnDevice(1)),
    lambda: keel.Amg(A) @ OnDevice(1),
    lambda: keel.Amg(A).update_values(matrix_on(1)),
    lambda: keel.rigid_body_modes(OnDevice(1)),
    lambda: keel.potrf_batched(OnDevice(1)),
    lambda: keel.potrs_batched(OnDevice(0), OnDevice(1)),
]


@pytest.mark.parametrize("call", CALLS)
def test_an_array_on_another_gpu_is_refused(call: Callable[[], object], monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_devices, "start_on", lambda _: 0)
    with pytest.raises(ValueError, match=r"on cuda:1, and keel runs on cuda:0.*KOKKOS_DEVICE_ID"):
        call()
