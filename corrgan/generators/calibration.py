"""Finding the parameters that give a family's pooled entries a requested mean and std."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, Self, TypeVar

import numpy as np

from corrgan.arguments import MAX_DIM, finite_number, whole_number
from corrgan.errors import InputError
from corrgan.generators.base import Generator
from corrgan.matrix.entries import Array

ACCEPTED_MISS = 0.005
EXACT = 1e-6
GRID_POINTS = 12
STARTS = 6

Pair = tuple[float, float]
Box = tuple[Pair, Pair]


class Calibrated(Generator):
    """A family with a knob for the entries' mean and a knob for their spread."""

    @classmethod
    def from_moments(cls, dim: int, mean: float, std: float) -> Self:
        """The member whose entries, pooled over many matrices, have this mean and std.

        They hold within 0.01, or it refuses and names the closest that it can reach. `LogMatrix` is
        fitted by simulation, and the other families invert `expected_moments`.
        """
        dim = whole_number("dim", dim, 2, MAX_DIM)
        mean, std = finite_number("mean", mean, -1, 1), finite_number("std", std, 0, 1)
        member, (reached_mean, reached_std) = cls.closest(dim, mean, std)
        if max(abs(reached_mean - mean), abs(reached_std - std)) > ACCEPTED_MISS:
            raise InputError(
                f"{cls.__name__} cannot reach mean {mean:g} with std {std:g} for {dim} variables; "
                f"the closest it can reach is mean {reached_mean:.3f} with std {reached_std:.3f}. "
                "Ask for those, or try Moments"
            )
        return member

    @classmethod
    @abstractmethod
    def closest(cls, dim: int, mean: float, std: float) -> tuple[Self, Pair]:
        """The member that comes closest to these pooled moments, and the moments that it has."""


class HasFormula(Protocol):
    def expected_moments(self) -> Pair: ...


Member = TypeVar("Member", bound=HasFormula)


def search(
    member: Callable[[float, float], Member],
    wanted: Pair,
    boxes: Sequence[Box],
    tries: int = STARTS,
) -> tuple[Member, Pair]:
    """Turn two knobs until the member's moments are closest to `wanted`, trying boxes in order."""
    from scipy.optimize import least_squares

    def miss(knobs: Array) -> Array:
        return np.subtract(member(*knobs).expected_moments(), wanted)

    def starts() -> Iterator[tuple[Array, Box]]:
        for box in boxes:
            axes = [np.linspace(*limits, GRID_POINTS + 2)[1:-1] for limits in box]
            grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
            for start in sorted(grid, key=lambda knobs: np.abs(miss(knobs)).sum())[:tries]:
                yield start, box

    fits = []
    for start, box in starts():
        fits.append(least_squares(miss, start, bounds=np.transpose(box), gtol=1e-14, max_nfev=100))
        if np.abs(fits[-1].fun).max() < EXACT:
            break
    best = member(*min(fits, key=lambda fit: fit.cost).x)
    return best, best.expected_moments()


def mean_and_std(mean: float, mean_square: float) -> Pair:
    return float(mean), float(np.sqrt(max(0.0, mean_square - mean**2)))
