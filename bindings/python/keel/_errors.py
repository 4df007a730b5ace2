"""The numerical failures. Misuse raises Python's own exceptions."""

from numpy.linalg import LinAlgError

from ._arrays import Array


class PivotError(LinAlgError):
    """A preconditioner or a factorisation cannot be made. `row`, counted from 0, is where it failed."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message, row)
        self.row = row

    def __str__(self) -> str:
        return str(self.args[0])


class SolveError(LinAlgError):
    """No solution was found. `status` says why, in the words of `SolveResult.status`.

    From a `solve`, `x` is the best that was found, and the message has its figures.
    """

    def __init__(self, message: str, status: str, x: Array | None = None) -> None:
        super().__init__(message, status)
        self.status = status
        self.x = x

    def __str__(self) -> str:
        return str(self.args[0])
