"""Time forecasts beside plain NumPy, and measure the memory of a long stream.

python scripts/benchmark_forecasts.py
"""

import resource
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import corrgan as cg

rng = np.random.default_rng(0)


def history(assets, rows=756):
    return 0.01 * (0.6 * rng.standard_normal((rows, 1)) + 0.8 * rng.standard_normal((rows, assets)))


def milliseconds(work, count=1):
    return 1000 * min(timeit.repeat(work, number=1, repeat=3)) / count


def timings(assets, count):
    returns = history(assets)
    ahead = cg.forecast(returns)

    def plain():
        return [np.corrcoef(rng.standard_normal((assets, 63))) for _ in range(count)]

    reading = milliseconds(lambda: cg.forecast(returns))
    matrix = np.corrcoef(returns.T) ** 3  # of full rank, as the forecast's own is
    eigh = milliseconds(lambda: np.linalg.eigh(matrix))
    draw, floor = milliseconds(lambda: ahead.sample(count), count), milliseconds(plain, count)
    print(f"| {assets:,} | {reading:,.1f} | {reading / eigh:.1f}× |", end=" ")
    print(f"{draw:.3g} | {draw / floor:.2f}× |")


def stream(size, horizon):
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "returns.parquet"), Path(folder, "paths.npy")
        pd.DataFrame(history(500)).add_prefix("A").to_parquet(file)
        options = f"--kind returns --size {size} --horizon {horizon} --paths".split()
        started = time.perf_counter()
        command = [sys.executable, "-m", "corrgan", "forecast", file, *options, out]
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20  # KiB on Linux
    print(f"{size:,} × {horizon:,} rows of 500 assets: {seconds:.0f} s, at most {peak:.2f} GiB")


if __name__ == "__main__":
    stream(400, 2520)  # first, since a child's peak starts at its parent's
    stream(1, 10**6)
    warnings.simplefilter("ignore", cg.Notice)  # that draws of many assets are singular
    print("| Assets | `forecast`, ms | Over `eigh` | A draw, ms | Over normals and `corrcoef` |")
    print("|--:" * 5 + "|")
    for assets, count in ((10, 5000), (50, 2000), (500, 100), (2000, 6)):
        timings(assets, count)
