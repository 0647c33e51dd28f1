"""Forecasts against what came: the marks of one case, and the ranked table of many."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.evaluation.bootstrap import FEWEST_BLOCKS, Resampling, half_interval
from corrgan.matrix.entries import Array, off_diagonal, row_dots

QUANTITIES = ("entries", "level", "hedged", "volatility")
LEVELS = np.linspace(0, 1, 21)  # of the quantiles whose calibration is kept
BAND = 1, -2  # the places of the 5% and 95% levels
TINY = 1e-12
RISK_ROWS, RISK_ODDS = 10, 0.01  # the first rows of an outcome, against their value at risk
REPLICATES = 2000
# Outcomes reach into the next period, so the bootstrap needs runs of at least two.
FEWEST_PERIODS = 2 * FEWEST_BLOCKS


class Marks(NamedTuple):
    """Of one case or, stacked, of many."""

    crps: Array  # for each quantity
    below: Array  # (quantity, level): whether the outcome fell below that quantile of the draws
    band: Array  # the mean correlation's 5%, 50% and 95% quantiles
    log_variance: Array  # that came to the forecast's own minimum-variance portfolio
    seconds: Array
    exceedances: Array

    def of_cases(self, chosen: NDArray[np.bool_]) -> "Marks":
        return Marks(*(each[chosen] for each in self))


class Judge:
    """Holds a case's outcome, and the matrix from its history that sets the hedged portfolio."""

    def __init__(self, outcome: Array, past: Array) -> None:
        self._hedge, self.held = minimum_variance(past), outcome[:RISK_ROWS].mean(axis=-1)
        self._matrix, self._came = self._measured(outcome)
        self.level = float(self._came[QUANTITIES.index("level")][0])

    def marks(self, futures: Array, seconds: float = 0.0) -> Marks:
        matrices, drawn = self._measured(futures)
        pairs = list(zip(drawn, self._came, strict=True))
        weights = minimum_variance(matrices.mean(axis=0))
        return Marks(
            np.array([crps(*pair) for pair in pairs]),
            np.array([below_quantiles(*pair) for pair in pairs]),
            np.quantile(drawn[QUANTITIES.index("level")], [0.05, 0.5, 0.95], method="weibull"),
            np.log(weights @ self._matrix @ weights + TINY),
            np.asarray(seconds),
            self.exceedances(futures[:, :RISK_ROWS].mean(axis=-1)),
        )

    def exceedances(self, drawn: Array) -> Array:
        """How many first rows of equal weights lost more than the value at risk of these draws."""
        return (self.held < np.quantile(drawn, RISK_ODDS, method="weibull")).sum()

    def _measured(self, returns: Array) -> tuple[Array, list[Array]]:
        """The Pearson matrices, and each quantity's values along a last axis."""
        moves = (returns - returns.mean(axis=-2, keepdims=True)).swapaxes(-1, -2)
        lengths = np.sqrt(row_dots(moves, moves))[..., None]
        # A short future of a thinly traded asset may hold no move.
        unit = moves / np.where(lengths > 0, lengths, 1)
        matrices = unit @ unit.swapaxes(-1, -2)
        entries = off_diagonal(matrices)
        hedged = np.log(row_dots(matrices @ self._hedge, self._hedge) + TINY)
        volatility = np.log(moves.mean(axis=-2).std(axis=-1) + TINY)
        others = entries.mean(axis=-1), hedged, volatility
        return matrices, [entries, *(each[..., None] for each in others)]


def minimum_variance(matrix: Array) -> Array:
    ones = np.ones(len(matrix))
    direction = np.linalg.solve(matrix + TINY * np.diag(ones), ones)
    return direction / direction.sum()


def crps(draws: Array, came: Array) -> float:
    """The continuous ranked probability score, in the form that few draws do not bias.

    That is twice the mean pinball loss of the sorted draws, at levels evenly spread from 0 to 1.
    """
    errors = came - np.sort(draws, axis=0)
    levels = np.linspace(0, 1, len(draws))[:, None]
    return 2 * float((errors * (levels - (errors < 0))).mean())


def below_quantiles(draws: Array, came: Array) -> Array:
    """For each of `LEVELS`, the share of outcomes below that quantile; the level itself is right.

    An outcome counts as spread evenly between its neighbours among the draws.
    """
    ranks = (draws < came).sum(axis=0)
    return np.clip(LEVELS[:, None] * (len(draws) + 1) - ranks, 0, 1).mean(axis=1)


def standings(
    marks: dict[str, Marks], peers: Collection[str], moments: NDArray, horizon: int
) -> pd.DataFrame:
    """A row for each entrant, the best first. `moments` are the cases' rows, in order."""
    shares, widening = _replicates(moments, horizon)
    crps = {name: shares @ each.crps + TINY for name, each in marks.items()}
    variance = {name: np.exp(shares @ each.log_variance) for name, each in marks.items()}
    # The best peer is chosen anew in each replicate, as it would be on other dates.
    best_crps, least_variance = (
        np.min([scores[name] for name in peers], axis=0) for scores in (crps, variance)
    )
    rows = {}
    for name, each in marks.items():
        low, high = each.below.mean(axis=0)[:, BAND].T
        rows[name] = {
            **_ratio("versus_best", np.log(crps[name] / best_crps).mean(axis=1), widening),
            **dict(zip(QUANTITIES, crps[name][0], strict=True)),
            **{f"cover_{key}": share for key, share in zip(QUANTITIES, high - low, strict=True)},
            "cover": np.mean(high - low),
            "miss": np.abs(high - low - 0.9).mean(),
            "min_var": variance[name][0],
            **_ratio("min_var_ratio", np.log(variance[name] / least_variance), widening),
            "exceedances": each.exceedances.sum(),
            "milliseconds": 1000 * np.median(each.seconds),
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    lows = list(peers), ["versus_best_low", "min_var_ratio_low"]
    table.loc[lows] = table.loc[lows].clip(lower=1)  # no peer can beat the best of them
    return table.sort_values("versus_best", kind="stable")


def paired(one: Marks, other: Marks, moments: NDArray, horizon: int) -> dict[str, float]:
    """One's errors over the other's, on the same cases in each replicate."""
    shares, widening = _replicates(moments, horizon)
    ours, theirs = (shares @ each.crps + TINY for each in (one, other))
    return _ratio("ratio", np.log(ours / theirs).mean(axis=1), widening)


def _replicates(moments: NDArray, horizon: int) -> tuple[Array, float]:
    resampling = Resampling((moments - moments[0]) // horizon, serial=True)
    widening = resampling.widening if resampling.block_count >= FEWEST_PERIODS else np.nan
    return resampling.shares(np.random.default_rng(0), REPLICATES), widening


def _ratio(name: str, logs: Array, widening: float) -> dict[str, float]:
    """The first replicate is the value. Its 95% interval reaches equally far in logarithms."""
    reach = half_interval(logs, widening)
    ends = {"": 0, "_low": -reach, "_high": reach}
    return {name + suffix: float(np.exp(logs[0] + shift)) for suffix, shift in ends.items()}
