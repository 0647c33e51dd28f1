"""Repairing, completing, steering and simulating."""

import contextlib
import io
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import corrgan as cg
from scripts.harness import counts_processor_time, ms, races, seconds

NEAR_PD = """
x <- matrix(readBin("in", "double", {dim}^2), {dim})
near <- function(x) Matrix::nearPD(x, corr = TRUE, do2eigen = FALSE, conv.tol = 1e-9,
                                   eig.tol = 1e-12, maxit = 10000)$mat
invisible(near(diag(2)))
cat(system.time(y <- near(x))[["{clock}"]])
writeBin(as.vector(y), "out")
"""


def uniform_entries(*shape):
    upper = np.triu(np.random.default_rng(0).uniform(-1, 1, (*shape, shape[-1])), 1)
    return upper + upper.mT + np.eye(shape[-1])


def stressed(dim):
    """A valid matrix with one block raised by hand."""
    matrix = cg.Moments(dim, 0.3, 0.1).sample(rng=0)
    matrix[: dim // 4, : dim // 4] = cg.block_template([dim // 4], 0.9)
    return matrix


def timed(solve):
    results = []
    return seconds(lambda: results.append(solve()), 0.3), results[0]


def by_r(matrix):
    """R times itself, so that its start does not count."""
    clock = "user.self" if counts_processor_time() else "elapsed"
    with tempfile.TemporaryDirectory() as folder:
        matrix.tofile(Path(folder) / "in")
        command = ["Rscript", "-e", NEAR_PD.format(dim=len(matrix), clock=clock)]
        duration = float(subprocess.check_output(command, cwd=folder))
        return duration, np.fromfile(Path(folder) / "out").reshape(matrix.shape)


def by_skfolio(matrix):
    from skfolio.utils.stats import cov_nearest

    return timed(partial(cov_nearest, matrix, higham=True, higham_max_iteration=10_000))


def by_scs(matrix):
    import cvxpy

    near = cvxpy.Variable(matrix.shape, PSD=True)
    problem = cvxpy.Problem(
        cvxpy.Minimize(cvxpy.sum_squares(near - matrix)), [cvxpy.diag(near) == 1]
    )
    problem.solve(solver="SCS", eps=1e-8)
    return problem.solver_stats.solve_time, near.value


def by_statsmodels(matrix):
    from statsmodels.stats.correlation_tools import corr_nearest

    return timed(partial(corr_nearest, matrix))


PEERS = {  # with the sizes that each can finish
    "R": (by_r, (100, 400)),
    "skfolio": (by_skfolio, (100, 400)),
    "SCS": (by_scs, (100, 400)),
    "statsmodels": (by_statsmodels, (100,)),
}


def nearest(peers=tuple(PEERS)):
    """`nearest` beside four peers, each asked for about 1e-8. R needs its Matrix package."""
    yield "`nearest` of", "ms", "Peer", "Its ms", "Largest difference", "Speed-up"
    for dim in (100, 400):
        for kind, matrix in ("uniform", uniform_entries(dim)), ("stressed", stressed(dim)):
            own, ours = timed(partial(cg.nearest, matrix, min_eigenvalue=0))
            for peer in (name for name in peers if dim in PEERS[name][1]):
                other, theirs = PEERS[peer][0](matrix)
                apart, ratio = f"{np.abs(theirs - ours).max():.0e}", f"{other / own:,.1f}×"
                yield f"{kind}, d = {dim}", ms(own), peer, ms(other), apart, ratio


def by_quantiles(matrix, length, marginals):
    """Of correlated normals, with no solving: the correlations come out too weak."""
    normals = np.random.default_rng(0).standard_normal((length, len(matrix)))
    return marginals.ppf(stats.norm.cdf(normals @ np.linalg.cholesky(matrix).T))


@races
def tools():
    """`nearest` at scale, `check`, `simulate` and writing, beside NumPy, SciPy and pandas."""
    for size, shape in {"d = 2,000": [2000], "10,000 of d = 10": [10_000, 10]}.items():
        stack = uniform_entries(*shape)
        eigh = partial(np.linalg.eigh, stack)
        yield f"`nearest`, {size}", partial(cg.nearest, stack), "one `eigh` of each", eigh
    valid, rng = cg.Factor(1000, 10).sample(rng=0), np.random.default_rng(0)
    eigenvalues = partial(np.linalg.eigvalsh, valid)
    yield "`check`, d = 1,000", partial(cg.check, valid), "`eigvalsh`", eigenvalues
    for dim, length in (10, 1_000_000), (1000, 2000):
        ours = partial(cg.simulate, valid[:dim, :dim], length)
        theirs = partial(rng.multivariate_normal, np.zeros(dim), valid[:dim, :dim], length)
        yield f"`simulate`, {length:,} × {dim:,}", ours, "`multivariate_normal`", theirs
    counts = stats.poisson(rng.uniform(0.5, 10, 500))
    tuned = cg.distance_template(np.arange(500), 40, near=0.4, far=0.04)
    peer = seconds(partial(by_quantiles, tuned, 20_000, counts))
    for name, matrix in ("easy", tuned), ("hard", cg.Moments(500, 0.1, 0.15).sample(rng=0)):
        ours = partial(cg.simulate, matrix, 20_000, marginals=counts, rng=0)
        yield f"`simulate`, 20,000 × 500 counts, {name}", ours, "SciPy's `ppf`", peer
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.csv"
        to_csv = partial(pd.DataFrame(valid).to_csv, path, header=False, index=False)
        yield "Write CSV, d = 1,000", partial(cg.write_matrices, path, valid), "`to_csv`", to_csv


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


def completed_by_scs(gappy):
    import cvxpy

    full, known = cvxpy.Variable(gappy.shape, symmetric=True), np.triu(~np.isnan(gappy))
    problem = cvxpy.Problem(cvxpy.Maximize(cvxpy.log_det(full)), [full[known] == gappy[known]])
    problem.solve(solver="SCS")


@races
def targets():
    """`complete`, `steer`, `given` and `Strengths`, beside CVXPY and configcorr."""
    from configcorr import max_ent_config_dmcc

    for make in market, factors:
        name, gappy, large = make.__name__, blanked(make(100)), make(500)
        peer = partial(completed_by_scs, gappy)
        yield f"`complete`, d = 100, {name}", partial(cg.complete, gappy), "CVXPY with SCS", peer
        ours, eigh = partial(cg.complete, blanked(large)), partial(np.linalg.eigh, large)
        yield f"`complete`, d = 500, {name}", ours, "one `eigh`", eigh
    matrix, sector = factors(800), np.arange(800) < 200
    for name, asked in {
        "mean": {"groups": sector, "blocks": {(True, True): 0.6}},
        "entries": {"entries": np.where(np.outer(sector, sector), (1 + matrix) / 2, np.nan)},
    }.items():
        ours, eigh = partial(cg.steer, matrix, **asked), partial(np.linalg.eigh, matrix)
        yield f"`steer`, d = 800, a sector's {name}", ours, "one `eigh`", eigh
    free = cg.load("equities", dim=60)
    for mean in 0.5, 0.7:
        held = free.given(groups=np.arange(60) < 15, blocks={(True, True): mean})
        ours, peer = (partial(each.sample, 100, rng=0) for each in (held, free))
        yield f"`equities` given a block at {mean}, 60 × 100", ours, "plain draws", peer
    matrix = market(116)
    with contextlib.redirect_stdout(io.StringIO()):
        peer = seconds(partial(max_ent_config_dmcc, matrix))
    yield "`Strengths`' centre, d = 116", partial(cg.Strengths, matrix, 150), "configcorr", peer


COMMANDS = nearest, tools, targets
