"""Time `correlation` and the linear measures beside their fastest peers, on normal noise.

The last column is the share of corrgan's time that the table's bare product with itself takes,
which every method must pay.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.covariance import ledoit_wolf, oas
from timing import chosen, ms, print_table, seconds

import corrgan as cg

RNG = np.random.default_rng(0)
WIDE, TALL, MANY = (RNG.normal(3, 1, size) for size in ((3000, 700), (300_000, 9), (500, 60, 13)))
FRAMES = [pd.DataFrame(table) for table in MANY]
GAPPY = pd.DataFrame(WIDE[:1500, :100]).mask(RNG.random((1500, 100)) < 0.02)
PAIRS = RNG.normal(3, 1, (2, 3_000_000))
# For each estimator, the fastest peer on one large table.
PEERS = {
    "pearson": ("NumPy", partial(np.corrcoef, rowvar=False)),
    "spearman": ("SciPy", stats.spearmanr),
    "ledoit-wolf": ("scikit-learn", ledoit_wolf),
    "oas": ("scikit-learn", oas),
}


def races(name: str):
    """The input's name, corrgan's work, the peer's name, its work, and the bare product."""
    if name == "linear_share":
        own, theirs = partial(cg.linear_share, *PAIRS), partial(stats.linregress, *PAIRS)
        yield "3,000,000 pairs", own, "SciPy", theirs, None
        return
    own, (peer, theirs) = partial(cg.correlation, estimator=name), PEERS[name]
    for table in WIDE, TALL:
        size, product = "{:,} × {:,}".format(*table.shape), partial(np.matmul, table.T, table)
        yield size, partial(own, table), peer, partial(theirs, table), product
    if name in ("pearson", "spearman"):
        many, gappy = partial(own, FRAMES), partial(own, GAPPY, missing="pairwise")
        yield (
            "500 DataFrames of 60 × 13",
            many,
            "pandas",
            lambda: [f.corr(name) for f in FRAMES],
            None,
        )
        yield "1,500 × 100, pairwise", gappy, "pandas", partial(GAPPY.corr, name), None


def rows(names: list[str]):
    for name in names:
        for given, own, peer, theirs, product in races(name):
            taken = seconds(own, 0.3)
            share = f"{seconds(product, 0.2) / taken:.0%}" if product else ""
            yield f"`{name}`", given, ms(taken), peer, f"{seconds(theirs, 0.3) / taken:.1f}×", share


if __name__ == "__main__":
    names = chosen(__doc__, [*PEERS, "linear_share"])
    print_table(["Measure", "Input", "ms", "Peer", "Speed-up", "The product's share"], rows(names))
