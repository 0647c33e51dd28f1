"""Time `Posterior`, `ModelError`, `Graphical` and `given`, and print a Markdown table.

Each time includes making the generator, but for `given`.
"""

from functools import partial

import numpy as np
from scipy import stats
from timing import chosen, ms, print_table, seconds

import corrgan as cg

LENGTH, BUDGET = 200, 0.4


def normalised_scipy(matrix: np.ndarray, count: int) -> np.ndarray:
    law = stats.invwishart(len(matrix) + LENGTH, (LENGTH - 1) * matrix + np.eye(len(matrix)))
    draws = law.rvs(count, random_state=np.random.default_rng(0))
    scales = draws.diagonal(0, 1, 2) ** -0.5
    return draws * scales[:, None] * scales[..., None]


def drawing(make, count: int):
    return lambda: make().sample(count, rng=0)


def beside_eigh(name: str, make, dim: int, count: int):
    work = drawing(make, count)
    return name, dim, count, work, "one `eigh` of each", partial(np.linalg.eigh, work())


def posterior():
    for dim, count in [(5, 20_000), (30, 2_000), (100, 300), (500, 20)]:
        matrix = cg.Factor(dim, 3).sample(rng=0)
        ours = drawing(partial(cg.Posterior, matrix, LENGTH), count)
        peer = partial(normalised_scipy, matrix, count)
        yield "`Posterior`", dim, count, ours, "SciPy's `invwishart`, normalised", peer


def model_error():
    for each, count in [(5, 2_000), (40, 50)]:
        loadings = np.kron(np.eye(3), np.linspace(0.5, 0.8, each)[:, None])
        make = partial(cg.ModelError, loadings, rmsea=0.05)
        yield beside_eigh("`ModelError`, three factors", make, 3 * each, count)


def graphical():
    for dim, count in [(20, 200), (500, 1)]:
        upper = np.triu(np.random.default_rng(0).random((dim, dim)) < 4 / dim, 1)
        make = partial(cg.Graphical, upper | upper.T)
        yield beside_eigh("`Graphical`, four edges a variable", make, dim, count)


def given():
    plain = cg.load("equities", dim=60)
    for mean in (0.5, 0.7):
        stressed = plain.given(groups=np.arange(60) < 15, blocks={(True, True): mean})
        ours, peer = (partial(each.sample, 100, rng=0) for each in (stressed, plain))
        yield f"`equities` given a block at {mean}", 60, 100, ours, "plain draws", peer


PARTS = {part.__name__: part for part in (posterior, model_error, graphical, given)}


def rows(names):
    for name in names:
        for work, dim, count, ours, beside, theirs in PARTS[name]():
            own, other = seconds(ours, BUDGET), seconds(theirs, BUDGET)
            yield work, f"{dim:,} × {count:,}", ms(own), beside, ms(other), f"{other / own:.2g}×"


if __name__ == "__main__":
    header = ["Work", "Dimension × count", "ms", "Beside", "Its ms", "Speed-up"]
    print_table(header, rows(chosen(__doc__, PARTS)))
