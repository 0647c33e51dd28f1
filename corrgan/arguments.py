"""Checks on the numbers that callers pass, and the limits on size."""

import math
import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from corrgan.errors import InputError

MAX_DIM = 20_000
MAX_SOLVED_DIM = 5_000
MAX_WINDOW = 100_000
MAX_BYTES_IN_MEMORY = 16 * 2**30

Seed = (
    int | list[int] | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator | None
)


def whole_number(name: str, value: object, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if int(value) < low:
        raise InputError(f"{name} must be at least {low:,}, not {value}")
    if int(value) > high:
        raise InputError(f"{name} must be at most {high:,}, not {value}")
    return int(value)


def finite_number(
    name: str, value: object, low: float = -math.inf, high: float = math.inf
) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not _is_finite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if not low <= float(value) <= high:
        raise InputError(f"{name} must lie between {low:g} and {high:g}, not {float(value):g}")
    return float(value)


def true_or_false(name: str, value: object) -> bool:
    """Python would take the words "no" and "False" for true."""
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def one_of(name: str, value: object, allowed: Collection[str]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}; not {value!r}")


def random_stream(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the seed must be a whole number from 0 up or a NumPy generator, not {rng!r}"
        ) from error


def require_room(shape: tuple[int, ...], way_out: str) -> None:
    """Refuse a float64 array past the limit before anything is allocated."""
    needed = 8 * math.prod(shape)
    if needed > MAX_BYTES_IN_MEMORY:
        raise InputError(
            f"a result of shape {shape} needs {needed // 2**30:,} GiB, past the limit of "
            f"{MAX_BYTES_IN_MEMORY // 2**30} GiB in memory; {way_out}"
        )


def require_rows_in_one_order(what: str, first: Any, second: Any) -> None:
    """Rows are paired by position. Where pandas would pair them otherwise, the caller must say."""
    if not (hasattr(first, "iloc") and hasattr(second, "iloc")):
        return
    one, other = first.index, second.index
    if one.equals(other) or len(one) != len(other) or one.nlevels != other.nlevels:
        return
    # Unlike `equals`, lists do not mind the index's time zone or dtype.
    if one.isin(other).all() and other.isin(one).all() and one.tolist() != other.tolist():
        raise InputError(
            f"{what} have the same index in different orders; sort both with sort_index(), or "
            "pass to_numpy() to pair the rows by position"
        )


def _is_finite(number: Any) -> bool:
    # math.isfinite overflows on a huge integer.
    return -math.inf < number < math.inf and abs(int(number)) <= sys.float_info.max
