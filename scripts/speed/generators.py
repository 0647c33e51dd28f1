"""The generators, in float64 and as whole matrices, on all cores."""

from functools import cache, partial

import numpy as np
from scipy import stats

import corrgan as cg
from corrgan.matrix.threads import map_on_threads
from scripts.harness import ms, races, seconds

SHAPES = [(10, 100_000), (100, 1_000), (1_000, 10)]
LKJ_SHAPES = [(12, 60_000), (90, 1_200), (900, 12)]
PIECE = 2**16


def draws(generator, count):
    return partial(generator.sample, count, rng=0)


@cache
def numpyro_lkj(dim, count, method):
    import jax
    from numpyro.distributions import LKJ

    jax.config.update("jax_enable_x64", True)
    draw = jax.jit(lambda key: LKJ(dim, 1.0, sample_method=method).sample(key, (count,)))
    key = jax.random.key(0)
    compiled = draw.lower(key).compile()
    return seconds(lambda: compiled(key).block_until_ready())


def torch_lkj(dim, count):
    import torch

    law = torch.distributions.LKJCholesky(dim, torch.tensor(1.0, dtype=torch.float64))
    return seconds(lambda: (factors := law.sample((count,))) @ factors.mT)


def eigenvalues(dim):
    return dim * np.random.default_rng(0).dirichlet(np.ones(dim))


def scipy_spectrum(dim, count):
    values, rng = eigenvalues(dim), np.random.default_rng(0)
    timed = min(count, 10_000)  # a loop costs the same for each matrix
    draw = partial(stats.random_correlation.rvs, values, rng, tol=1e-9)
    return seconds(lambda: [draw() for _ in range(timed)]) * count / timed


def least_seconds(dim, count):
    def words():
        pieces = range(count * dim * (dim - 1) // 2 // PIECE)
        map_on_threads(lambda seed: np.random.SFC64(seed).random_raw(PIECE).size, pieces)

    def pages():
        map_on_threads(lambda part: part.fill(1), np.array_split(np.empty(count * dim**2), 16))

    square = np.ones((1_000, 1_000))
    operation = seconds(lambda: square @ square) / (2 * len(square) ** 3)
    return seconds(words) + count * dim**3 / 3 * operation + seconds(pages)


def lkj():
    """LKJ beside torch, NumPyro (`pip install numpyro`) and the machine's limit.

    That limit is one 64-bit random word for each entry below the diagonal, the dim³ / 3 operations
    of a triangular product at the rate of a large one, and one write to the result's fresh pages.
    """
    yield "Dimension × count", "ms", "torch", "NumPyro", "Speed-up", "Share of the limit"
    for dim, count in LKJ_SHAPES:
        own = seconds(draws(cg.LKJ(dim), count))
        share = least_seconds(dim, count) / own
        peers = torch_lkj(dim, count), numpyro_lkj(dim, count, "onion")
        ratios = f"{min(peers) / own:.1f}×", f"{share:.0%}"
        yield f"{dim} × {count:,}", *map(ms, (own, *peers)), *ratios


@races
def generators():
    """The other direct generators beside SciPy and NumPyro, which is compiled beforehand."""
    moments, onion = cg.Moments(100, 0.3, 0.1), numpyro_lkj(100, 1_000, "onion")
    yield "`Moments`, 100 × 1,000", draws(moments, 1_000), "NumPyro's LKJ", onion
    for dim, count in SHAPES:
        size, vine = f"{dim:,} × {count:,}", numpyro_lkj(dim, count, "cvine")
        yield f"`BetaVine`, {size}", draws(cg.BetaVine(dim, 6, 5), count), "NumPyro's C-vine", vine
        spectrum = draws(cg.Spectrum(eigenvalues(dim)), count)
        yield f"`Spectrum`, {size}", spectrum, "SciPy", scipy_spectrum(dim, count)
    yield "`LKJ`, 10 × 1", draws(cg.LKJ(10), None), "SciPy", scipy_spectrum(10, 1)


def beside_eigh(name, generator, count):
    work = draws(generator, count)
    size = f"{generator.dim} × {count:,}"
    return f"{name}, {size}", work, "one `eigh` of each", partial(np.linalg.eigh, work())


@races
def iterated():
    """The generators that iterate or choose, which have no peer, beside `numpy.linalg.eigh`."""
    for dim, count in (17, 2_000), (230, 20):
        yield beside_eigh("`Distribution`", cg.Distribution(dim, stats.beta(2, 5)), count)
        yield beside_eigh("`LogMatrix`", cg.LogMatrix(dim, 0.05, 0.1), count)
        yield beside_eigh("`equities`", cg.load("equities", dim=dim), count)
        yield beside_eigh("`equities` at a mean", cg.load("equities", dim=dim, mean=0.4), count)
    yield beside_eigh("`Bounded`", cg.Bounded(0.1, 0.6, dim=50), 1_000)
    within = np.eye(4)
    blocks = cg.Blocks([25] * 4, 0.2 + 0.3 * within, 0.05 + 0.05 * within)
    yield beside_eigh("`Blocks`", blocks, 1_000)
    for each, count in (5, 2_000), (40, 50):
        loadings = np.kron(np.eye(3), np.linspace(0.5, 0.8, each)[:, None])
        yield beside_eigh("`ModelError`", cg.ModelError(loadings, rmsea=0.05), count)
    for dim, count in (20, 200), (500, 1):
        upper = np.triu(np.random.default_rng(0).random((dim, dim)) < 4 / dim, 1)
        yield beside_eigh("`Graphical`", cg.Graphical(upper | upper.T), count)


def normalised_scipy(matrix, length, count):
    law = stats.invwishart(len(matrix) + length, (length - 1) * matrix + np.eye(len(matrix)))
    drawn = law.rvs(count, random_state=np.random.default_rng(0))
    scales = drawn.diagonal(0, 1, 2) ** -0.5
    return drawn * scales[:, None] * scales[..., None]


@races
def posterior():
    """`Posterior` of 200 rows beside SciPy's inverse Wishart law, normalised."""
    for dim, count in (5, 20_000), (30, 2_000), (500, 20):
        matrix = cg.Factor(dim, 3).sample(rng=0)
        ours, peer = cg.Posterior(matrix, 200), partial(normalised_scipy, matrix, 200, count)
        yield f"`Posterior`, {dim} × {count:,}", draws(ours, count), "SciPy's `invwishart`", peer


COMMANDS = lkj, generators, iterated, posterior
