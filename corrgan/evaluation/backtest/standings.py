"""From every entrant's marks to a ranked table, with intervals that allow for overlap."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.evaluation.backtest.scores import BAND, QUANTITIES, TINY, Marks
from corrgan.evaluation.bootstrap import FEWEST_BLOCKS, Resampling, half_interval
from corrgan.matrix.entries import Array

REPLICATES = 2000
# Outcomes reach into the next period, so the bootstrap needs runs of at least two.
FEWEST_PERIODS = 2 * FEWEST_BLOCKS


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
