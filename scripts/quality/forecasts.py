"""Forecasts beside what came: portfolios, falls, decades, stresses and the rarest moves."""

from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.covariance import LedoitWolf

import corrgan as cg
from corrgan.evaluation.backtest.cases import Plan, case_at, load_panel
from corrgan.evaluation.backtest.peers import block_bootstrap, dcc_garch
from corrgan.matrix.entries import off_diagonal

QUARTER, YEAR, QUARTERS = 63, 252, 40
DIM, BLOCK, HORIZON, HISTORY = 30, 8, 63, 756
UPPER = ~np.tri(DIM, dtype=bool)
INSIDE = UPPER & (np.arange(DIM) < BLOCK)
OTHERS = UPPER & ~INSIDE
ODDS = np.array([10**3, 10**4, 10**5, 10**6])
DATES, ASSETS, PATHS, MONTH = 40, 20, 200, 21


def cut(rows, length):
    """Whole stretches only, since an outcome loses its rows with gaps."""
    return rows[: len(rows) // length * length].reshape(-1, length, rows.shape[1])


def correlation(first, second):
    return np.corrcoef(first, second)[0, 1]


def cases(prices, horizon, start=None, **sizes):
    panel = load_panel({"path": prices, "kind": "prices", "holdout": start})
    plan, rng = Plan.of(panel, horizon, **sizes), np.random.default_rng(0)
    return (case_at(panel, now, plan, rng) for now in plan.moments(panel))


def allocation(prices, dim=100, start="2016", model="markets_2015"):
    """Minimum-variance portfolios, each fitted to 756 days and held for the next 21."""
    estimators = {
        model: cg.ForecastCovariance(horizon=MONTH, model=model),
        "Ledoit-Wolf": LedoitWolf(),
    }
    variances = defaultdict(list)
    for case in cases(prices, MONTH, start, dim=dim):
        for name, estimator in estimators.items():
            covariance = estimator.fit(case.history.loc[:, case.assets]).covariance_
            weights = np.linalg.solve(covariance, np.ones(len(covariance)))
            weights /= weights.sum()
            came = np.square(case.outcome @ weights).mean()
            variances[name].append([came, came / (weights @ covariance @ weights)])
    yield "Covariance", "Yearly volatility", "Over the one predicted"
    for name, each in variances.items():
        came, surprise = np.sqrt(np.mean(each, axis=0))
        yield name, f"{came * YEAR**0.5:.1%}", f"{surprise:.2f}"


def falls(prices, dim=20, start="2016", model="markets_2015"):
    """The correlation of a month's return and log volatility, for assets held at equal risk."""
    months = defaultdict(list)
    for seed, case in enumerate(cases(prices, MONTH, start or None, dim=dim, cases=300)):
        paths = cg.forecast(case.history, horizon=MONTH, model=model).paths(20, rng=seed).returns
        past = case.history.to_numpy()[:, case.assets]
        weights = 1 / past.std(axis=0)
        weights /= (past[-QUARTER:] @ weights).std()
        for name, rows in ("Real", case.outcome[None]), (model, case.scored(paths)):
            months[name] += [(days.sum(), np.log(days.std())) for days in rows @ weights]
    yield tuple(months)
    yield tuple(f"{correlation(*np.transpose(each)):.2f}" for each in months.values())


def gain_from_hedging(year, following):
    covariance = np.cov(year.T)
    rules = np.linalg.solve(covariance, np.ones(len(covariance))), 1 / covariance.diagonal()
    least, unhedged = ((following @ weights).std() / weights.sum() for weights in rules)
    return least / unhedged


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


def decades(prices=None, model="markets"):
    """Simulated decades beside the ones that came; by default, for the example stocks.

    From each of 60 dates, up to 30 assets and the 756 days before it, every forecaster draws one
    path of 40 quarters. The figures are medians over those dates.
    """

    def forecast(history, horizon, size, rng):
        return cg.forecast(history, horizon=horizon, model=model).paths(size, rng=rng).returns

    forecasters = {model: forecast, "DCC-GARCH": dcc_garch, "Block bootstrap": block_bootstrap}
    measured, rng = {name: [] for name in ("Real", *forecasters)}, np.random.default_rng(0)
    for case in cases(prices, QUARTERS * QUARTER, cases=60):
        measured["Real"].append(figures(case.outcome))
        for name, draw in forecasters.items():
            futures = draw(case.history, QUARTERS * QUARTER, 1, rng)
            measured[name].append(figures(case.scored(futures)[0]))
    table = pd.DataFrame({name: pd.DataFrame(each).median() for name, each in measured.items()})
    yield "", *table.columns
    yield from table.map("{:.2f}".format).itertuples()


def estimates(history: np.ndarray, level: float, draws: int, model: str) -> dict[str, np.ndarray]:
    ahead = cg.forecast(history, horizon=HORIZON, model=model)
    asked = {"groups": np.arange(DIM) < BLOCK, "blocks": {(True, True): level}}
    expected = np.asarray(ahead.expected())
    shifted = expected + (level - expected[INSIDE].mean()) * (INSIDE | INSIDE.T)
    return {
        "Shift the block, then `nearest`": cg.nearest(shifted),
        "`steer`": cg.steer(expected, **asked),
        "`given`": ahead.given(**asked).sample(draws, rng=0).mean(axis=0),
    }


def stress(prices, start="2016", model="markets", sets=3, draws=25):
    """How well a stress on one block spreads to the other entries.

    Each quarter, for random sets of 30 stocks, every method is told the true mean correlation of 8
    of them over the next 63 days. It is scored on the mean of all the other entries. The first two
    methods move the forecast's expected matrix.
    """
    returns = cg.read_series(prices, kind="prices", splits="keep")
    first = max(HISTORY, returns.index.searchsorted(start))
    rng, errors = np.random.default_rng(0), defaultdict(list)
    for today in range(first, len(returns) - HORIZON + 1, HORIZON):
        span = returns.iloc[today - HISTORY : today + HORIZON].dropna(axis=1).to_numpy()
        for _ in range(sets):
            chosen = span[:, rng.choice(span.shape[1], DIM, replace=False)]
            truth = np.corrcoef(chosen[HISTORY:].T)
            found = estimates(chosen[:HISTORY], truth[INSIDE].mean(), draws, model)
            for name, matrix in found.items():
                errors[name].append((matrix - truth)[OTHERS].mean())
    yield "Method", "Mean absolute error", "Root mean square", "Cases"
    for name, values in errors.items():
        absolute, root = np.abs(values).mean(), np.sqrt(np.square(values).mean())
        yield name, f"{absolute:.3f}", f"{root:.3f}", str(len(values))


def rarest(name, values):
    sizes = np.abs(values[np.isfinite(values)])
    return name, *(f"{size:.1f}" for size in (*np.quantile(sizes, 1 - 1 / ODDS), sizes.max()))


def drawn(returns, volatilities):
    """Paths of returns, and the volatilities at their starts."""
    rng, paths, starts = np.random.default_rng(0), [], []
    for now in np.linspace(HISTORY, len(returns) - HORIZON, DATES).astype(int):
        history = returns.iloc[now - HISTORY : now].dropna(axis=1)
        history = history.sample(ASSETS, axis=1, random_state=rng)
        starts.append(volatilities.iloc[now - 1][history.columns].to_numpy())
        paths.append(cg.forecast(history, horizon=HORIZON).paths(PATHS, rng=rng).returns)
    return np.array(paths), np.array(starts)[:, None, None]


def tails(prices, end=None):
    """The rarest days and months of forecasts beside the real ones, in running volatilities."""
    returns = cg.read_series(prices, kind="prices", splits="keep", end=end)
    volatilities = returns.pow(2).ewm(halflife=63, min_periods=252).mean() ** 0.5
    months = returns.pow(2).rolling(MONTH).mean() ** 0.5
    paths = np.divide(*drawn(returns, volatilities))

    def came(table, leads):
        return np.array([table.shift(-lead) / volatilities for lead in leads])

    yield "", *(f"1 in {odds:,}" for odds in ODDS), "Largest"
    yield rarest("A day's move: real", came(returns, (1, HORIZON // 2, HORIZON)))
    yield rarest("`markets`", paths)
    yield rarest("A month's volatility: real", came(months, (MONTH, 2 * MONTH, HORIZON)))
    yield rarest("`markets`", np.sqrt(np.square(paths).reshape(-1, MONTH, ASSETS).mean(axis=1)))


COMMANDS = allocation, falls, decades, stress, tails
