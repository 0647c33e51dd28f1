"""Time every generator and matrix tool through Python and through the command."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import corrgan as cg

SHAPES = [(13, 1), (13, 2000), (13, 20_000), (137, 10), (1370, 1)]  # dim, count
GENERATORS = {
    "moments --dim {dim} --mean 0.27 --std 0.12": lambda dim: cg.Moments(dim, 0.27, 0.12),
    "distribution --dim {dim} --target beta(3,7)": lambda dim: cg.Distribution(
        dim, stats.beta(3, 7)
    ),
    "lkj --dim {dim}": cg.LKJ,
    "lkj --dim {dim} --method dvine": partial(cg.LKJ, method="dvine"),
    "beta-vine --dim {dim} --alpha 9 --beta 7": lambda dim: cg.BetaVine(dim, 9, 7),
    "random-vectors --dim {dim} --rank 11": lambda dim: cg.RandomVectors(dim, 11),
    "factor --dim {dim} --factors 5": lambda dim: cg.Factor(dim, 5),
    "log-matrix --dim {dim} --loc 0.01 --scale 0.03": lambda dim: cg.LogMatrix(dim, 0.01, 0.03),
    "noisy-template --template eye.npy --epsilon 0.5 --noise-dim 9": lambda dim: cg.NoisyTemplate(
        np.eye(dim), 0.5, 9
    ),
    "spectrum --values spectrum.npy": lambda dim: cg.Spectrum(np.linspace(0.1, 1.9, dim)),
    "gan --checkpoint equities --dim {dim}": lambda dim: cg.load("equities", dim=dim),
}
TOOLS = {
    "check valid.npy": lambda valid, _: cg.check(valid),
    "repair broken.npy --out out.npy": lambda _, broken: cg.nearest(broken),
    "steer valid.npy --mean 0.5 --out out.npy": lambda valid, _: cg.steer(valid, mean=0.5),
    "simulate one.npy --length 2000 --out out.npy": lambda valid, _: cg.simulate(valid[0], 2000),
}


def seconds(task, *arguments):
    start = time.perf_counter()
    task(*arguments)
    return time.perf_counter() - start


def process(folder, *command):
    return seconds(partial(subprocess.run, command, cwd=folder, check=True, capture_output=True))


def timings(folder, dim, count):
    """Seconds in Python, after a first call, and through the command."""
    corrgan = partial(process, folder, Path(sys.executable).with_name("corrgan"))
    valid = cg.Factor(dim, 5).sample(count, rng=0)
    broken = np.clip(1.5 * valid, -1, 1)
    files = {"eye": np.eye(dim), "spectrum": np.linspace(0.1, 1.9, dim)}
    for name, array in (files | {"valid": valid, "broken": broken, "one": valid[0]}).items():
        np.save(folder / name, array)
    for options, build in GENERATORS.items():
        generator = build(dim)
        generator.sample()
        words = options.format(dim=dim).split()
        whole = corrgan("sample", *words, "--size", str(count), "--out", "out.npy")
        yield words[0] + " dvine" * ("dvine" in words), seconds(generator.sample, count), whole
    for command, tool in TOOLS.items():
        tool(valid[:1], broken[:1])
        yield command.split()[0], seconds(tool, valid, broken), corrgan(*command.split())


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("| |", " | ".join(f"{count:,} of d = {dim:,}" for dim, count in SHAPES), "|")
        print("|---" * (len(SHAPES) + 1) + "|")
        for row in zip(*(list(timings(folder, *shape)) for shape in SHAPES), strict=True):
            cells = " | ".join(
                f"{1000 * python:,.1f} / {1000 * whole:,.0f}" for _, python, whole in row
            )
            print(f"| `{row[0][0]}` | {cells} |")
        corrgan = Path(sys.executable).with_name("corrgan")
        starts = {
            'python -c "import numpy"': [sys.executable, "-c", "import numpy"],
            "corrgan --help": [corrgan, "--help"],
            "corrgan sample moments": [
                corrgan,
                *["sample", "moments", "--dim", "100", "--mean", "0.3", "--std", "0.1"],
            ],
        }
        for label, command in starts.items():
            print(f"{label}: {1000 * min(process(folder, *command) for _ in range(7)):.0f} ms")


if __name__ == "__main__":
    main()
