"""Train a generator from Hydra overrides."""

import os
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from corrgan.cli.hydra_run import run_hydra
from corrgan.configuration import check_training_keys, plain
from corrgan.errors import InputError


def run(argv: list[str]) -> None:
    run_hydra("train", _train, argv)


def _train(config: dict[str, Any]) -> None:
    from corrgan.datasets.split import load_split

    check_training_keys(config)
    sweeping = HydraConfig.get().mode == RunMode.MULTIRUN
    if config["resume"] and (Path(config["out"]) / "config.yaml").is_file():
        config = _resumed(config)
    elif config["resume"] and not sweeping:  # an interrupted sweep has jobs yet to start
        raise InputError(f"there is no run to resume in {config['out']}; set out to its folder")
    if sweeping and config["trainer"]["devices"] != 1 and "SLURM_NTASKS" not in os.environ:
        # Lightning starts each worker by running the command again, which is the whole sweep.
        raise InputError("a sweep takes one device per job, unless SLURM starts the processes")
    split = load_split(**config["data"])
    if isinstance(path := config["data"].get("path"), str):  # so that it resumes from anywhere
        config["data"]["path"] = str(Path(path).expanduser().absolute())

    from corrgan.gan.training import fit  # after the data, whose faults should not wait for torch

    outcome = fit(split, config)
    if outcome is not None:
        print(f"{outcome.closeness}\nModel: {Path(config['out']) / 'model.safetensors'}")


def _resumed(config: dict[str, Any]) -> dict[str, Any]:
    """The run's own settings, but for those that this command names."""
    stored = DictConfig(OmegaConf.load(Path(config["out"]) / "config.yaml"))
    check_training_keys(plain(stored))
    given = OmegaConf.create(config)
    named = {
        override.partition("=")[0].lstrip("+") for override in HydraConfig.get().overrides.task
    }
    if named & (limits := {"trainer.max_steps", "trainer.max_time"}):
        named |= limits  # a new limit takes the place of the old one, whichever kind that was
    for key in {*named, "out", "resume"}:
        if key.partition(".")[0] in config:
            OmegaConf.update(stored, key, OmegaConf.select(given, key), merge=False)
    return plain(stored)
