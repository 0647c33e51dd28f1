"""Statistics of each column of a time-by-series table, whatever its units."""

from typing import Any

import numpy as np

from corrgan.matrix.entries import Array

MONTH = 21
PAST_MEMORY, COMING_MEMORY = 10, 5  # half-lives, in rows
# Of three signs that volatility rises with a series: it did in the same month, it did in the next
# rows, and the rises were the larger moves. Fitted on dates before 2016.
LEAN_WEIGHTS = np.array([[5.0, 1.5, 0.0], [0.0, 2.0, 8.0]])
TRUSTED_ROWS = 150  # at which those signs count half
STEADY = 2 / MONTH  # the variance of a month's log energy, if volatility never changes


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


def leans(scores: Array, moves: Array, weights: Array) -> Array:
    """How surely a series' rises come with more volatility, over a month and within a row.

    Each is from -1 to 1. `scores` are the `moves` over their running volatility, and negating
    both negates the result.
    """
    sizes, month = np.abs(moves) + 0.01, np.ones(MONTH)
    coming, past = _running(sizes[::-1], COMING_MEMORY)[::-1], _running(sizes, PAST_MEMORY)
    totals, energies = (np.convolve(each, month, "valid") for each in (moves, sizes**2))
    signs = [
        _correlation(totals, np.log(energies), weights[MONTH - 1 :]),
        _correlation(scores[:-1], np.log(coming[1:] / past[:-1]), weights[:-1]),
        _correlation(scores, np.abs(scores), weights),
    ]
    changing = np.clip(np.log(energies).var() / STEADY - 1, 0, 1)
    return changing * np.tanh(LEAN_WEIGHTS @ signs / (1 + TRUSTED_ROWS * weights @ weights))


def _correlation(first: Array, second: Array, weights: Array) -> float:
    pair, weights = np.array([first, second]), shares(weights)
    pair -= (pair @ weights)[:, None]
    products = pair * weights @ pair.T
    return products[0, 1] / np.sqrt(products[0, 0] * products[1, 1] + 1e-12)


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
