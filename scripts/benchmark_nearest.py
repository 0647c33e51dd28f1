"""Time `nearest` and the other matrix tools beside their peers. Needs statsmodels."""

import tempfile
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.correlation_tools import corr_nearest

import corrgan as cg
from corrgan.files import read_matrices, write_matrices

rng = np.random.default_rng(0)


def uniform_entries(*shape):
    upper = np.triu(rng.uniform(-1, 1, (*shape, shape[-1])), 1)
    return upper + upper.mT + np.eye(shape[-1])


def seconds(task):
    """The best of five runs, or a single one if that is slow."""
    first = timeit.timeit(task, number=1)
    return first if first > 1 else min(timeit.repeat(task, number=1, repeat=5))


def row(work, ours, peer_name, peer):
    own, other = seconds(ours), seconds(peer)
    print(f"| {work} | {own:.3g} | {peer_name} | {other:.3g} | {other / own:,.2f} |", flush=True)


def main():
    warnings.simplefilter("ignore")  # corr_nearest warns that it stops at its limit of iterations
    print("| Work | Seconds | Beside | Seconds | Ratio |\n|---|---|---|---|---|")
    matrix = uniform_entries(100)
    row(
        "`nearest`, d = 100",
        partial(cg.nearest, matrix),
        "statsmodels `corr_nearest`",
        partial(corr_nearest, matrix),
    )
    for work, shape in {
        "d = 500": [500],
        "d = 2,000": [2000],
        "10,000 of d = 10": [10_000, 10],
    }.items():
        stack = uniform_entries(*shape)
        row(
            f"`nearest`, {work}",
            partial(cg.nearest, stack),
            "one `eigh` of each",
            partial(np.linalg.eigh, stack),
        )

    valid = cg.Factor(1000, 10).sample(rng=0)
    row(
        "`check`, d = 1,000",
        partial(cg.check, valid),
        "`eigvalsh`",
        partial(np.linalg.eigvalsh, valid),
    )
    for dim, length in (10, 1_000_000), (1000, 2000):
        part = valid[:dim, :dim]
        row(
            f"`simulate`, {length:,} × {dim:,}",
            partial(cg.simulate, part, length),
            "NumPy `multivariate_normal`",
            partial(rng.multivariate_normal, np.zeros(dim), part, length),
        )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.csv"
        write = partial(write_matrices, path, valid)
        to_csv = partial(pd.DataFrame(valid).to_csv, path, header=False, index=False)
        row("Write CSV, d = 1,000", write, "pandas `to_csv`", to_csv)
        read_csv = partial(pd.read_csv, path, header=None)
        row(
            "Read CSV, d = 1,000",
            partial(read_matrices, path),
            "pandas `read_csv`",
            read_csv,
        )


if __name__ == "__main__":
    main()
