"""Time the reader and the accumulator beside their peers, in one run."""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import timing
from scipy.stats import linregress
from timing import ms, seconds

import corrgan as cg


def compare(task: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object]) -> None:
    own, other = seconds(ours, budget=3), seconds(theirs, budget=3)
    print(f"| {task} | {ms(own)} | `{peer}` | {ms(other)} | {other / own:.2f}× |", flush=True)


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


def compare_reading(task: str, table: pd.DataFrame, path: Path, returns: bool = False) -> None:
    cells = pa.Table.from_pandas(table.reset_index())
    pyarrow.csv.write_csv(cells, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    peer = "pandas.read_csv"

    def with_pandas() -> pd.DataFrame:
        if returns:
            return np.log(pd.read_csv(path, index_col=0, parse_dates=True)).diff()
        frame = pd.read_csv(path)
        return frame.pivot(index="Date", columns="Ticker") if "Ticker" in table else frame

    if returns or "Ticker" in table:
        peer = f"log({peer}(parse_dates)).diff" if returns else f"{peer}().pivot"
    compare(f"Read {task}", lambda: cg.read_series(path, kind="prices"), peer, with_pandas)


def compare_folder(subjects: int, folder: Path) -> None:
    rng = np.random.default_rng(0)
    files = [folder / f"sub-{number}.csv" for number in range(subjects)]
    for file in files:
        scan = pd.DataFrame(rng.standard_normal((150, 30))).add_prefix("region")
        scan.round(5).to_csv(file, index=False)
    compare(
        f"Read {subjects} files of 150 × 30 signals",
        lambda: cg.read_recordings(folder / "sub-*.csv", kind="signals"),
        "pandas.read_csv",
        lambda: [pd.read_csv(file) for file in files],
    )


def compare_tickers(tickers: int, folder: Path) -> None:
    closes = random_prices(250, tickers).bfill().round(2)
    files = [folder / f"{name}.csv" for name in closes]
    for file, (_, close) in zip(files, closes.items(), strict=True):
        fields = dict.fromkeys(["Open", "High", "Low", "Close", "Adj Close"], close)
        pd.DataFrame(fields).assign(Volume=1000).to_csv(file)
    compare(
        f"Read {tickers} tickers' files of 250 days",
        lambda: cg.read_series(folder / "S*.csv"),
        "pandas.read_csv",
        lambda: [pd.read_csv(file) for file in files],
    )


def compare_matrix(dim: int, path: Path) -> None:
    cg.write_matrices(path, cg.LKJ(dim).sample(rng=0), labels=[f"v{n}" for n in range(dim)])
    compare(
        f"Read a matrix of {dim:,} variables",
        lambda: cg.read_matrices(path),
        "pandas.read_csv",
        lambda: pd.read_csv(path, index_col=0),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=5000)
    parser.add_argument("--stocks", type=int, default=3000)
    parser.add_argument("--cpu", action="store_true", help="count this process's processor time")
    args = parser.parse_args()
    timing.clock = time.process_time if args.cpu else time.perf_counter
    warnings.simplefilter("ignore", cg.Notice)
    prices = random_prices(args.days, args.stocks)
    few = prices.iloc[:, :500]
    long = few.round(2).melt(var_name="Ticker", value_name="Close", ignore_index=False).dropna()
    size = f"{args.days:,} × {args.stocks:,} prices"

    print("| Task | ms | Peer | Peer's ms | Speed-up |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "prices.csv"
        compare_reading(f"{size}, 2 decimals", prices.round(2), path)
        compare_reading(f"{size}, all digits", prices, path)
        compare_reading(f"a long table of {len(long):,} prices", long, path)
        bars = minute_prices(250_000, 13)
        compare_reading("250,000 × 13 prices by the minute", bars, path, returns=True)
        compare_folder(200, Path(folder))
        compare_tickers(200, Path(folder))
        compare_matrix(1000, path)
    x, y = cg.noisy_line(10_000_000, rng=0)
    compare(
        f"Fit a line to {len(x):,} pairs",
        lambda: cg.Accumulator().update(x, y),
        "scipy.stats.linregress",
        lambda: linregress(x, y),
    )


if __name__ == "__main__":
    main()
