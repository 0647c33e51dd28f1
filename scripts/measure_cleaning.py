"""How often do the quality checks find a fault that is put into sound prices?

python scripts/measure_cleaning.py PRICES.parquet
"""

import sys
import warnings

import numpy as np
import pandas as pd

from corrgan.data.preparation import prepared
from corrgan.io.options import Options, Recording

TRIALS, STOCKS, DAYS, START = 200, 10, 300, 150
# The factor on the price, and the days for which it lasts.
FAULTS = {
    "2-for-1 split": (1 / 2, DAYS),
    "3-for-1 split": (1 / 3, DAYS),
    "20-for-1 split": (1 / 20, DAYS),
    "1-for-10 split": (10, DAYS),
    "bad tick": (2.5, 1),
    "three bad days": (3, 3),
    "pence for pounds": (100, 40),
}


def found(panel, factor, days, rng):
    first = rng.integers(len(panel) - DAYS)
    stocks = rng.choice(panel.shape[1], STOCKS, replace=False)
    prices = panel.iloc[first : first + DAYS, stocks].copy()
    prices.iloc[START : START + days, 0] *= factor
    returns = prepared(Recording(prices, "prices"), Options()).frame.iloc[:, 0]
    return returns.iloc[START - 1 :: days][:2].isna().all()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    panel = pd.read_parquet(sys.argv[1]).astype(float).dropna(axis=1)
    for name, fault in FAULTS.items():
        rng = np.random.default_rng(0)
        print(f"{name:<17} {np.mean([found(panel, *fault, rng) for _ in range(TRIALS)]):.1%}")
