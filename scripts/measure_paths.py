"""Set simulated decades beside the ones that came, for the table in docs/forecasts.md.

    python scripts/measure_paths.py [PRICES [MODEL]]

From each of 60 dates, up to 30 assets and the 756 days before it, every forecaster draws one path
of 40 quarters. The figures are medians over those dates. The default prices are the example stocks.
"""

import sys

import numpy as np
import pandas as pd

import corrgan as cg
from corrgan.evaluation.backtest.cases import Plan, case_at, load_panel
from corrgan.evaluation.backtest.peers import block_bootstrap, dcc_garch
from corrgan.matrix.entries import off_diagonal

QUARTER, YEAR, QUARTERS = 63, 252, 40


def cut(rows, length):
    """Whole stretches only, since an outcome loses its rows with gaps."""
    return rows[: len(rows) // length * length].reshape(-1, length, rows.shape[1])


def correlation(first, second):
    return np.corrcoef(first, second)[0, 1]


def gain_from_hedging(year, following):
    covariance = np.cov(year.T)
    rules = np.linalg.solve(covariance, np.ones(len(covariance))), 1 / covariance.diagonal()
    least, plain = ((following @ weights).std() / weights.sum() for weights in rules)
    return least / plain


def figures(rows):
    quarters, years = cut(rows, QUARTER), cut(rows, YEAR)
    entries = np.array([off_diagonal(np.corrcoef(each.T)) for each in quarters])
    means, sizes = entries.mean(axis=1), np.log([each.sum(axis=1).std() for each in quarters])

    def likeness(lag):
        return np.mean(list(map(correlation, entries[:-lag], entries[lag:])))

    return {
        "A quarter's mean correlation": means.mean(),
        "Its std": means.std(),
        "Its autocorrelation": correlation(means[:-1], means[1:]),
        "The autocorrelation of log volatility": correlation(sizes[:-1], sizes[1:]),
        "The correlation of those two": correlation(means, sizes),
        "Likeness of the entries a quarter apart": likeness(1),
        "The same, two years apart": likeness(8),
        "The std of the assets' log volatilities, in the last year": np.log(years[-1].std(0)).std(),
        "Volatility of minimum variance over inverse variance": np.median(
            list(map(gain_from_hedging, years[:-1], years[1:]))
        ),
    }


def main(path=None, model="markets"):
    def forecast(history, horizon, size, rng):
        return cg.forecast(history, horizon=horizon, model=model).paths(size, rng=rng).returns

    forecasters = {model: forecast, "DCC-GARCH": dcc_garch, "Block bootstrap": block_bootstrap}
    panel, rng = load_panel({"path": path, "kind": "prices"}), np.random.default_rng(0)
    plan = Plan.of(panel, QUARTERS * QUARTER, cases=60)
    measured = {name: [] for name in ("Real", *forecasters)}
    for now in plan.moments(panel):
        case = case_at(panel, now, plan, rng)
        measured["Real"].append(figures(case.outcome))
        for name, draw in forecasters.items():
            futures = draw(case.history, plan.horizon, 1, rng)
            measured[name].append(figures(case.scored(futures)[0]))
    table = pd.DataFrame({name: pd.DataFrame(each).median() for name, each in measured.items()})
    print(table.round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
