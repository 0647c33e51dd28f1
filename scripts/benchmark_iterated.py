"""Time the generators that iterate or choose, over one `numpy.linalg.eigh` for each matrix."""

from functools import partial

import numpy as np
from scipy import stats
from timing import chosen, ms, print_table, seconds

import corrgan as cg

SHAPES = [(17, 2_000), (230, 20)]
WORK = {
    "distribution": (
        "`Distribution`, Beta(2, 5)",
        partial(cg.Distribution, target=stats.beta(2, 5)),
    ),
    "log-matrix": ("`LogMatrix(dim, 0.05, 0.1)`", partial(cg.LogMatrix, loc=0.05, scale=0.1)),
    "equities": ("`equities`", lambda dim: cg.load("equities", dim=dim)),
    "mean": ("`equities` at a mean of 0.4", lambda dim: cg.load("equities", dim=dim, mean=0.4)),
}


def rows(names):
    for name in names:
        work, build = WORK[name]
        for dim, count in [SHAPES[0], (230, 10)] if name == "log-matrix" else SHAPES:
            own = seconds(partial(build(dim).sample, count, rng=0))
            matrices = cg.Moments(dim, 0.3, 0.1).sample(count, rng=0)
            eigh = seconds(partial(np.linalg.eigh, matrices), 0.5)
            yield work, f"{dim} × {count:,}", ms(own), ms(eigh), f"{own / eigh:.2f}"


if __name__ == "__main__":
    header = ["Work", "Dimension × count", "ms", "`eigh`, ms", "Ratio"]
    print_table(header, rows(chosen(__doc__, WORK)))
