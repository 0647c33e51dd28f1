"""Time the shipped model beside plain NumPy and a CorrGAN with its repair.

python scripts/benchmark_sampling.py DCGAN_CHECKPOINT...
"""

import sys
import timeit

import numpy as np

import corrgan as cg

rng = np.random.default_rng(0)


def sample_correlations(count):
    return [np.corrcoef(rng.standard_normal((80, 252))) for _ in range(count)]


def milliseconds(draw, count):
    return 1000 * min(timeit.repeat(lambda: draw(count), number=1, repeat=3)) / count


def main(checkpoints):
    work = {
        "`equities`": (cg.load("equities").sample, 2000),
        "`equities` at an exact mean": (cg.load("equities", mean=0.4).sample, 300),
        "252 × 80 normals and `numpy.corrcoef`": (sample_correlations, 2000),
    }
    for path in checkpoints:
        model = cg.load(path, allow_failed=True)
        work[f"`dcgan` of width {model.config['model']['width']}, repaired"] = model.sample, 200
    times = {name: milliseconds(*task) for name, task in work.items()}
    print("| 80 × 80 matrices from | ms each | Against `equities` |\n|---|---|---|")
    for name, time in times.items():
        print(f"| {name} | {time:.3f} | {time / times['`equities`']:.1f}× |")


if __name__ == "__main__":
    main(sys.argv[1:])
