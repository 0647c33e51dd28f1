"""DCC-GARCH (Engle 2002), as it is fitted to many assets (Engle, Ledoit and Wolf 2019).

Each asset has a GARCH(1,1). Their residuals' correlations move about a Ledoit-Wolf target, at a
pace set by the composite likelihood of pairs. Futures replay the history's own shocks, and so
keep its tails.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.signal import lfilter

from corrgan.data.estimators import estimate
from corrgan.matrix.entries import Array, diagonal, row_dots

MEMORIES = 1 - np.geomspace(0.01, 0.7, 16)  # the values of a GARCH's `memory` that are tried
MOST_PERSISTENT = 0.998
SCORING_STEPS = 4
RIDGE = 1e-6


class Recursion(NamedTuple):
    """A second moment that reacts to news, remembers itself, and returns to its usual value."""

    reaction: Any
    memory: Any
    usual: Any

    def advance(self, state: Array, news: Array) -> None:
        state *= self.memory
        state += self.reaction * news
        state += (1 - self.reaction - self.memory) * self.usual


@dataclass(frozen=True)
class DCC:
    """`variances` and `comoments` are the two recursions' states for the next row."""

    scales: Array
    garch: Recursion
    correlation: Recursion
    variances: Array
    comoments: Array
    shocks: Array

    @classmethod
    def fit(cls, returns: Array) -> "DCC":
        scales = returns.std(axis=0)
        series = np.ascontiguousarray(((returns - returns.mean(axis=0)) / scales).T)
        garch, variances = _fit_garch(series**2)
        residuals = series / np.sqrt(variances[:, :-1])
        residuals /= residuals.std(axis=1, keepdims=True)
        correlation = _fit_correlation(residuals)
        comoments, shocks = correlation.usual.copy(), np.empty_like(returns)
        for row, residual in enumerate(residuals.T):
            root, _ = lapack.dpotrf(comoments, lower=True)
            shocks[row], _ = lapack.dtrtrs(root, residual * comoments.diagonal() ** 0.5, lower=True)
            correlation.advance(comoments, residual[:, None] * residual)
        return cls(scales, garch, correlation, variances[:, -1], comoments, _whitened(shocks))

    def simulate(self, horizon: int, size: int, rng: np.random.Generator) -> Array:
        variances = np.repeat(self.variances[None], size, axis=0)
        comoments = np.repeat(self.comoments[None], size, axis=0)
        futures = rng.choice(self.shocks, (horizon, size))
        for row in futures:
            mixed = np.linalg.cholesky(comoments) @ row[..., None]
            residuals = mixed[..., 0] / np.sqrt(diagonal(comoments))
            row[...] = residuals * np.sqrt(variances)
            self.garch.advance(variances, row**2)
            self.correlation.advance(comoments, np.einsum("si,sj->sij", residuals, residuals))
        return futures.swapaxes(0, 1) * self.scales


def filtered_history(returns: Array, horizon: int, size: int, rng: np.random.Generator) -> Array:
    """Filtered historical simulation of a series: its own shocks, at a GARCH's volatility."""
    series = (returns - returns.mean()) / returns.std()
    garch, (past,) = _fit_garch(series[None] ** 2)
    shocks, variances = series / np.sqrt(past[:-1]), np.full(size, past[-1])
    futures = rng.choice(shocks / shocks.std(), (horizon, size))
    for row in futures:
        row *= np.sqrt(variances)
        garch.advance(variances, row**2)
    return futures.T * returns.std()


def _echo(news: Array, memory: float) -> Array:
    """The fading sum of the news before each row, and before the row after the last."""
    return lfilter([0, 1], [1, -memory], np.c_[news, np.zeros(len(news))])


def _fit_garch(squares: Array) -> tuple[Recursion, Array]:
    """Given the memory, a variance is linear in the reaction, which Fisher scoring then finds."""
    reactions, losses, paths = [], [], []
    for memory in MEMORIES:
        echo, most = _echo(squares - 1, memory), MOST_PERSISTENT - memory
        past, reaction = echo[:, :-1], np.full(len(squares), most / 2)
        for _ in range(SCORING_STEPS):
            variances = 1 + reaction[:, None] * past
            slope = past / variances
            step = row_dots(slope, squares / variances - 1) / (row_dots(slope, slope) + RIDGE)
            reaction = np.clip(reaction + step, reaction / 4, (reaction + 7 * most) / 8)
        paths.append(1 + reaction[:, None] * echo)
        variances = paths[-1][:, :-1]
        reactions.append(reaction)
        losses.append((np.log(variances) + squares / variances).sum(axis=1))
    best = np.argmin(losses, axis=0), np.arange(len(squares))
    return Recursion(np.array(reactions)[best], MEMORIES[best[0]], 1.0), np.array(paths)[best]


def _fit_correlation(residuals: Array) -> Recursion:
    dim = len(residuals)
    target = (1 - RIDGE) * estimate(residuals, "ledoit-wolf") + RIDGE * np.eye(dim)
    partner = np.roll(np.arange(dim), 1)
    squares, products = residuals**2, residuals * residuals[partner]
    usual = np.r_[np.ones(dim), target[np.arange(dim), partner]][:, None]
    news, lengths = np.r_[squares, products] - usual, squares + squares[partner]

    def pace(logs: Array) -> tuple[float, float]:
        reaction, forgetting = np.exp(logs)
        return reaction, (1 - reaction) * (1 - forgetting)

    def loss(logs: Array) -> float:
        reaction, memory = pace(logs)
        own, shared = np.split(usual + reaction * _echo(news, memory)[:, :-1], 2)
        rho = shared / np.sqrt(own * own[partner])
        rest = 1 - rho**2
        return (np.log(rest) + (lengths - 2 * rho * products) / rest).sum()

    start = np.log([[0.01, 0.02], [0.03, 0.02], [0.01, 0.06]])
    found = minimize(
        loss,
        start[0],
        method="Nelder-Mead",
        bounds=np.log([(1e-4, 0.2), (1 - MOST_PERSISTENT, 0.5)]),
        options={"initial_simplex": start, "xatol": 0.1, "fatol": 0.1},
    )
    return Recursion(*pace(found.x), target)


def _whitened(shocks: Array) -> Array:
    """The nearest shocks with no correlation and unit variance, as the recursions assume."""
    left, _, right = np.linalg.svd(shocks - shocks.mean(axis=0), full_matrices=False)
    nearest = left @ right
    return nearest / nearest.std(axis=0)
