"""What the forecaster reads of a history. Nothing here depends on the assets' order or units."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from corrgan.data.gaps import stand_ins
from corrgan.forecasting.basis import Basis, turns
from corrgan.forecasting.design import ForecastDesign
from corrgan.forecasting.traits import features, leans, recent_levels, shares, swings, tails
from corrgan.matrix.entries import Array

OLDEST = 16_000  # rows; their weight has fallen below a hundred-millionth of the newest's
LARGEST_SIZE = 256  # assets; more look alike to the network, which has seen no more
FAR_OUT = 20  # typical moves, at which a return is cut off
AXIS_FEATURES = 19, 23  # traits and states
ASSET_FEATURES = 13, 36


class History(NamedTuple):
    """An axis is an eigenvector. A trait changes slowly with the date, and a state quickly."""

    axes: Any  # (asset, axis), the strongest first
    spreads: Any  # (axis,): the std that new rows should have along each
    turns: Any  # (half-life, leading axis, axis): their recent correlations
    links: Any  # (view, axis, axis): what strong pairs say that the axes alone do not
    unique: Any  # (asset,): the std that no other asset explains
    leans: Any  # (2,): -1 if volatility surely rises as the first axis falls, by month and by row
    axis_traits: Any
    axis_states: Any
    asset_traits: Any
    asset_states: Any


def read_history(returns: Array, design: ForecastDesign) -> tuple[History, Array]:
    """From a time-by-asset table, oldest first, with NaN for gaps. Also gives the volatilities.

    It may have `OLDEST` rows at most.
    """
    reading = _Reading(np.ascontiguousarray(returns), design)
    basis, memories = reading.basis, _memories(len(returns), *design.turn_half_lives)
    history = History(
        basis.axes,
        basis.spreads,
        turns(basis.along, basis.along**2, memories, design.turning),
        basis.links,
        basis.unique,
        reading.leans,
        reading.axis_traits(),
        reading.axis_states(),
        reading.asset_traits(),
        reading.asset_states(),
    )
    return history, reading.volatilities


class _Reading:
    """The four tables of features, and the statistics that several of them share."""

    def __init__(self, returns: Array, design: ForecastDesign) -> None:
        length, dim = returns.shape
        self.weights, self.flatter = weights, flatter = _weights(length)
        self.memories = memories = _memories(length, *design.half_lives)
        present = (~np.isnan(returns)).astype(np.float64)
        moves, units = _moves(returns, present)
        sizes, squares = np.abs(moves), moves**2
        scores = stand_ins(moves / _running_volatility(squares, present), present > 0, weights)
        scores /= np.sqrt(weights @ scores**2)
        self.basis = basis = Basis(scores, weights, design.cubed_share)

        # After a gap little is known of today, so each mean leans a little on the whole history.
        counted = memories @ present + 0.01
        volatility = np.log((memories @ squares + 0.01) / counted) / 2
        self.typical = np.log((1.25 * memories @ sizes + 0.01) / counted)
        usual = volatility[design.usual]
        self.volatilities = units * np.exp(usual)
        first = basis.axes[:, 0]
        self.leans = leans(basis.along[:, 0], moves @ first, flatter)
        # Which way the market falls, and which side of it each asset is on.
        way, self.sides = -self.leans[0], np.tanh(5 * basis.market)
        if design.long_only:
            way, self.sides = first.sum() / np.abs(first).sum(), np.ones(dim)
        falls = 2 * (memories[2:4] @ scores) * basis.market * way
        others = volatility[: design.usual], volatility[design.usual + 1 :], self.typical[1:]
        self.asset_levels = np.concatenate([np.concatenate(others) - usual, falls])
        self.axis_levels = recent_levels(basis.along**2, memories[1:], weights)

        self.asset_swings, self.asset_lasting = swings(sizes, present, flatter)
        self.axis_swings, self.axis_lasting = swings(
            np.abs(basis.along), np.ones((length, 1)), flatter
        )
        self.asset_tails = tails(sizes, squares, flatter)
        self.missing, self.still = 1 - weights @ present, 3 * weights @ (returns == 0)
        self.overall = [
            np.log(min(dim, LARGEST_SIZE) / 30) / 2,
            np.log(weights @ weights * 400) / 2,
            self.axis_swings[0],
            self.asset_swings @ basis.membership[:, 0],
        ]

    def axis_traits(self) -> Array:
        basis, spreads = self.basis, self.basis.spreads
        dim, rank = len(spreads), np.arange(len(spreads))
        return features(
            np.log(spreads),
            np.log(basis.variances / basis.values),
            2 * spreads / np.sqrt(dim),
            rank == 0,
            2 / (rank + 2),
            rank / (dim - 1),
            np.log(np.square(basis.membership).sum(axis=0) * min(dim, LARGEST_SIZE)) / 2,
            np.abs(self.sides @ basis.axes) / np.sqrt(dim),
            self.axis_swings,
            self.axis_lasting,
            tails(np.abs(basis.along), basis.along**2, self.flatter),
            spreads[0] / np.sqrt(dim),
            *basis.support,
            *self.overall,
        )

    def axis_states(self) -> Array:
        levels, of_members = self.axis_levels, self.asset_levels @ self.basis.membership
        return features(*levels, self.axis_lasting * levels[2], *of_members, *levels[:, 0])

    def asset_traits(self) -> Array:
        basis = self.basis
        return features(
            self.asset_lasting - 0.5,
            2 * np.abs(basis.market) - 1,
            2 * np.abs(basis.matrix - np.eye(len(basis.matrix))).max(axis=0) - 1,
            -np.log(basis.unique),
            self.asset_swings,
            tails(np.abs(basis.shocks), basis.shocks**2, self.flatter),
            self.asset_tails,
            self.missing,
            self.still,
            *self.overall,
        )

    def asset_states(self) -> Array:
        return features(
            *self.asset_levels,
            *self.asset_lasting * (self.typical[2:4] - self.typical[-1]),
            *self.asset_levels @ shares(self.basis.matrix**2).T,
            *recent_levels(self.basis.shocks**2, self.memories[1:], self.weights),
            *self.axis_levels[:, 0],
        )


@lru_cache(4)
def _weights(length: int) -> tuple[Array, Array]:
    """Of each row in the correlations, and flatter ones for what changes more slowly."""
    age = np.arange(length)[::-1]
    weights = np.exp2(-age / 750) / (age + 60)
    return shares(weights), shares(np.sqrt(weights))


@lru_cache(4)
def _memories(length: int, *half_lives: float) -> Array:
    return shares(np.exp2(-np.arange(length)[::-1] / np.array(half_lives)[:, None]))


def _moves(returns: Array, present: Array) -> tuple[Array, Array]:
    """Centred returns in units of their typical size, with 0 for gaps; and those units."""
    ones, known = np.ones(len(returns)), np.where(present > 0, returns, 0.0)
    counts = ones @ present
    centred = (known - ones @ known / counts) * present
    units = 1.25 * (ones @ np.abs(centred)) / counts
    return (centred / units).clip(-FAR_OUT, FAR_OUT), units


def _running_volatility(squares: Array, present: Array) -> Array:
    """With the day itself included, which bounds what any one day can weigh."""
    growth = np.exp2(np.arange(len(squares)) / 20)[:, None]
    sums, counts = (np.cumsum(each * growth, axis=0) + growth / 2 for each in (squares, present))
    return np.sqrt(sums / counts)
