"""The classical forecasts that a model has to beat."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from corrgan.data.estimators import estimate
from corrgan.evaluation.backtest.dcc import DCC, RIDGE
from corrgan.matrix.entries import Array

RECENT, BLOCK = 252, 21

# From a history, a horizon and a number of draws to `(draw, row, asset)` returns.
Forecaster = Callable[[pd.DataFrame, int, int, np.random.Generator], Array]


def dcc_garch(history: pd.DataFrame, horizon: int, size: int, rng: np.random.Generator) -> Array:
    return DCC.fit(history.to_numpy()).simulate(horizon, size, rng)


def block_bootstrap(
    history: pd.DataFrame, horizon: int, size: int, rng: np.random.Generator
) -> Array:
    block, place = np.divmod(np.arange(horizon), BLOCK)
    firsts = rng.integers(len(history) - BLOCK + 1, size=(size, block[-1] + 1))
    return history.to_numpy()[firsts[:, block] + place]


def recent_bootstrap(
    history: pd.DataFrame, horizon: int, size: int, rng: np.random.Generator
) -> Array:
    return rng.choice(history.to_numpy()[-RECENT:], (size, horizon))


def ledoit_wolf(history: pd.DataFrame, horizon: int, size: int, rng: np.random.Generator) -> Array:
    matrix = recent_matrix(history)
    normals = rng.multivariate_normal(np.zeros(len(matrix)), matrix, (size, horizon), method="eigh")
    return normals * history.to_numpy()[-RECENT:].std(axis=0)


def recent_matrix(history: pd.DataFrame) -> Array:
    matrix = estimate(history.to_numpy()[-RECENT:].T, "ledoit-wolf")
    return matrix + RIDGE * np.eye(len(matrix))


PEERS: dict[str, Forecaster] = {
    "DCC-GARCH": dcc_garch,
    "block bootstrap": block_bootstrap,
    "recent bootstrap": recent_bootstrap,
    "Ledoit-Wolf": ledoit_wolf,
}
