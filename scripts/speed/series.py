"""Reading series, estimating their matrix, and testing it."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal, stats
from sklearn.covariance import ledoit_wolf, oas

import corrgan as cg
from scripts.harness import races
from scripts.quality.nulls import BAND

DRAWS = 999
ESTIMATORS = {  # with the fastest peer on one large table
    "pearson": ("NumPy", partial(np.corrcoef, rowvar=False)),
    "spearman": ("SciPy", stats.spearmanr),
    "ledoit-wolf": ("scikit-learn", ledoit_wolf),
    "oas": ("scikit-learn", oas),
}


def random_prices(days: int, stocks: int) -> pd.DataFrame:
    """Random walks with a market factor. A third of the stocks are listed late."""
    rng = np.random.default_rng(0)
    returns = 0.01 * (rng.standard_normal((days, stocks)) + rng.standard_normal((days, 1)))
    prices = 50 * np.exp(returns.cumsum(axis=0))
    prices[np.arange(days)[:, None] < rng.integers(-days, days // 2, stocks)] = np.nan
    dates = pd.bdate_range("2000-01-03", periods=days).strftime("%Y-%m-%d").rename("Date")
    return pd.DataFrame(prices, dates).add_prefix("S")


def minute_prices(minutes: int, stocks: int) -> pd.DataFrame:
    returns = 0.001 * np.random.default_rng(0).standard_normal((minutes, stocks))
    times = pd.date_range("2020", periods=minutes, freq="min").astype(str).rename("Date")
    return pd.DataFrame(50 * np.exp(returns.cumsum(axis=0)), times).add_prefix("S").round(4)


def single_files(path):
    ours, wide = partial(cg.read_series, path, kind="prices"), partial(pd.read_csv, path)
    prices = random_prices(5000, 3000).round(2)
    prices.to_csv(path)
    yield "5,000 × 3,000 prices", ours, "`read_csv`", wide
    long = prices.iloc[:, :500].melt(var_name="Ticker", value_name="Close", ignore_index=False)
    long.dropna().to_csv(path)
    yield (
        f"A long table of {long.Close.count():,} prices",
        ours,
        "`read_csv` and `pivot`",
        lambda: wide().pivot(index="Date", columns="Ticker"),
    )
    minute_prices(250_000, 13).to_csv(path)
    yield (
        "250,000 × 13 prices by the minute",
        ours,
        "`read_csv`, dates and log differences",
        lambda: np.log(wide(index_col=0, parse_dates=True)).diff(),
    )
    cg.write_matrices(path, cg.LKJ(1000).sample(rng=0), labels=[f"v{n}" for n in range(1000)])
    yield "A matrix of 1,000 variables", partial(cg.read_matrices, path), "`read_csv`", wide


def many_files(folder):
    def with_pandas(pattern):
        files = list(folder.glob(pattern))
        return lambda: [pd.read_csv(file) for file in files]

    rng = np.random.default_rng(0)
    for name, close in random_prices(250, 200).bfill().round(2).items():
        scan = pd.DataFrame(rng.standard_normal((150, 30))).add_prefix("region")
        scan.round(5).to_csv(folder / f"sub-{name}.csv", index=False)
        fields = dict.fromkeys(["Open", "High", "Low", "Close", "Adj Close"], close)
        pd.DataFrame(fields).assign(Volume=1000).to_csv(folder / f"{name}.csv")
    ours = partial(cg.read_recordings, folder / "sub-*", kind="signals")
    yield "200 files of 150 × 30 signals", ours, "`read_csv`", with_pandas("sub-*")
    ours = partial(cg.read_series, folder / "S*")
    yield "200 tickers' files of 250 days", ours, "`read_csv`", with_pandas("S*")


@races
def reading():
    """The readers, with all their checks, beside pandas with none."""
    with tempfile.TemporaryDirectory() as folder:
        yield from single_files(Path(folder, "one.csv"))
        yield from many_files(Path(folder))


@races
def estimators():
    """`correlation` and the linear measures beside their fastest peers, on normal noise."""
    noise = partial(np.random.default_rng(0).normal, 3, 1)
    tables, frames = (noise((3000, 700)), noise((300_000, 9))), noise((500, 60, 13))
    frames = [pd.DataFrame(table) for table in frames]
    gappy = pd.DataFrame(noise((1500, 100))).mask(noise((1500, 100)) > 5)
    for name, (peer, theirs) in ESTIMATORS.items():
        ours = partial(cg.correlation, estimator=name)
        for table in tables:
            work = "`{}`, {:,} × {:,}".format(name, *table.shape)
            yield work, partial(ours, table), peer, partial(theirs, table)
    many = partial(cg.correlation, frames)
    yield "500 DataFrames of 60 × 13", many, "pandas", lambda: [each.corr() for each in frames]
    pairwise = partial(cg.correlation, gappy, missing="pairwise")
    yield "1,500 × 100, pairwise", pairwise, "pandas", gappy.corr
    pairs = noise((2, 3_000_000))
    ours, theirs = partial(cg.linear_share, *pairs), partial(stats.linregress, *pairs)
    yield "`linear_share`, 3,000,000 pairs", ours, "SciPy's `linregress`", theirs


def mean_size(matrix):
    return np.abs(matrix).mean()


def loop(series, rng):
    waves, values = np.fft.rfft(series - series.mean(axis=0), axis=0), []
    for _ in range(DRAWS):
        turned = waves * np.exp(2j * np.pi * rng.random(waves.shape))
        values.append(mean_size(np.corrcoef(np.fft.irfft(turned, len(series), axis=0).T)))
    return values


@races
def nulls():
    """`null_test` with 999 draws of the mean of |r|, beside a NumPy loop of random phases."""
    rng = np.random.default_rng(0)
    work = [("independent", 200, 10), ("independent", 1200, 400)]
    work += [(null, 156, 116) for null in ("independent", "strengths", "histogram", "spatial")]
    for null, rows, dim in work:
        noise = signal.sosfilt(BAND, rng.standard_normal((2 * rows, dim + 1)), axis=0)[rows:]
        series = noise[:, 1:] + noise[:, :1] * rng.random(dim)
        options = {"positions": rng.random((dim, 3))} if null == "spatial" else {}
        ours = partial(cg.null_test, series, mean_size, null=null, size=DRAWS, **options)
        yield f"`{null}`, {rows:,} × {dim}", ours, "random phases", partial(loop, series, rng)


COMMANDS = reading, estimators, nulls
