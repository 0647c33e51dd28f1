"""How near a roster's draws come to the real matrices of the same variables and dates.

python scripts/measure_replay.py equities PRICES
"""

import argparse

import numpy as np
import torch
from timing import print_table

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.matrix.entries import off_diagonal
from corrgan.networks.base import Request

DIM, WINDOW, SIZE = 80, 252, 500
LATER = {"a quarter": 63, "half a year": 126, "a year": 252}


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("path", help="the table that it learned")
    options = parser.parse_args()
    network, rng = cg.load(options.checkpoint).network, np.random.default_rng(0)
    windows = load_split(path=options.path, dim=DIM, window=WINDOW).training
    first, usable = windows.spread(network.design.dates, network.dim, WINDOW)
    year_on = np.searchsorted(first, first + WINDOW)
    dates = rng.choice(np.flatnonzero(year_on < len(first)), SIZE)
    offered = usable[dates] & usable[year_on[dates]]
    variables = np.array([rng.choice(row.nonzero()[0], DIM, replace=False) for row in offered])

    regimes = network.history[network.windows.index(WINDOW), dates]
    request = Request(DIM, WINDOW, variables=torch.from_numpy(variables))
    others = {
        "The noise-free matrix": network.expected(regimes, request).numpy(),
        "A draw": network(regimes, request, network.torch_stream(rng)).numpy(),
    }
    for name, rows in LATER.items():
        others[f"The real one, {name} later"] = windows.among(
            first[dates] + rows, WINDOW, variables
        )
    real = windows.among(first[dates], WINDOW, variables)
    errors = (np.sqrt((off_diagonal(each - real) ** 2).mean(axis=1)) for each in others.values())
    cells = [[name, f"{error.mean():.3f}"] for name, error in zip(others, errors, strict=True)]
    print_table(["Against the real matrix", "Root mean square error"], cells)


if __name__ == "__main__":
    main()
