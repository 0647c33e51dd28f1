"""Time the generators against their peers in one run, and print a Markdown table.

Everything is float64 and whole matrices, on all cores. A time is the best of the runs that fit in
1.5 s; NumPyro is compiled beforehand. Needs `pip install numpyro`.
"""

import time
from functools import cache, partial

import numpy as np
from scipy import stats
from timing import chosen, ms, print_table, seconds

import corrgan as cg

SHAPES = [(10, 100_000), (100, 1_000), (1_000, 10)]


def ours(generator: cg.Generator, count: int | None) -> float:
    time.sleep(0.2)  # the peers' idle threads spin for a moment
    return seconds(partial(generator.sample, count, rng=0))


@cache
def numpyro_lkj(dim: int, count: int, method: str) -> float:
    import jax
    from numpyro.distributions import LKJ

    jax.config.update("jax_enable_x64", True)
    draw = jax.jit(lambda key: LKJ(dim, 1.0, sample_method=method).sample(key, (count,)))
    key = jax.random.key(0)
    compiled = draw.lower(key).compile()
    return seconds(lambda: compiled(key).block_until_ready())


def torch_lkj(dim: int, count: int) -> float:
    import torch

    law = torch.distributions.LKJCholesky(dim, torch.tensor(1.0, dtype=torch.float64))

    def draw():
        factors = law.sample((count,))
        return factors @ factors.mT

    return seconds(draw)


def eigenvalues(dim: int) -> np.ndarray:
    return dim * np.random.default_rng(0).dirichlet(np.ones(dim))


def scipy_spectrum(dim: int, count: int) -> float:
    draw = partial(
        stats.random_correlation.rvs, eigenvalues(dim), np.random.default_rng(0), tol=1e-9
    )
    timed = min(count, 10_000)  # a loop costs the same for each matrix
    return seconds(lambda: [draw() for _ in range(timed)]) * count / timed


def moments():
    peer = numpyro_lkj(100, 1_000, "onion")
    yield "Moments", (100, 1_000), ours(cg.Moments(100, 0.3, 0.1), 1_000), "NumPyro LKJ", peer


def vines():
    for dim, count in SHAPES:
        peer = numpyro_lkj(dim, count, "cvine")
        pair = {"LKJ, C-vine": cg.LKJ(dim, method="cvine"), "BetaVine": cg.BetaVine(dim, 6, 5)}
        for name, generator in pair.items():
            yield name, (dim, count), ours(generator, count), "NumPyro C-vine", peer


def spectrum():
    for dim, count in SHAPES:
        own = ours(cg.Spectrum(eigenvalues(dim)), count)
        yield "Spectrum", (dim, count), own, "SciPy", scipy_spectrum(dim, count)


def single():
    yield "LKJ", (10, 1), ours(cg.LKJ(10), None), "SciPy", scipy_spectrum(10, 1)


PARTS = {part.__name__: part for part in (moments, vines, spectrum, single)}


def rows(names):
    for name in names:
        for work, (dim, count), own, peer, other in PARTS[name]():
            yield work, f"{dim:,} × {count:,}", ms(own), peer, ms(other), f"{other / own:,.1f}×"


if __name__ == "__main__":
    header = ["Work", "Dimension × count", "ms", "Peer", "Peer's ms", "Speed-up"]
    print_table(header, rows(chosen(__doc__, PARTS)))
