"""Time `nearest` and the other matrix tools beside their peers, and print two Markdown tables.

Needs `pip install '.[peers]'`, and `Rscript` with its Matrix package on the path. Each peer is
asked for about 1e-8 in every entry; the table gives how far it ends from `nearest`.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import chosen, ms, print_table, seconds

import corrgan as cg
from corrgan.io import write_matrices

rng = np.random.default_rng(0)

NEAR_PD = """
x <- matrix(readBin("in", "double", {dim}^2), {dim})
near <- function(x) Matrix::nearPD(x, corr = TRUE, do2eigen = FALSE, conv.tol = 1e-9,
                                   eig.tol = 1e-12, maxit = 10000)$mat
invisible(near(diag(2)))
cat(system.time(y <- near(x))[["{clock}"]])
writeBin(as.vector(y), "out")
"""


def uniform_entries(*shape):
    upper = np.triu(rng.uniform(-1, 1, (*shape, shape[-1])), 1)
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
    clock = "user.self" if "--cpu" in sys.argv else "elapsed"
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
    "r": ("R `Matrix::nearPD`", by_r, (100, 400)),
    "skfolio": ("skfolio `cov_nearest`", by_skfolio, (100, 400)),
    "scs": ("SCS, without CVXPY's set-up", by_scs, (100, 400)),
    "statsmodels": ("statsmodels `corr_nearest`", by_statsmodels, (100,)),
}


def repairs(names):
    for dim in (100, 400):
        for kind, matrix in ("uniform", uniform_entries(dim)), ("stressed", stressed(dim)):
            own, nearest = timed(partial(cg.nearest, matrix, min_eigenvalue=0))
            for peer, solve, dims in map(PEERS.get, names):
                if dim in dims:
                    other, found = solve(matrix)
                    apart = f"{np.abs(found - nearest).max():.0e}"
                    yield (
                        f"{kind}, d = {dim}",
                        ms(own),
                        peer,
                        ms(other),
                        apart,
                        f"{other / own:,.1f}×",
                    )


def tools():
    for work, shape in {"d = 2,000": [2000], "10,000 of d = 10": [10_000, 10]}.items():
        stack = uniform_entries(*shape)
        eigh = partial(np.linalg.eigh, stack)
        yield f"`nearest`, {work}", partial(cg.nearest, stack), "one `eigh` of each", eigh
    valid = cg.Factor(1000, 10).sample(rng=0)
    eigenvalues = partial(np.linalg.eigvalsh, valid)
    yield "`check`, d = 1,000", partial(cg.check, valid), "`eigvalsh`", eigenvalues
    for dim, length in (10, 1_000_000), (1000, 2000):
        part = valid[:dim, :dim]
        yield (
            f"`simulate`, {length:,} × {dim:,}",
            partial(cg.simulate, part, length),
            "NumPy `multivariate_normal`",
            partial(rng.multivariate_normal, np.zeros(dim), part, length),
        )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.csv"
        to_csv = partial(pd.DataFrame(valid).to_csv, path, header=False, index=False)
        yield (
            "Write CSV, d = 1,000",
            partial(write_matrices, path, valid),
            "pandas `to_csv`",
            to_csv,
        )


def tool_rows():
    for work, ours, peer, theirs in tools():
        own, other = seconds(ours, 0.5), seconds(theirs, 0.5)
        yield work, ms(own), peer, ms(other), f"{other / own:,.2f}×"


def main():
    names = chosen(__doc__, [*PEERS, "tools"])
    if peers := [name for name in names if name in PEERS]:
        header = ["`nearest` of", "ms", "Peer", "Peer's ms", "Largest difference", "Speed-up"]
        print_table(header, repairs(peers))
    if "tools" in names:
        print_table(["Work", "ms", "Beside", "Its ms", "Speed-up"], tool_rows())


if __name__ == "__main__":
    main()
