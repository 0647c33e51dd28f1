"""Trained models and forecasts, and the commands that train and report."""

import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import corrgan as cg
from corrgan.networks.storage import read_tensors
from scripts.harness import races, seconds

RNG = np.random.default_rng(0)
STEPS = 150


def command(*words):
    subprocess.run([sys.executable, "-m", "corrgan", *words], check=True, capture_output=True)


def history(assets, rows=756):
    return 0.01 * (0.6 * RNG.standard_normal((rows, 1)) + 0.8 * RNG.standard_normal((rows, assets)))


def in_numpy(dim, window, count):
    return lambda: [np.corrcoef(RNG.standard_normal((dim, window))) for _ in range(count)]


@races
def sampling(dcgan=None):
    """`equities` beside the matrices of plain normals, and a CorrGAN's checkpoint if given."""
    ours = partial(cg.load("equities").sample, 500)
    yield "`equities`, 80 × 500", ours, "normals and `corrcoef`", in_numpy(80, 252, 500)
    if dcgan:
        theirs = partial(cg.load(dcgan, allow_failed=True).sample, 500)
        yield "The same", ours, "`dcgan` with its repair", theirs


@races
def forecasts():
    """Reading a history of 756 rows, and drawing the matrices of the next 63."""
    for assets, count in (10, 5000), (50, 2000), (500, 100), (2000, 6):
        returns = history(assets)
        eigh = partial(np.linalg.eigh, np.corrcoef(returns.T) ** 3)  # of full rank, as ours is
        yield f"`forecast`, {assets:,} assets", partial(cg.forecast, returns), "one `eigh`", eigh
        ours = partial(cg.forecast(returns).sample, count)
        yield f"Its draws, × {count:,}", ours, "normals and `corrcoef`", in_numpy(assets, 63, count)


def streams():
    """The time and the peak memory of long paths of 500 assets, through the command."""
    yield "Paths × rows", "Seconds", "GiB, at most"
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "returns.parquet"), Path(folder, "paths.npy")
        pd.DataFrame(history(500)).add_prefix("A").to_parquet(file)
        for size, horizon in (400, 2520), (1, 10**6):
            options = f"--kind returns --size {size} --horizon {horizon} --paths".split()
            taken = seconds(partial(command, "forecast", file, *options, out), 0)
            out.unlink()
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20  # KiB on Linux
            yield f"{size:,} × {horizon:,}", f"{taken:.0f}", f"{peak:.2f}"


def steps_per_second(prices):
    """By the run's own clock, which leaves out reading the data and the final check."""
    settings = ["data.dim=80", "model.cache_size=512", f"trainer.max_steps={STEPS}"]
    with tempfile.TemporaryDirectory() as out:
        command("train", f"data.path={prices}", f"out={out}", *settings)
        header = read_tensors(Path(out, "resume.safetensors"), "training state").header
    return f"{STEPS / header['standing']['seconds']:.1f}"


def training(prices):
    """Training on any 80 stocks, on an idle machine and beside a busy process."""
    yield "Machine", "Steps a second"
    yield "Idle", steps_per_second(prices)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield "Busy", steps_per_second(prices)
        finally:
            process.kill()


def reports(prices, subjects):
    """Both kinds of report, as whole commands, for the shipped models."""
    yield "Report", "Seconds"
    for field, settings in {
        "finance": [f"data.path={prices}", "data.dim=80", "checkpoint=equities"],
        "neural": [f"data.path={subjects}", "data.estimator=oas", "checkpoint=fmri"],
    }.items():
        with tempfile.TemporaryDirectory() as out:
            work = partial(command, "benchmark", f"data={field}", *settings, f"out={out}")
            yield field, f"{seconds(work, 0):.1f}"


COMMANDS = sampling, forecasts, streams, training, reports
