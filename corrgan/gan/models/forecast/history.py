"""What the forecaster reads of a history. Nothing here depends on the assets' order or units."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from corrgan.gan.models.forecast.basis import basis_matrix, strong_pairs, turns, unseen_variances
from corrgan.gan.models.forecast.design import ForecastDesign
from corrgan.gan.models.forecast.gaps import filled
from corrgan.gan.models.forecast.traits import features, recent_levels, shares, swings, tails
from corrgan.matrix.entries import Array, diagonal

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
    axis_traits: Any
    axis_states: Any
    asset_traits: Any
    asset_states: Any


def read_history(returns: Array, design: ForecastDesign) -> tuple[History, Array]:
    """From a time-by-asset table, oldest first, with NaN for gaps. Also gives the volatilities.

    It may have `OLDEST` rows at most.
    """
    returns = np.ascontiguousarray(returns)
    length, dim = returns.shape
    weights, flatter = _weights(length)
    memories = _memories(length, *design.half_lives)

    present = (~np.isnan(returns)).astype(np.float64)
    moves, units = _moves(returns, present)
    move_sizes, move_squares = np.abs(moves), moves**2
    scores = filled(moves / _running_volatility(move_squares, present), present > 0, weights)
    scores /= np.sqrt(weights @ scores**2)

    matrix = basis_matrix(scores, weights, design.cubed_share)
    values, axes = (each[..., ::-1].copy() for each in np.linalg.eigh(matrix))
    values, membership = values.clip(min=1e-9), axes**2
    axes *= np.sign(axes[membership.argmax(axis=0), np.arange(dim)])  # whatever LAPACK chose
    along = scores @ axes
    variances = unseen_variances(along**2, values, weights, design.cubed_share)
    spreads = np.sqrt(variances)
    along /= spreads
    shocks = along @ axes.T
    axis_sizes, axis_squares, shock_squares = np.abs(along), along**2, shocks**2
    market = axes[:, 0] * spreads[0]
    rounded = axes.astype(np.float32)
    links = rounded.T @ strong_pairs(matrix, market, float(weights @ weights)) @ rounded
    support = diagonal(links) / (variances + 0.1)
    diagonal(links)[...] = 0
    links /= (spreads[:, None] * (spreads[:, None] + spreads)).astype(np.float32)
    unique = (membership @ (1 / variances)) ** -0.5

    # After a gap little is known of today, so each mean leans a little on the whole history.
    counted = memories @ present + 0.01
    volatility = np.log((memories @ move_squares + 0.01) / counted) / 2
    typical = np.log((1.25 * memories @ move_sizes + 0.01) / counted)
    usual = volatility[design.usual]
    asset_swings, asset_lasting = swings(move_sizes, present, flatter)
    axis_swings, axis_lasting = swings(axis_sizes, np.ones((length, 1)), flatter)
    # Volatility rises after a fall, of those assets that move with a market of one sign.
    falls = 2 * (memories[2:4] @ scores) * market * axes[:, 0].sum() / np.abs(axes[:, 0]).sum()
    others = volatility[: design.usual], volatility[design.usual + 1 :], typical[1:]
    own = np.concatenate([np.concatenate(others) - usual, falls])
    levels = recent_levels(axis_squares, memories[1:], weights)
    overall = [
        np.log(min(dim, LARGEST_SIZE) / 30) / 2,
        np.log(weights @ weights * 400) / 2,
        axis_swings[0],
        asset_swings @ membership[:, 0],
    ]
    rank = np.arange(dim)
    axis_traits = features(
        np.log(spreads),
        np.log(variances / values),
        2 * spreads / np.sqrt(dim),
        rank == 0,
        2 / (rank + 2),
        rank / (dim - 1),
        np.log(np.square(membership).sum(axis=0) * min(dim, LARGEST_SIZE)) / 2,
        np.abs(axes.sum(axis=0)) / np.sqrt(dim),
        axis_swings,
        axis_lasting,
        tails(axis_sizes, axis_squares, flatter),
        spreads[0] / np.sqrt(dim),
        *support,
        *overall,
    )
    axis_states = features(*levels, axis_lasting * levels[2], *own @ membership, *levels[:, 0])
    asset_traits = features(
        asset_lasting - 0.5,
        2 * np.abs(market) - 1,
        2 * np.abs(matrix - np.eye(dim)).max(axis=0) - 1,
        -np.log(unique),
        asset_swings,
        tails(np.abs(shocks), shock_squares, flatter),
        tails(move_sizes, move_squares, flatter),
        1 - weights @ present,
        3 * weights @ (returns == 0),
        *overall,
    )
    asset_states = features(
        *own,
        *asset_lasting * (typical[2:4] - typical[-1]),
        *own @ shares(matrix**2).T,
        *recent_levels(shock_squares, memories[1:], weights),
        *levels[:, 0],
    )
    history = History(
        axes,
        spreads,
        turns(along, axis_squares, _memories(length, *design.turn_half_lives), design.turning),
        np.tanh(links, out=links),
        unique,
        axis_traits,
        axis_states,
        asset_traits,
        asset_states,
    )
    return history, units * np.exp(usual)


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
