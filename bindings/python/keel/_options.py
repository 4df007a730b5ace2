"""A Solver's options as keywords, and as the names and values in which the library reads and writes them."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _core

_KEYWORDS = tuple(dict.fromkeys(name.partition(".")[0].replace("-", "_") for name in _core.option_names()))


def to_pairs(options: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A dictionary stands for nested options: `amg={"threshold": 0.5}` is "amg.threshold"."""
    for name, value in options.items():
        if name not in _KEYWORDS and not isinstance(value, Mapping):
            raise TypeError(f"{name!r} is not an option, and the choices are {', '.join(_KEYWORDS)}")
    return list(_flattened("", options))


def _flattened(prefix: str, options: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in options.items():
        if isinstance(value, Mapping):
            yield from _flattened(f"{prefix}{name}.", value)
        elif isinstance(value, bool | np.bool_):
            yield f"{prefix}{name}", str(value).lower()
        else:
            yield f"{prefix}{name}", ",".join(map(str, value)) if np.ndim(value) == 1 else str(value)


def from_pairs(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name, word in pairs:
        *owners, last = name.replace("-", "_").split(".")
        inner = options
        for owner in owners:
            inner = inner.setdefault(owner, {})
        try:
            inner[last] = json.loads(f"[{word}]" if "," in word else word)
        except ValueError:
            inner[last] = word
    return options
