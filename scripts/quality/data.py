"""The quality checks, the filling of gaps, and simulated data."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import datasets

import corrgan as cg
from corrgan.data.gaps import filled
from corrgan.data.preparation import prepared
from corrgan.io.options import Options, Recording
from corrgan.resources import shipped

TRIALS, STOCKS, DAYS, START = 400, 10, 300, 150
# The factor on the price, and the days for which it lasts.
FAULTS = {
    "5-for-4 split": (4 / 5, DAYS),
    "3-for-2 split": (2 / 3, DAYS),
    "2-for-1 split": (1 / 2, DAYS),
    "3-for-1 split": (1 / 3, DAYS),
    "20-for-1 split": (1 / 20, DAYS),
    "1-for-2 split": (2, DAYS),
    "1-for-10 split": (10, DAYS),
    "bad tick of 50%": (1.5, 1),
    "three bad days": (3, 3),
    "pence for pounds": (100, 40),
}
HIDDEN, ROWS = 60, 400_000
MEASURES = "pearson", "spearman"
MIXED = 2 * [
    stats.poisson(0.5),
    stats.poisson(6),
    stats.bernoulli(0.1),
    stats.bernoulli(0.5),
    stats.rv_discrete(values=([1, 2, 3, 4, 5], [0.05, 0.15, 0.2, 0.35, 0.25])),
    stats.gamma(2),
    stats.nbinom(3, 0.4),
]


def tables(panel):
    rng = np.random.default_rng(0)
    for _ in range(TRIALS):
        first = rng.integers(len(panel) - DAYS)
        yield panel.iloc[first : first + DAYS, rng.choice(panel.shape[1], STOCKS, replace=False)]


def found(prices, factor, days):
    """Whether it is removed, or listed for the user to decide."""
    prices = prices.copy()
    prices.iloc[START : START + days, 0] *= factor
    returns = prepared(Recording(prices, "prices"), Options(splits="remove")).frame.iloc[:, 0]
    return returns.iloc[START - 1 :: days][:2].isna().all()


def stops(prices):
    try:
        prepared(Recording(prices, "prices"), Options())
    except cg.InputError:
        return True
    return False


def cleaning(prices):
    """How often the checks find a fault that is put into sound prices, and stop without one."""
    panel = pd.read_parquet(prices).astype(float).dropna(axis=1)
    yield "Fault", "Found"
    for name, fault in FAULTS.items():
        yield name, f"{np.mean([found(each, *fault) for each in tables(panel)]):.1%}"
    yield "None", f"{np.mean([stops(each) for each in tables(panel)]):.1%}"


def late_listings(prices):
    """Hide 60 stocks before 2010, and set their filled entries for 2008 against the true ones."""
    returns = cg.read_series(prices, kind="prices", splits="keep").dropna(axis=1)
    late = np.random.default_rng(0).choice(returns.columns, HIDDEN, replace=False)
    gapped = returns.copy()
    gapped.loc[:"2009", late] = np.nan
    entries = returns.columns.isin(late)[:, None] & ~np.eye(returns.shape[1], dtype=bool)
    sources = {
        "True": returns.loc["2008"],
        "Simulated": filled(gapped).loc["2008"],
        "Those of 2010 on": returns.loc["2010":],
    }
    estimates = {name: np.corrcoef(rows.T)[entries] for name, rows in sources.items()}
    yield "Entries", "Mean", "RMS error"
    for name, values in estimates.items():
        error = np.sqrt(np.mean((values - estimates["True"]) ** 2))
        yield name, f"{values.mean():.2f}", f"{error:.2f}"


def worst_miss(matrix, marginals, measure):
    """Where the default tolerance refuses, the miss of a call that accepts any."""
    options = {"marginals": marginals, "measure": measure, "rng": 0}
    try:
        series, verdict = cg.simulate(matrix, ROWS, **options), ""
    except cg.InfeasibleError:
        series, verdict = cg.simulate(matrix, ROWS, tolerance=2, **options), ", refused"
    miss = np.abs(cg.correlation(np.asarray(series), estimator=measure) - np.asarray(matrix)).max()
    return f"{miss:.4f}{verdict}"


def marginals():
    """The worst entry's miss in 400,000 simulated rows. Three real tables are scikit-learn's."""
    yield "Marginals", "Pearson", "Spearman"
    # The second has a pair of binary variables at 0.332, where 1/3 is the most that they allow.
    for mean, std in (0.1, 0.08), (0.2, 0.1):
        matrix = cg.Moments(len(MIXED), mean, std).sample(rng=0)
        yield f"mixed, mean {mean}, std {std}", *(worst_miss(matrix, MIXED, m) for m in MEASURES)
    real = {"stocks": cg.read_series(shipped("data") / "stocks.csv.gz", kind="prices")} | {
        name: getattr(datasets, f"load_{name}")(as_frame=True).frame
        for name in ("iris", "wine", "breast_cancer")
    }
    for name, table in real.items():
        misses = (worst_miss(table.corr(measure), table, measure) for measure in MEASURES)
        yield f"{name}, {table.shape[1]} columns", *misses


COMMANDS = cleaning, late_listings, marginals
