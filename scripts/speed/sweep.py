"""Every feature, through Python and through the command."""

import math
import multiprocessing
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import corrgan as cg
from scripts.harness import counts_processor_time, ms, seconds, set_up

CORRGAN = [sys.executable, "-m", "corrgan"]
SHAPES = [(13, 1, 700), (13, 2000, 20_000), (13, 20_000, 200_000), (137, 10, 2000), (1370, 1, 2000)]
TIME_LIMIT = 12  # seconds, for each half of a cell
LOADING_LIMIT = 120
TOO_SLOW = f"over {ms(TIME_LIMIT)}"
FMRI_REGIONS = 116


class Inputs:
    """One column's inputs. A command finds each in the file of its name."""

    def __init__(self, dim: int, count: int, length: int) -> None:
        self.dim, self.count, self.length = dim, count, length
        self.scans = max(1, count * dim**2 // FMRI_REGIONS**2)
        self.sizes = [dim // 4, dim - dim // 4]
        self.groups = np.repeat(["a", "b"], self.sizes)
        self.stress = {"groups": self.groups, "blocks": {("a", "a"): 0.6}}
        self.spectrum = np.linspace(0.1, 1.9, dim)
        self.valid = cg.Moments(dim, 0.27, 0.12).sample(count, rng=0)
        self.one = self.valid[0]
        self.strengths = 1.2 * (self.one.sum(axis=1) - 1)
        self.weights = np.full(dim, 1 / dim)
        self.loadings = 0.6 * np.eye(3)[np.arange(dim) % 3]
        self.ring = np.roll(np.eye(dim), 1, 0) + np.roll(np.eye(dim), -1, 0)

        # A stress by hand: one block raised, and the rest left as it was.
        within = np.outer(*[self.groups == "a"] * 2) & ~np.eye(dim, dtype=bool)
        self.broken = np.where(within, 0.9, self.valid)

        rng = np.random.default_rng(0)
        blank = np.triu(rng.random((dim, dim)) < 0.1, 1)
        self.gappy = np.where(blank | blank.T, np.nan, self.valid)
        self.few_blanks, rows = self.one.copy(), np.arange(0, min(dim - 1, 60), 2)
        self.few_blanks[rows, rows + 1] = self.few_blanks[rows + 1, rows] = np.nan

        series = cg.simulate(self.one, length, rng=0, volatilities=0.01)
        self.returns = pd.DataFrame(series.round(6)).add_prefix("s")
        self.holed = self.returns.mask(rng.random(series.shape) < 0.02)

    def words(self, command: str, folder: Path) -> list[str]:
        """The command's words, with the files that they name written to the folder."""
        words = command.format_map(vars(self)).split()
        for path in (folder / word for word in words if word.endswith((".npy", ".csv"))):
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
    most_variables: float = math.inf
    most_matrices: float = math.inf


def sampled(options: str, build: Callable[[Inputs], cg.Generator], **limits: int) -> Feature:
    command = f"sample {options} --size {{count}} --out out.npy"
    return Feature(command, lambda given: build(given).sample(given.count), **limits)


def steered(options: str, targets: Callable[[Inputs], dict]) -> Feature:
    command = f"steer valid.npy {options} --out out.npy"
    return Feature(command, lambda given: cg.steer(given.valid, **targets(given)))


def simulated(options: str, **keywords: object) -> Feature:
    command = f"simulate one.npy --length {{length}} {options} --out out.npy"
    return Feature(command, lambda given: cg.simulate(given.one, given.length, **keywords))


def estimated(table: str, **keywords: str) -> Feature:
    options = " ".join(f"--{name} {value}" for name, value in keywords.items())
    command = f"corr {table}.csv --kind returns {options} --out out.npy"
    return Feature(command, lambda given: cg.correlation(getattr(given, table), **keywords))


BLOCK = "--groups groups.csv --block a a 0.6"
GAN = "gan --checkpoint equities --dim {dim}"
FORECAST = "forecast returns.csv --kind returns --size {count}"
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
        most_variables=137,
    ),
    "blocks": sampled(
        "blocks --sizes {sizes[0]} {sizes[1]} --mean 0.4 0.2 --std 0.07",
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
    "posterior": sampled(
        "posterior --like one.npy --length 3000", lambda x: cg.Posterior(x.one, 3000)
    ),
    "model-error": sampled(
        "model-error --loadings loadings.npy --rmsea 0.01",
        lambda x: cg.ModelError(x.loadings, rmsea=0.01),
    ),
    "graphical": sampled("graphical --adjacency ring.npy", lambda x: cg.Graphical(x.ring)),
    "gan": sampled(GAN, lambda x: cg.load("equities", dim=x.dim)),
    "gan-mean": sampled(f"{GAN} --mean 0.45", lambda x: cg.load("equities", dim=x.dim, mean=0.45)),
    "gan-truth": sampled(
        f"{GAN} --window inf", lambda x: cg.load("equities", dim=x.dim, window=math.inf)
    ),
    "fmri": Feature(
        "sample gan --checkpoint fmri --size {scans} --out out.npy",
        lambda x: cg.load("fmri").sample(x.scans),
    ),
    "given-block": sampled(
        f"factor --dim {{dim}} --factors 5 --loading-mean 0.9 {BLOCK}",
        lambda x: cg.Factor(x.dim, 5, 0.9).given(**x.stress),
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
        most_matrices=2000,
    ),
    "forecast-covariance": Feature(
        "forecast returns.csv --kind returns --covariance out.npy",
        lambda x: cg.forecast(x.returns).covariance(),
    ),
    "forecast-risk": Feature("", lambda x: cg.forecast(x.returns).risk(x.weights)),
    "forecast-scenario": Feature(
        "",
        lambda x: cg.forecast(x.returns).given(portfolio=x.weights, total=-0.1).paths(x.count),
        most_matrices=2000,
    ),
    **{
        f"test-{null}": Feature(
            f"test returns.csv --kind returns --statistic clustering --null {null} --size 19",
            lambda x, null=null: cg.null_test(x.returns, "clustering", null=null, size=19),
        )
        for null in ("independent", "strengths", "histogram")
    },
    "preview": Feature("preview returns.csv --kind returns", lambda x: None),
    "check": Feature("check valid.npy", lambda x: cg.check(x.valid)),
    "repair": Feature("repair broken.npy --out out.npy", lambda x: cg.nearest(x.broken)),
    "complete": Feature("complete gappy.npy --out out.npy", lambda x: cg.complete(x.gappy)),
    "ranges": Feature(
        "complete few_blanks.npy --out out.npy --ranges out.npz",
        lambda x: cg.ranges(x.few_blanks),
        most_matrices=10,
    ),
    "steer-mean": steered("--mean 0.5", lambda x: {"mean": 0.5}),
    "steer-std": steered("--mean 0.4 --std 0.15", lambda x: {"mean": 0.4, "std": 0.15}),
    "steer-block": steered(BLOCK, lambda x: x.stress),
    "steer-entry": steered("--entry 1 2 0.8", lambda x: {"entries": {(0, 1): 0.8}}),
    "steer-strengths": steered("--strengths strengths.npy", lambda x: {"strengths": x.strengths}),
    "partial": Feature("", lambda x: cg.from_partial(cg.to_partial(x.valid))),
    "log-vector": Feature("", lambda x: cg.from_log_vector(cg.to_log_vector(x.valid))),
    "simulate": simulated(""),
    "simulate-spearman": simulated("--measure spearman", measure="spearman"),
    "simulate-memory": simulated("--autocorrelation 0.4", autocorrelation=0.4),
    "simulate-marginals": simulated(
        "--marginals poisson(4) --tolerance 1", marginals=stats.poisson(4), tolerance=1
    ),
    "corr": estimated("returns"),
    "corr-spearman": estimated("returns", estimator="spearman"),
    "corr-shrinkage": estimated("returns", estimator="ledoit-wolf"),
    "corr-pairwise": estimated("holed", missing="pairwise"),
    "linear": Feature("linear returns.csv", lambda x: cg.linear_table(x.returns)),
}


inputs_of = cache(Inputs)


def prepare(name: str, folder: Path, shape: tuple[int, int, int]) -> list[str]:
    """Load the feature's libraries, make its inputs, and give its command."""
    FEATURES[name].work(inputs_of(*SHAPES[0]))
    return inputs_of(*shape).words(FEATURES[name].command, folder)


def python_time(name: str, shape: tuple[int, int, int]) -> str:
    return ms(seconds(partial(FEATURES[name].work, inputs_of(*shape)), 0.05))


def command_time(command: list[str], folder: Path, budget: float = 0) -> str:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    run = partial(subprocess.run, command, cwd=folder, check=True, timeout=TIME_LIMIT, **quiet)
    try:
        return ms(seconds(run, budget))
    except subprocess.TimeoutExpired:
        return TOO_SLOW
    except subprocess.CalledProcessError as error:
        print(error.stderr, file=sys.stderr)
        return "failed"


class Sweep:
    """The work in Python runs in a process of its own, so that it can be stopped."""

    def __init__(self, root: Path) -> None:
        self.root, self.worker = root, self._new_worker()

    def row(self, name: str) -> list[str]:
        return [f"`{name}`", *(self.cell(name, shape) for shape in SHAPES)]

    def cell(self, name: str, shape: tuple[int, int, int]) -> str:
        (dim, count, _), feature = shape, FEATURES[name]
        if dim > feature.most_variables or count > feature.most_matrices:
            return ""
        folder = self.root / f"{dim}-{count}"
        folder.mkdir(exist_ok=True)
        try:
            words = self.worker.apply_async(prepare, (name, folder, shape)).get(LOADING_LIMIT)
            text = self.worker.apply_async(python_time, (name, shape)).get(TIME_LIMIT)
        except multiprocessing.TimeoutError:
            self.worker.terminate()
            self.worker = self._new_worker()
            return TOO_SLOW
        except cg.InputError as error:
            print(f"{name} at {shape}: {error}", file=sys.stderr)
            return "refused"
        if words and not counts_processor_time():
            text += f" / {command_time([*CORRGAN, *words], folder)}"
        return text

    @staticmethod
    def _new_worker():
        return multiprocessing.get_context("spawn").Pool(1, set_up, (counts_processor_time(),))


def starts():
    """How long the command takes to start, beside importing its libraries."""
    moments = "sample moments --dim 100 --mean 0.3 --std 0.1"
    yield "Start", "ms"
    for label, command in {
        'python -c "import numpy"': [sys.executable, "-c", "import numpy"],
        'python -c "import scipy.stats"': [sys.executable, "-c", "import scipy.stats"],
        "corrgan --help": [*CORRGAN, "--help"],
        f"corrgan {moments}": [*CORRGAN, *moments.split()],
    }.items():
        yield f"`{label}`", command_time(command, Path.cwd(), 0.7)


def sweep(only=tuple(FEATURES)):
    """Every feature at five sizes: milliseconds in Python, and then through the command.

    Work on series has the rows in the heading, and `fmri` draws as many entries as its column has.
    Work is stopped after 12 s. With `--cpu`, the commands are left out.
    """
    yield "", *(f"{count:,} of d = {dim:,}; {length:,} rows" for dim, count, length in SHAPES)
    with tempfile.TemporaryDirectory() as root:
        table = Sweep(Path(root))
        yield from map(table.row, only)
        table.worker.terminate()


COMMANDS = starts, sweep
