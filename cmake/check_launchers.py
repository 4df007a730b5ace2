"""Checks how the library starts its kernels.

Each function of a header that holds a KOKKOS_LAMBDA is marked KEEL_LAUNCHER, as nvcc needs. Teams are started only by
for_each_team, which keeps them within the architecture's limits.
"""

import re
import sys
from pathlib import Path

from check_layers import BELOW

COMMENTS_AND_LITERALS = r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'|^\#(?:\\\n|[^\n])*"""
TYPE_OR_NAMESPACE = (
    r"(?:^|>|:)\s*(?:namespace|struct|class|union)\s+[\w:]*\s*(?:final\s*)?(?:[:<][^;]*)?$|^\s*namespace\s*$"
)
TEAM_LAUNCH = r"\b(?:TeamPolicy|LaunchBounds|TeamBounds|__launch_bounds__|__global__)\b"
HOMES_OF_TEAM_LAUNCH = {Path("core/include/keel/detail/core") / name for name in ("gpu.hpp", "launch.hpp")}


def unmarked_lambdas(source: str) -> list[int]:
    """The lines of the lambdas whose outermost function is not marked."""
    text = re.sub(
        COMMENTS_AND_LITERALS, lambda match: "\n" * match[0].count("\n"), source, flags=re.DOTALL | re.MULTILINE
    )
    lines = []
    start = 0  # Of the present declaration.
    depth = 0  # Of braces and brackets within it.
    for token in re.finditer(r"[{}();]|\bKOKKOS_(?:CLASS_)?LAMBDA\b", text):
        head = text[start : token.start()]
        if token[0].startswith("KOKKOS"):
            if "KEEL_LAUNCHER" not in head:
                lines.append(text.count("\n", 0, token.start()) + 1)
        elif depth == 0 and (token[0] in ";}" or (token[0] == "{" and re.search(TYPE_OR_NAMESPACE, head))):
            start = token.end()
        elif token[0] != ";":
            depth += 1 if token[0] in "{(" else -1
            if depth == 0 and token[0] == "}":
                start = token.end()
    return lines


def faults() -> list[str]:
    files = sorted({path for module in BELOW for path in Path(module).rglob("*.[ch]pp")})
    return [
        f"{path}:{line}: a function that holds a KOKKOS_LAMBDA must be marked KEEL_LAUNCHER"
        for path in files
        if path.suffix == ".hpp"
        for line in unmarked_lambdas(path.read_text())
    ] + [
        f"{path}: start teams by for_each_team, which keeps to the limits of core/gpu_limits.hpp"
        for path in files
        if path not in HOMES_OF_TEAM_LAUNCH and re.search(TEAM_LAUNCH, path.read_text())
    ]


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
