"""Compare checkpoints, stacks of matrices and every classical generator with real data."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import corrgan
from corrgan.cli.hydra_run import run_hydra
from corrgan.comparison import compare
from corrgan.comparison.entrants import first_estimator
from corrgan.datasets.split import Split, load_split
from corrgan.errors import InputError
from corrgan.files import read_matrices
from corrgan.resources import MODEL_FILE


def run(argv: list[str]) -> None:
    run_hydra("benchmark", _benchmark, argv)


def publish(
    split: Split, candidates: Mapping[str, Any], folder: str | os.PathLike[str], **options: Any
) -> Path:
    """Print the ranking and write the report; returns its page. The options are `compare`'s."""
    Path(folder).mkdir(parents=True, exist_ok=True)  # fail before the work, not after it
    report = compare(split, candidates, **options)
    page = report.save(folder)
    print(report)
    return page


def _benchmark(cfg: dict[str, Any]) -> None:
    checkpoints, stacks = _paths(cfg, "checkpoint"), _paths(cfg, "matrices")
    names = _names([*checkpoints, *stacks])
    models = {names[path]: corrgan.load(path, allow_failed=True) for path in checkpoints}
    data = cfg["data"]
    if data.get("estimator") is None and data.get("kind") != "matrices":
        data["estimator"] = first_estimator(models.values())
    split = load_split(**data)
    shape: dict[str, Any] = {"dim": split.training.dim, "window": split.training.window}
    candidates: dict[str, Any] = {
        name: corrgan.TrainedGenerator(model.network, model.record, **shape)
        for name, model in models.items()
    }
    candidates |= {names[path]: read_matrices(path) for path in stacks}
    options = {"baselines": cfg["baselines"], "size": cfg["size"], "rng": cfg["seed"]}
    print(f"\nReport: {publish(split, candidates, str(cfg['out']), **options)}")


def _paths(cfg: dict[str, Any], key: str) -> list[str]:
    paths = [] if cfg[key] is None else cfg[key] if isinstance(cfg[key], list) else [cfg[key]]
    if not all(isinstance(path, str) for path in paths):
        raise InputError(f"{key} must be a path or a list of them, not {cfg[key]!r}")
    return paths


def _names(paths: list[str]) -> dict[str, str]:
    """Short names, since a published report should not show where its files lie."""
    names: dict[str, str] = {}
    for path in dict.fromkeys(paths):
        file = Path(path).absolute()
        name = stem = file.parent.name if file.name == MODEL_FILE else file.stem
        if stem in names.values():
            name = f"{stem} ({len(names) + 1})"
        names[path] = name
    return names
