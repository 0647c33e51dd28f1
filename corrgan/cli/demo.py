"""Train the GAN on the example stocks, draw samples, and compare them with classical ones."""

import argparse
from itertools import count
from pathlib import Path

from corrgan.arguments import finite_number
from corrgan.configuration import compose
from corrgan.resources import MODEL_FILE

SAMPLES = 1000
REPORT_SIZE = 500


def run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="corrgan demo", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("demo"), help="folder (default: demo)")
    parser.add_argument("--seconds", type=float, default=25, help="of training (default: 25)")
    options = parser.parse_args(argv)
    seconds = finite_number("--seconds", options.seconds, 1e-3)

    from corrgan.evaluation.ranking import compare
    from corrgan.io import write_matrices
    from corrgan.networks.generator import TrainedGenerator
    from corrgan.training.loop import fit
    from corrgan.training.settings import TrainingConfig

    folder = _unused(options.out)
    config = TrainingConfig.of(compose("train", ["experiment=demo"]))
    config.out, config.trainer.max_time = str(folder), seconds
    config.trainer.allow_failed = True  # on a slow machine too, it goes on to the report
    split = config.model.load(config.data)
    generator, samples = TrainedGenerator(*fit(split, config).checkpoint), folder / "samples.npy"
    write_matrices(samples, generator.chunks(SAMPLES, rng=0), size=SAMPLES, dim=generator.dim)
    report = compare(split, {"GAN": generator}, field="finance", size=REPORT_SIZE)
    page = report.save(folder)
    print(f"{report}\n\nModel:   {folder / MODEL_FILE}\nSamples: {samples}\nReport:  {page}")


def _unused(folder: Path) -> Path:
    """The folder itself, or a numbered one inside it when that would overwrite something."""
    written = ("config.yaml", MODEL_FILE, "samples.npy", "report.html", "report.json")
    if not any((folder / name).exists() for name in written):
        return folder
    return next(folder / str(number) for number in count(2) if not (folder / str(number)).exists())
