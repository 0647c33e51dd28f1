"""What corrgan raises, and how it tells the user about things it did on their behalf."""

import warnings


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the way out."""


class InfeasibleError(InputError):
    """A request that no correlation matrix can meet."""


class ConvergenceError(InputError):
    """A request that may be possible, but that the solver did not reach."""


class Notice(UserWarning):
    """Something that was left out, repaired or extrapolated."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)
