"""Statistics of each column of a time-by-series table, whatever its units."""

from typing import Any

import numpy as np

from corrgan.matrix.entries import Array

MONTH = 21
PAST_MEMORY, COMING_MEMORY = 10, 5  # half-lives, in rows
CLEAR = 2.5  # standard errors


def shares(weights: Array) -> Array:
    return weights / weights.sum(axis=-1, keepdims=True)


def recent_levels(squares: Array, memories: Array, weights: Array) -> Array:
    """The log variance under each row of `memories`, over that under `weights`."""
    return np.log((memories @ squares + 0.01) / (weights @ squares + 0.01))


def tails(sizes: Array, squares: Array, weights: Array) -> Array:
    """0 for normal values, and more for heavy tails."""
    return 4 * np.log((weights @ squares + 1e-6) / ((1.25 * weights @ sizes) ** 2 + 1e-6))


def swings(sizes: Array, present: Array, weights: Array) -> tuple[Array, Array]:
    """How much the typical size has varied from month to month, and how much of that lasted."""
    months = len(sizes) // MONTH

    def monthly(values: Array) -> Array:
        return np.full(MONTH, 1 / MONTH) @ values[-months * MONTH :].reshape(months, MONTH, -1)

    counts = monthly(present)
    levels = np.log((monthly(sizes) + 0.02) / (counts + 0.02))
    trust = monthly(weights) * counts + 1e-12
    trust /= trust.sum(axis=0)
    levels -= (trust * levels).sum(axis=0)
    weighted = trust * levels
    variance = (weighted * levels).sum(axis=0) + 0.1 / months
    lasting = (weighted[2:] * (levels[1:-1] + levels[:-2])).sum(axis=0) / variance
    return np.log(variance / 0.07), lasting


def lean(scores: Array, moves: Array, weights: Array) -> Array:
    """How surely a series' rises are followed by more volatility, from -1 to 1.

    `scores` are its `moves` over their running volatility. Negating both negates the result.
    """
    sizes = np.abs(moves) + 0.01
    coming, past = _running(sizes[::-1], COMING_MEMORY)[::-1], _running(sizes, PAST_MEMORY)
    pair, weights = np.array([scores[:-1], np.log(coming[1:] / past[:-1])]), shares(weights[:-1])
    pair -= (pair @ weights)[:, None]
    products = pair * weights @ pair.T
    correlation = products[0, 1] / np.sqrt(products.diagonal().prod() + 1e-12)
    return np.tanh([correlation / np.sqrt(weights @ weights) / CLEAR])


def _running(values: Array, half_life: float) -> Array:
    kernel = np.exp2(-np.arange(6 * half_life) / half_life)
    sums, counts = (np.convolve(each, kernel) for each in (values, np.ones(len(values))))
    return (sums / counts)[: len(values)]


def features(*columns: Any) -> Array:
    """Bounded, so that a history unlike any in training cannot drive the network far."""
    table = np.empty((len(columns), len(columns[0])))
    for row, column in zip(table, columns, strict=True):
        row[:] = column
    return 3 * np.tanh(table.T / 3)
