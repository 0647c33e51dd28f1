"""Time completion, stresses, bounds, blocks and strengths against their yardsticks, in one run.

Prints a Markdown table. Needs `pip install '.[peers]'`. Our times are the best of the runs that fit
in 1.5 s, and a peer's solver runs once. `--cpu` counts processor time, for a busy machine.
"""

import contextlib
import io
from functools import partial

import numpy as np
from timing import chosen, ms, print_table, seconds

import corrgan as cg


def market(dim: int) -> np.ndarray:
    """The Pearson matrix of five sectors over three times as many days as stocks."""
    sizes = np.bincount(np.arange(dim) % 5).tolist()
    return np.corrcoef(cg.simulate(cg.block_template(sizes, 0.55, 0.3), 3 * dim, rng=0).T)


def factors(dim: int) -> np.ndarray:
    """Five strong factors and a smallest eigenvalue of 0.03, which is far harder."""
    return 0.97 * cg.Factor(dim, 5, 0.5).sample(rng=0) + 0.03 * np.eye(dim)


def blanked(matrix: np.ndarray) -> np.ndarray:
    known = np.triu(np.random.default_rng(0).random(matrix.shape) < 0.3, 1)
    return np.where(known | known.T | np.eye(len(matrix), dtype=bool), matrix, np.nan)


def completion():
    import cvxpy

    def by_scs():
        full, known = cvxpy.Variable(gappy.shape, symmetric=True), np.triu(~np.isnan(gappy))
        problem = cvxpy.Problem(cvxpy.Maximize(cvxpy.log_det(full)), [full[known] == gappy[known]])
        problem.solve(solver="SCS")

    for make in (market, factors):
        gappy = blanked(make(100))
        ours = seconds(partial(cg.complete, gappy))
        yield f"`complete`, d = 100, {make.__name__}", ours, "CVXPY with SCS", seconds(by_scs)


def large_completion():
    for make in (market, factors):
        matrix = make(500)
        ours = seconds(partial(cg.complete, blanked(matrix)))
        eigh = seconds(partial(np.linalg.eigh, matrix))
        yield f"`complete`, d = 500, {make.__name__}", ours, "300 `eigh`", 300 * eigh


def stresses():
    matrix, sector = factors(800), np.arange(800) < 200
    eigh = seconds(lambda: np.linalg.eigh(matrix))
    for name, targets in {
        "mean": {"groups": sector, "blocks": {(True, True): 0.6}},
        "entries": {"entries": np.where(np.outer(sector, sector), (1 + matrix) / 2, np.nan)},
    }.items():
        ours = seconds(partial(cg.steer, matrix, **targets))
        yield f"`steer`, d = 800, factors, a sector's {name}", ours, "10 `eigh`", 10 * eigh


def strengths():
    from configcorr import max_ent_config_dmcc

    matrix = market(116)
    with contextlib.redirect_stdout(io.StringIO()):
        peer = seconds(lambda: max_ent_config_dmcc(matrix))
    yield (
        "`Strengths`' centre, d = 116",
        seconds(lambda: cg.Strengths(matrix, 150)),
        "configcorr",
        peer,
    )


def bounded():
    matrix = cg.Bounded(0.1, 0.6, dim=50).sample(rng=0)  # and Numba's cache is loaded
    ours = seconds(lambda: cg.Bounded(0.1, 0.6, dim=50).sample(1_000, rng=0))
    peer = 100 * 1_000 * seconds(lambda: np.linalg.eigh(matrix))
    yield "`Bounded(0.1, 0.6, dim=50)` × 1,000, with its trial", ours, "100 `eigh` a draw", peer


def blocks():
    within = np.eye(4)
    generator = cg.Blocks([25] * 4, 0.2 + 0.3 * within, 0.05 + 0.05 * within)
    peer = seconds(lambda: cg.Moments(100, 0.3, 0.1).sample(1_000, rng=0))
    ours = seconds(lambda: generator.sample(1_000, rng=0))
    yield "`Blocks`, four of 25, × 1,000", ours, "`Moments`", peer


ROWS = {
    rows.__name__: rows
    for rows in (completion, large_completion, stresses, strengths, bounded, blocks)
}


def rows(names):
    for name in names:
        for work, ours, peer, theirs in ROWS[name]():
            yield work, ms(ours), peer, ms(theirs), f"{theirs / ours:,.2f}×"


if __name__ == "__main__":
    print_table(["Work", "ms", "Beside", "Its ms", "Speed-up"], rows(chosen(__doc__, ROWS)))
