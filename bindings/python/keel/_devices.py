"""The GPU on which a call works. Kokkos runs on one, which it is given as it starts."""

import functools
import importlib
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ._arrays import cuda_device_of
from ._runtime import start_on

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def on_arrays_gpu(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Makes the GPU of a call's arrays the current one while it lasts, since CuPy allocates and converts there."""

    @functools.wraps(call)
    def on_gpu(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        devices = [device for given in (*args, *kwargs.values()) if (device := _device_of(given)) is not None]
        if not devices:
            return call(*args, **kwargs)
        own = start_on(devices[0])
        if others := set(devices) - {own}:
            raise ValueError(
                f"an array is on cuda:{min(others)}, and keel runs on cuda:{own} in this process; "
                "move the array, or choose the GPU with KOKKOS_DEVICE_ID before keel's first call"
            )
        with importlib.import_module("cupy").cuda.Device(own):
            return call(*args, **kwargs)

    return on_gpu


def _device_of(given: object) -> int | None:
    """CuPy's sparse matrices tell of their device through their values."""
    return cuda_device_of(getattr(given, "data", None) if hasattr(given, "tocsr") else given)
