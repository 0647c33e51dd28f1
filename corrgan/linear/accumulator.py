"""Means, spreads and the regression line of a stream of pairs, in constant memory."""

import math
from typing import Any

import numpy as np

from corrgan.arguments import require_rows_in_one_order
from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.matrix.vectors import unmasked

# Small enough to stay in cache through the passes of one update.
_CHUNK = 2**16
_PIECE = 2**13


class Accumulator:
    """Statistics of all the (x, y) pairs seen so far, however they were chunked or merged.

    Sums are centred and merged as in Chan, Golub and LeVeque (1979), so a large offset costs no
    accuracy. Spreads divide by the count, as NumPy's do. Pairs with a NaN are counted in `skipped`.

    >>> line = Accumulator().update([0, 1], [1, 3]).update(2, 5)
    >>> line.count, line.slope, line.intercept, line.pearson
    (3, 2.0, 1.0, 1.0)
    """

    def __init__(self) -> None:
        self.count = self.skipped = 0
        # Means are kept relative to the first pair, where they have all their digits.
        self._origin_x = self._origin_y = self._mean_x = self._mean_y = 0.0
        self._xx = self._xy = 0.0
        # Kept in place of the squares of y, whose difference would cancel on a near-perfect line.
        self._residual = 0.0

    def update(self, x: Any, y: Any) -> "Accumulator":
        """Take in one pair, or two sequences of one length."""
        xs, ys = _pairs(x, y)
        batch = Accumulator()
        for start in range(0, len(xs), _CHUNK):
            batch.merge(_of_chunk(xs[start : start + _CHUNK], ys[start : start + _CHUNK]))
        return self.merge(batch)

    def merge(self, other: "Accumulator") -> "Accumulator":
        """Take in every pair that `other` has seen."""
        if not isinstance(other, Accumulator):
            raise InputError(f"only an Accumulator can be merged, not {type(other).__name__}")
        self.skipped += other.skipped
        if not self.count:
            vars(self).update(vars(other), skipped=self.skipped)
        elif other.count:
            self._combine(other)
        return self

    @property
    def mean_x(self) -> float:
        self._require(1)
        return self._origin_x + self._mean_x

    @property
    def mean_y(self) -> float:
        self._require(1)
        return self._origin_y + self._mean_y

    @property
    def std_x(self) -> float:
        return math.sqrt(self._xx / self._require(1))

    @property
    def std_y(self) -> float:
        return math.sqrt((self._residual + self._slope * self._xy) / self._require(1))

    @property
    def rms_x(self) -> float:
        return math.hypot(self.mean_x, self.std_x)

    @property
    def rms_y(self) -> float:
        return math.hypot(self.mean_y, self.std_y)

    @property
    def covariance(self) -> float:
        return self._xy / self._require(1)

    @property
    def slope(self) -> float:
        self._require(2)
        if not self._xx:
            raise InputError("x is constant, so there is no line to fit")
        return self._slope

    @property
    def intercept(self) -> float:
        return self.mean_y - self.slope * self.mean_x

    @property
    def residual_std(self) -> float:
        return math.sqrt(self._residual / self._require(2))

    @property
    def pearson(self) -> float:
        explained = self.slope * self.std_x
        if not self.std_y:
            raise InputError("y is constant, so it has no correlation")
        return explained / math.hypot(explained, self.residual_std)

    @property
    def linear_correlation(self) -> float:
        """sqrt(1 - e), where e = sqrt(1 - r²) is the residual's share of the spread of y."""
        return abs(self.pearson) / math.sqrt(1 + self.residual_std / self.std_y)

    @property
    def linear_share(self) -> float:
        """`|r| / (|r| + e)`: the line's share of the amplitudes of line and noise."""
        return abs(self.pearson) / (abs(self.pearson) + self.residual_std / self.std_y)

    @property
    def _slope(self) -> float:
        return self._xy / self._xx if self._xx else 0.0

    def _require(self, pairs: int) -> int:
        if self.count < pairs:
            raise InputError(f"this needs at least {pairs} complete pairs, not {self.count}")
        return self.count

    def _combine(self, other: "Accumulator") -> None:
        count = self.count + other.count
        weight = self.count * other.count / count
        dx = (other._origin_x - self._origin_x) + (other._mean_x - self._mean_x)
        dy = (other._origin_y - self._origin_y) + (other._mean_y - self._mean_y)
        xx = self._xx + other._xx + weight * dx * dx
        xy = self._xy + other._xy + weight * dx * dy
        slope = xy / xx if xx else 0.0
        # What each part, and the step between their means, adds by missing the common line.
        misses = (
            (weight, dy - slope * dx),
            *((part._xx, part._slope - slope) for part in (self, other)),
        )
        residual = self._residual + other._residual + sum(w * miss * miss for w, miss in misses)
        if not math.isfinite(xx + residual):
            raise _too_large()
        self._mean_x += dx * other.count / count
        self._mean_y += dy * other.count / count
        self.count, self._xx, self._xy, self._residual = count, xx, xy, residual


@np.errstate(all="ignore")
def _of_chunk(x: Array, y: Array) -> Accumulator:
    chunk = Accumulator()
    if (gaps := np.isnan(x) | np.isnan(y)).any():
        chunk.skipped, x, y = int(gaps.sum()), x[~gaps], y[~gaps]
    if not len(x):
        return chunk
    chunk.count, chunk._origin_x, chunk._origin_y = len(x), float(x[0]), float(y[0])
    x, y = x - x[0], y - y[0]
    chunk._mean_x, chunk._mean_y = float(x.sum()) / len(x), float(y.sum()) / len(x)
    x -= chunk._mean_x
    y -= chunk._mean_y
    chunk._xx, chunk._xy = _dot(x, x), _dot(x, y)
    x *= chunk._slope
    y -= x
    chunk._residual = _dot(y, y)
    if not math.isfinite(chunk._xx + chunk._residual + chunk._slope * chunk._xy):
        raise _too_large()
    return chunk


def _dot(a: Array, b: Array) -> float:
    # In pieces too short for BLAS to wake its threads, which costs more than a chunk takes.
    starts = range(0, len(a), _PIECE)
    return float(sum(a[start : start + _PIECE] @ b[start : start + _PIECE] for start in starts))


def _pairs(x: Any, y: Any) -> tuple[Array, Array]:
    require_rows_in_one_order("x and y", x, y)
    try:
        if np.iscomplexobj(x) or np.iscomplexobj(y):
            raise TypeError("they are complex")
        xs, ys = (np.atleast_1d(np.asarray(unmasked(values), np.float64)) for values in (x, y))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"x and y must be real numbers: {error}") from error
    if xs.ndim != 1 or xs.shape != ys.shape:
        raise InputError(
            f"x and y must be sequences of one length, not of shapes {xs.shape} and {ys.shape}"
        )
    return xs, ys


def _too_large() -> InputError:
    return InputError("x or y is infinite, or too large to square; remove or rescale those values")
