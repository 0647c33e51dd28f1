"""How often do the quality checks miss a fault that is put into sound prices, or stop in vain?

python scripts/measure_cleaning.py PRICES.parquet
"""

import sys
import warnings

import numpy as np
import pandas as pd

from corrgan import InputError
from corrgan.data.preparation import prepared
from corrgan.io.options import Options, Recording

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
    except InputError:
        return True
    return False


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    panel = pd.read_parquet(sys.argv[1]).astype(float).dropna(axis=1)
    for name, fault in FAULTS.items():
        print(f"{name:<17} {np.mean([found(each, *fault) for each in tables(panel)]):.1%}")
    print(f"{'stops in vain':<17} {np.mean([stops(each) for each in tables(panel)]):.1%}")
