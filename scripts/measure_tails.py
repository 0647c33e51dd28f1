"""The rarest days and months of forecasts beside those that came, in volatilities of the time.

python scripts/measure_tails.py PRICES [--end YEAR]
"""

import argparse
import warnings

import numpy as np

import corrgan as cg

ODDS = np.array([10**3, 10**4, 10**5, 10**6])
DATES, ASSETS, PATHS = 40, 20, 200
HISTORY, MONTH, HORIZON = 756, 21, 63


def row(name, values):
    sizes = np.abs(values[np.isfinite(values)])
    figures = [*np.quantile(sizes, 1 - 1 / ODDS), sizes.max()]
    print(f"| {name} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |")


def drawn(returns, volatilities):
    """Paths of returns, and the volatilities at their starts."""
    rng, paths, starts = np.random.default_rng(0), [], []
    for now in np.linspace(HISTORY, len(returns) - HORIZON, DATES).astype(int):
        history = returns.iloc[now - HISTORY : now].dropna(axis=1)
        history = history.sample(ASSETS, axis=1, random_state=rng)
        starts.append(volatilities.iloc[now - 1][history.columns].to_numpy())
        paths.append(cg.forecast(history, horizon=HORIZON).paths(PATHS, rng=rng).returns)
    return np.array(paths), np.array(starts)[:, None, None]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices")
    parser.add_argument("--end", type=int)
    options = parser.parse_args()
    warnings.simplefilter("ignore", cg.Notice)
    returns = cg.read_series(options.prices, kind="prices", splits="keep", end=options.end)
    volatilities = returns.pow(2).ewm(halflife=63, min_periods=252).mean() ** 0.5
    months = returns.pow(2).rolling(MONTH).mean() ** 0.5
    unscaled, starts = drawn(returns, volatilities)
    paths = unscaled / starts

    def came(table, leads):
        return np.array([table.shift(-lead) / volatilities for lead in leads])

    print("| | " + " | ".join(f"1 in {odds:,}" for odds in ODDS) + " | Largest |")
    row("A day's move: real", came(returns, (1, HORIZON // 2, HORIZON)))
    row("`markets`", paths)
    row("A month's volatility: real", came(months, (MONTH, 2 * MONTH, HORIZON)))
    row("`markets`", np.sqrt(np.square(paths).reshape(-1, MONTH, ASSETS).mean(axis=1)))
    print(f"\nDrawn returns below -1: {10**6 * np.mean(unscaled < -1):.1f} in a million")


if __name__ == "__main__":
    main()
