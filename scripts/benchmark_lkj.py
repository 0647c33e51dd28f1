"""Time LKJ beside torch and NumPyro, and beside the least that this machine needs for the work.

That limit is one 64-bit random word for each entry below the diagonal, the dim³ / 3 operations of
a triangular product at the rate of a large float64 product, and one write to the result's fresh
pages. Each runs on all cores. Needs `pip install numpyro`.
"""

from functools import cache
from statistics import geometric_mean

import numpy as np
from benchmark_generators import numpyro_lkj, ours, torch_lkj
from timing import chosen, ms, print_table, seconds

import corrgan as cg
from corrgan.matrix.threads import map_on_threads

SHAPES = {"12": (12, 60_000), "90": (90, 1_200), "900": (900, 12)}
PIECE = 2**16


@cache
def seconds_per_operation() -> float:
    square = np.ones((1_000, 1_000))
    return seconds(lambda: square @ square, 0.5) / (2 * len(square) ** 3)


def limits(dim: int, count: int) -> list[float]:
    def words():
        pieces = range(count * dim * (dim - 1) // 2 // PIECE)
        map_on_threads(lambda seed: np.random.SFC64(seed).random_raw(PIECE).size, pieces)

    def pages():
        map_on_threads(lambda part: part.fill(1), np.array_split(np.empty(count * dim**2), 16))

    return [seconds(words, 0.3), count * dim**3 / 3 * seconds_per_operation(), seconds(pages, 0.3)]


def rows(names):
    ratios = []
    for dim, count in map(SHAPES.get, names):
        peers = torch_lkj(dim, count), numpyro_lkj(dim, count, "onion")
        own, parts = ours(cg.LKJ(dim), count), limits(dim, count)
        ratios.append((min(peers) / own, sum(parts) / own))
        times = *map(ms, (own, *peers)), " + ".join(map(ms, parts))
        yield f"{dim} × {count:,}", *times, *worded(*ratios[-1])
    yield "Geometric mean", *[""] * 4, *worded(*map(geometric_mean, zip(*ratios, strict=True)))


def worded(speed_up: float, share: float) -> tuple[str, str]:
    return f"{speed_up:.1f}×", f"{share:.0%}"


if __name__ == "__main__":
    times = ["ms", "torch", "NumPyro", "Limit: words + product + pages"]
    header = ["Dimension × count", *times, "Speed-up", "Share of the limit"]
    print_table(header, rows(chosen(__doc__, SHAPES)))
