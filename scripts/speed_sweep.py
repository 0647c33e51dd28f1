"""Time every feature through Python and through the command, and print a Markdown table.

A cell is milliseconds in Python, once its libraries are loaded, and then through the command. Work
on series has the rows in the heading. With `--cpu`, the commands are left out.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from timing import chosen, ms, print_table, seconds

import corrgan as cg

CORRGAN = Path(sys.executable).with_name("corrgan")
SHAPES = [(13, 1, 700), (13, 2000, 20_000), (13, 20_000, 200_000), (137, 10, 2000), (1370, 1, 2000)]


class Inputs:
    """One column's inputs, each made and written to a file when it is first needed."""

    def __init__(self, folder: Path, dim: int, count: int, length: int) -> None:
        self.folder, self.dim, self.count, self.length = folder, dim, count, length
        self.sizes = [dim // 4, dim - dim // 4]
        self.groups = np.repeat(["a", "b"], self.sizes)
        self.stress = {"groups": self.groups, "blocks": {("a", "a"): 0.6}}
        self.spectrum = np.linspace(0.1, 1.9, dim)
        self.valid = cg.Moments(dim, 0.27, 0.12).sample(count, rng=0)
        self.one = self.valid[0]
        self.strengths = 1.2 * (self.one.sum(axis=1) - 1)

    @cached_property
    def broken(self):
        """A stress by hand: one block raised, and the rest left as it was."""
        within = np.outer(*[self.groups == "a"] * 2) & ~np.eye(self.dim, dtype=bool)
        return np.where(within, 0.9, self.valid)

    @cached_property
    def gappy(self):
        """A tenth of the entries blank, at random."""
        blank = np.triu(np.random.default_rng(0).random(self.one.shape) < 0.1, 1)
        return np.where(blank | blank.T, np.nan, self.valid)

    @cached_property
    def few_blanks(self):
        matrix, rows = self.one.copy(), np.arange(0, min(self.dim - 1, 60), 2)
        matrix[rows, rows + 1] = matrix[rows + 1, rows] = np.nan
        return matrix

    @cached_property
    def returns(self):
        series = cg.simulate(self.one, self.length, rng=0, volatilities=0.01)
        return pd.DataFrame(series.round(6)).add_prefix("s")

    def words(self, command: str) -> list[str]:
        words = command.format_map(vars(self) | dict(zip("ab", self.sizes, strict=True))).split()
        for path in (self.folder / word for word in words if word[-4:] in (".npy", ".csv")):
            if path.stem == "out" or path.exists():
                continue
            if path.suffix == ".npy":
                np.save(path, getattr(self, path.stem))
            else:
                pd.DataFrame(getattr(self, path.stem)).to_csv(path, index=False)
        return words


class Feature(NamedTuple):
    command: str
    work: Callable[[Inputs], object]
    most_variables: int = 10_000
    most_matrices: int = 100_000


def sampled(options: str, build: Callable[[Inputs], cg.Generator], **limits: int) -> Feature:
    command = f"sample {options} --size {{count}} --out out.npy"
    return Feature(command, lambda given: build(given).sample(given.count), **limits)


def steered(options: str, targets: Callable[[Inputs], dict]) -> Feature:
    command = f"steer valid.npy {options} --out out.npy"
    return Feature(command, lambda given: cg.steer(given.valid, **targets(given)))


BLOCK = "--groups groups.csv --block a a 0.6"
GAN = "gan --checkpoint equities --dim {dim}"
FORECAST = "forecast returns.csv --kind returns --size {count}"
SIMULATE = "simulate one.npy --length {length} --out out.npy"
FEATURES = {
    "eigh": Feature("", lambda x: np.linalg.eigh(x.valid)),
    "moments": sampled(
        "moments --dim {dim} --mean 0.27 --std 0.12", lambda x: cg.Moments(x.dim, 0.27, 0.12)
    ),
    "distribution": sampled(
        "distribution --dim {dim} --target beta(3,7)",
        lambda x: cg.Distribution(x.dim, stats.beta(3, 7)),
    ),
    "bounded": sampled(
        "bounded --dim {dim} --low 0 --high 0.7",
        lambda x: cg.Bounded(0, 0.7, dim=x.dim),
        most_variables=13,
    ),
    "blocks": sampled(
        "blocks --sizes {a} {b} --mean 0.4 0.2 --std 0.07",
        lambda x: cg.Blocks(x.sizes, 0.2 + 0.2 * np.eye(2), 0.07),
    ),
    "strengths": sampled(
        "strengths --like one.npy --window 300", lambda x: cg.Strengths(x.one, 300)
    ),
    "lkj": sampled("lkj --dim {dim}", lambda x: cg.LKJ(x.dim)),
    "lkj-dvine": sampled("lkj --dim {dim} --method dvine", lambda x: cg.LKJ(x.dim, method="dvine")),
    "beta-vine": sampled(
        "beta-vine --dim {dim} --alpha 9 --beta 7", lambda x: cg.BetaVine(x.dim, 9, 7)
    ),
    "random-vectors": sampled(
        "random-vectors --dim {dim} --rank 11", lambda x: cg.RandomVectors(x.dim, 11)
    ),
    "factor": sampled("factor --dim {dim} --factors 5", lambda x: cg.Factor(x.dim, 5)),
    "log-matrix": sampled(
        "log-matrix --dim {dim} --loc 0.01 --scale 0.03", lambda x: cg.LogMatrix(x.dim, 0.01, 0.03)
    ),
    "noisy-template": sampled(
        "noisy-template --template one.npy --epsilon 0.1", lambda x: cg.NoisyTemplate(x.one, 0.1)
    ),
    "spectrum": sampled("spectrum --values spectrum.npy", lambda x: cg.Spectrum(x.spectrum)),
    "gan": sampled(GAN, lambda x: cg.load("equities", dim=x.dim)),
    "gan-mean": sampled(f"{GAN} --mean 0.45", lambda x: cg.load("equities", dim=x.dim, mean=0.45)),
    "given-block": sampled(
        f"factor --dim {{dim}} --factors 5 --loading-mean 0.9 {BLOCK}",
        lambda x: cg.Factor(x.dim, 5, 0.9).given(**x.stress),
        most_matrices=2000,
    ),
    "forecast": Feature(
        f"{FORECAST} --out out.npy",
        lambda x: cg.forecast(x.returns).sample(x.count),
        most_matrices=2000,
    ),
    "forecast-paths": Feature(
        f"{FORECAST} --paths out.npy",
        lambda x: cg.forecast(x.returns).paths(x.count),
        most_matrices=2000,
    ),
    "forecast-block": Feature(
        f"{FORECAST} {BLOCK} --out out.npy",
        lambda x: cg.forecast(x.returns).given(**x.stress).sample(x.count),
        most_variables=137,
        most_matrices=10,
    ),
    "check": Feature("check valid.npy", lambda x: cg.check(x.valid)),
    "repair": Feature("repair broken.npy --out out.npy", lambda x: cg.nearest(x.broken)),
    "complete": Feature(
        "complete gappy.npy --out out.npy",
        lambda x: cg.complete(x.gappy),
        most_variables=137,
        most_matrices=2000,
    ),
    "ranges": Feature(
        "complete few_blanks.npy --out out.npy --ranges out.npz",
        lambda x: cg.ranges(x.few_blanks),
        most_matrices=10,
    ),
    "steer-mean": steered("--mean 0.5", lambda x: {"mean": 0.5}),
    "steer-block": steered(BLOCK, lambda x: x.stress),
    "steer-entry": steered("--entry 1 2 0.8", lambda x: {"entries": {(0, 1): 0.8}}),
    "steer-strengths": steered("--strengths strengths.npy", lambda x: {"strengths": x.strengths}),
    "simulate": Feature(SIMULATE, lambda x: cg.simulate(x.one, x.length)),
    "simulate-marginals": Feature(
        f"{SIMULATE} --marginals poisson(4) --tolerance 1",
        lambda x: cg.simulate(x.one, x.length, marginals=stats.poisson(4), tolerance=1),
    ),
    "corr": Feature(
        "corr returns.csv --kind returns --out out.npy", lambda x: cg.correlation(x.returns)
    ),
    "linear": Feature("linear returns.csv", lambda x: cg.linear_table(x.returns)),
}


def process(folder: Path, *command) -> Callable[[], object]:
    return partial(
        subprocess.run,
        command,
        cwd=folder,
        check=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )


def cell(feature: Feature, given: Inputs, with_command: bool) -> str:
    if given.dim > feature.most_variables or given.count > feature.most_matrices:
        return ""
    times = [seconds(partial(feature.work, given), 0.05)]
    if with_command and feature.command:
        times.append(seconds(process(given.folder, CORRGAN, *given.words(feature.command)), 0))
    return " / ".join(map(ms, times))


def rows(names: list[str], columns: list[Inputs], with_command: bool):
    for name in names:
        FEATURES[name].work(columns[0])  # loads its libraries
        yield f"`{name}`", *(cell(FEATURES[name], given, with_command) for given in columns)


def starts(folder: Path):
    moments = "sample moments --dim 100 --mean 0.3 --std 0.1"
    for label, command in {
        'python -c "import numpy"': [sys.executable, "-c", "import numpy"],
        'python -c "import scipy.stats"': [sys.executable, "-c", "import scipy.stats"],
        "corrgan --help": [CORRGAN, "--help"],
        f"corrgan {moments}": [CORRGAN, *moments.split()],
    }.items():
        yield f"`{label}`", ms(seconds(process(folder, *command), 0.7))


def main() -> None:
    names, with_command = chosen(__doc__, FEATURES), "--cpu" not in sys.argv
    with tempfile.TemporaryDirectory() as root:
        columns = [Inputs(Path(tempfile.mkdtemp(dir=root)), *shape) for shape in SHAPES]
        header = [f"{count:,} of d = {dim:,}; {length:,} rows" for dim, count, length in SHAPES]
        print_table(["", *header], rows(names, columns, with_command))
        if with_command:
            print_table(["Start", "ms"], starts(Path(root)))


if __name__ == "__main__":
    main()
