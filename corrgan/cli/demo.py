"""Train on the example stocks, draw samples, and compare them with the classical generators."""

import argparse
from itertools import count
from pathlib import Path

from corrgan.configuration import compose

SAMPLES = 1000
REPORT_SIZE = 500


def run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="corrgan demo", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("demo"), help="folder (default: demo)")
    parser.add_argument("--seconds", type=float, default=40, help="training time (default: 40)")
    options = parser.parse_args(argv)

    from corrgan.cli.benchmark import publish
    from corrgan.datasets.split import load_split
    from corrgan.files import write_matrices
    from corrgan.gan.training import fit

    folder = _unused(options.out)
    config = compose("train", ["experiment=demo"])
    config["out"], config["trainer"]["max_time"] = str(folder), options.seconds
    split = load_split(**config["data"])
    outcome = fit(split, config)
    assert outcome is not None  # one process
    generator, samples = outcome.generator, folder / "samples.npy"
    write_matrices(samples, generator.chunks(SAMPLES, rng=0), size=SAMPLES, dim=generator.dim)
    page = publish(split, {"GAN": generator}, folder, size=REPORT_SIZE, rng=0)
    print(f"\nModel:   {folder / 'model.safetensors'}\nSamples: {samples}\nReport:  {page}")


def _unused(folder: Path) -> Path:
    """The folder itself, or a numbered one inside it when that would overwrite something."""
    written = ("config.yaml", "model.safetensors", "samples.npy", "report.html", "report.json")
    if not any((folder / name).exists() for name in written):
        return folder
    return next(folder / str(number) for number in count(2) if not (folder / str(number)).exists())
