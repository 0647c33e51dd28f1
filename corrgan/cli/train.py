"""Train a generator from Hydra overrides."""

import re
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import OmegaConf
from yaml import YAMLError

from corrgan.cli.hydra_run import run_hydra
from corrgan.configuration import as_dict, compose
from corrgan.errors import InputError, notify
from corrgan.networks.migrations import migrate_config
from corrgan.resources import MODEL_FILE
from corrgan.training import slurm
from corrgan.training.settings import TrainingConfig

LIMITS = ("trainer.max_steps", "trainer.max_time")


def run(argv: list[str]) -> None:
    if "resume=true" in map(str.lower, argv):
        # The run's own groups may have keys that the default ones lack. They are checked later.
        argv = [re.sub(r"^(?=\w+(\.\w+)+=)", "++", word) for word in argv]
    run_hydra("train", _train, argv)


def _train(values: dict[str, Any]) -> None:
    is_stored = values.get("resume") and Path(values["out"], "config.yaml").is_file()
    config = TrainingConfig.of(_resumed(values) if is_stored else values, _named())
    sweeping = HydraConfig.get().mode == RunMode.MULTIRUN
    if config.resume and not (is_stored or sweeping):  # an interrupted sweep has jobs yet to start
        raise InputError(f"there is no run to resume in {config.out}; set out to its folder")
    if sweeping and config.trainer.devices != 1 and slurm.started_tasks() == 1:
        # Lightning starts each worker by running the command again, which is the whole sweep.
        raise InputError("a sweep takes one device per job, unless SLURM starts the processes")
    if is_stored and config.data.get("kind") != "matrices":
        from corrgan.training.runs import RunFolder

        # An earlier release may have chosen other variables from the same files.
        if (
            (state := RunFolder(str(config.out)).state())
            and state.is_migrated
            and state.record.labels
        ):
            config.data["variables"] = state.record.labels
    data = config.model.load(config.data)
    for key in config.data.keys() & {"path", "covariates"}:
        config.data[key] = _absolute(config.data[key])
    config = slurm.continued(config, any_folder=not sweeping and "out" not in _named())

    from corrgan.training.loop import fit  # late: faults in the data need not wait for torch

    if (summary := fit(data, config).summary) is not None:
        print(f"{summary}\nModel: {Path(str(config.out), MODEL_FILE)}")


def _absolute(path: Any) -> Any:
    """So that the run resumes from any folder."""
    if isinstance(path, list):
        return [_absolute(each) for each in path]
    return str(Path(path).expanduser().absolute()) if isinstance(path, str) else path


def _resumed(config: dict[str, Any]) -> dict[str, Any]:
    """The run's own settings, but for those that this command names."""
    stored, given, named = _stored(Path(config["out"])), OmegaConf.create(config), _named()
    if "model/losses" in named:
        named |= {f"model.{key}" for key in compose("model/losses/all")["model"]}
    named = {key.replace("model/", "model.") for key in named - {"model/losses"}}
    if "experiment" in named:
        notify("a resumed run keeps its stored settings, and does not read the experiment again")
    values = {key: OmegaConf.select(given, key) for key in sorted({*named, "out", "resume"})}
    # A new limit takes the place of the old one, whichever kind that was. No limit does not.
    limits = {key: OmegaConf.select(given, key) for key in LIMITS}
    from_group = "trainer" in named and "experiment" not in named and any(limits.values())
    if not (named & limits.keys() or from_group):
        limits = {key: OmegaConf.select(stored, key) for key in LIMITS}
    for key, value in (values | limits).items():
        if key.partition(".")[0] in config:
            OmegaConf.update(stored, key, value, merge=False)
    return as_dict(stored)


def _stored(folder: Path) -> Any:
    try:
        stored: Any = OmegaConf.load(folder / "config.yaml")
        migrate_config(stored)
    except (YAMLError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"the config.yaml in {folder} is damaged, or is not that of a run; restore it, or "
            f"fine-tune with init={folder / MODEL_FILE} and another out"
        ) from error
    return stored


def _named() -> set[str]:
    """The keys on this command line."""
    return {each.partition("=")[0].lstrip("+") for each in HydraConfig.get().overrides.task}
