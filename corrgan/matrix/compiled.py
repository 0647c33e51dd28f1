"""Loops that Numba compiles. It is slow to import, so a module with any is imported late."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    """The function must meet no NaN and no infinity."""
    options: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        loop = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return numba.njit(**options)(function)
    # Numba has no setting that lets a loop run whose cache cannot be saved, as on a full disk.
    save = loop._cache.save_overload

    def save_if_possible(*overload: Any) -> None:
        with suppress(OSError):
            save(*overload)

    loop._cache.save_overload = save_if_possible
    return loop
