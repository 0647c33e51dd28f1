"""How well does a stress on one block spread to the other entries?

Each quarter, for random sets of 30 stocks, every method is told the true mean correlation of 8 of
them over the next 63 days. It is scored on the mean of all the other entries over those days. The
first two methods move the forecast's expected matrix. Prints a Markdown table.
"""

import argparse
import warnings
from collections import defaultdict

import numpy as np

import corrgan as cg

DIM, BLOCK, HORIZON, HISTORY = 30, 8, 63, 756
UPPER = ~np.tri(DIM, dtype=bool)
INSIDE = UPPER & (np.arange(DIM) < BLOCK)
OTHERS = UPPER & ~INSIDE


def estimates(history: np.ndarray, level: float, draws: int, model: str) -> dict[str, np.ndarray]:
    ahead = cg.forecast(history, horizon=HORIZON, model=model)
    stress = {"groups": np.arange(DIM) < BLOCK, "blocks": {(True, True): level}}
    expected = np.asarray(ahead.expected())
    shifted = expected + (level - expected[INSIDE].mean()) * (INSIDE | INSIDE.T)
    return {
        "Shift the block, then `nearest`": cg.nearest(shifted),
        "`steer`": cg.steer(expected, **stress),
        "`given`": ahead.given(**stress).sample(draws, rng=0).mean(axis=0),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", help="a table of daily prices")
    parser.add_argument("--start", default="2016", help="the first date to forecast")
    parser.add_argument("--model", default="markets", help="a forecaster")
    parser.add_argument("--sets", type=int, default=3, help="sets of stocks for each quarter")
    parser.add_argument("--draws", type=int, default=25)
    options = parser.parse_args()
    warnings.simplefilter("ignore", cg.Notice)
    returns = cg.read_series(options.prices, kind="prices", splits="keep")
    first = max(HISTORY, returns.index.searchsorted(options.start))
    rng, errors = np.random.default_rng(0), defaultdict(list)
    for today in range(first, len(returns) - HORIZON + 1, HORIZON):
        span = returns.iloc[today - HISTORY : today + HORIZON].dropna(axis=1).to_numpy()
        for _ in range(options.sets):
            chosen = span[:, rng.choice(span.shape[1], DIM, replace=False)]
            truth = np.corrcoef(chosen[HISTORY:].T)
            found = estimates(chosen[:HISTORY], truth[INSIDE].mean(), options.draws, options.model)
            for name, matrix in found.items():
                errors[name].append((matrix - truth)[OTHERS].mean())
    print("| Method | Mean absolute error | Root mean square | Cases |\n|---|--:|--:|--:|")
    for name, values in errors.items():
        absolute, root = np.abs(values).mean(), np.sqrt(np.square(values).mean())
        print(f"| {name} | {absolute:.3f} | {root:.3f} | {len(values)} |")


if __name__ == "__main__":
    main()
