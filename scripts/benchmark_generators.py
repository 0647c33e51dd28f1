"""Time the generators against their peers in one run, and print a Markdown table.

Everything is float64 and whole matrices, on all cores. A time is the best of the runs that fit in
1.5 s; NumPyro is compiled beforehand. Needs `pip install numpyro`.
"""

import argparse
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy import stats

import corrgan as cg

SHAPES = [(10, 100_000), (100, 1_000), (1_000, 10)]
SECONDS_EACH = 1.5


def seconds(work) -> float:
    times = []
    while sum(times) < SECONDS_EACH:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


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


def onion():
    for dim, count in SHAPES:
        peers = {"torch": torch_lkj(dim, count), "NumPyro": numpyro_lkj(dim, count, "onion")}
        fastest = min(peers, key=peers.get)
        yield "LKJ", (dim, count), ours(cg.LKJ(dim), count), fastest, peers[fastest]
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
    yield (
        "LKJ",
        (10, 1),
        ours(cg.LKJ(10), None),
        "SciPy `random_correlation`",
        scipy_spectrum(10, 1),
    )
    command = [Path(sys.executable).with_name("corrgan"), "sample", "moments"]
    command += ["--dim", "100", "--mean", "0.3", "--std", "0.1"]
    own, peer = (
        seconds(partial(subprocess.run, arguments, check=True, stdout=subprocess.DEVNULL))
        for arguments in (command, [sys.executable, "-c", "import numpy"])
    )
    yield "`corrgan sample moments`", (100, 1), own, "`import numpy`", peer


def unrivalled():
    rows = {
        "LKJ, D-vine": (cg.LKJ(100, method="dvine"), 100),
        "RandomVectors": (cg.RandomVectors(100, 25), 1_000),
        "Factor": (cg.Factor(100, 5), 1_000),
        "NoisyTemplate": (cg.NoisyTemplate(cg.block_template([50, 50], 0.5), 0.4), 1_000),
        "Distribution": (cg.Distribution(100, stats.beta(2, 5)), 100),
        "LogMatrix": (cg.LogMatrix(100, 0.04, 0.09), 100),
    }
    for name, (generator, count) in rows.items():
        yield name, (100, count), ours(generator, count), "", None
    large = cg.Moments(5_000, 0.3, 0.1), cg.LKJ(5_000), cg.Factor(5_000, 5)
    for generator in large:
        yield type(generator).__name__, (5_000, 1), ours(generator, None), "", None


def main() -> None:
    parts = {part.__name__: part for part in (onion, vines, spectrum, single, unrivalled)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    names = parser.parse_args().only
    print("| Work | Dimension × count | ms | Peer | Peer's ms | Speed-up |")
    print("|---|---|--:|---|--:|--:|")
    for name in names:
        for work, (dim, count), own, peer, other in parts[name]():
            versus = f"{_ms(other)} | {other / own:.2f}×" if other else " | "
            print(f"| {work} | {dim:,} × {count:,} | {_ms(own)} | {peer} | {versus} |", flush=True)


def _ms(duration: float) -> str:
    return f"{1000 * duration:,.{0 if duration > 0.01 else 3}f}"


if __name__ == "__main__":
    main()
