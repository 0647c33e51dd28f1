"""The training config, as dataclasses. Their defaults are the files in `configs`."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar

from corrgan.arguments import finite_number, one_of, whole_number
from corrgan.configuration import between, checked, group_defaults
from corrgan.errors import InputError
from corrgan.generators import FAMILIES

# For each `model=`: the package whose `job.py` puts its run together, and its settings' class.
MODELS = {
    **dict.fromkeys(["auto", "factor", "dcgan", "custom"], ("gan", "gan.settings:GanSettings")),
    "mixture": ("mixture", "training.matrices.settings:MatrixSettings"),
    "forecast": ("forecasting", "forecasting.settings:ForecastingSettings"),
}
# Whoever sets one of these wants the GAN, so that `model=auto` has nothing to choose.
OF_THE_GAN = ("generator", "critic", "adversarial", "game", "optimiser")
TRIAL_STEPS, TRIAL_SECONDS = 300, 30
SHARED_DATA_KEYS = (
    "kind",
    "dim",
    "window",
    "holdout",
    "estimator",
    "fill",
    "sampling",
    "bin_width",
)


@dataclass
class ModelSettings(ABC):
    """A model as the loop meets it. Its module imports no torch: faults in data show at once."""

    # Settings that are in the network's design too, where those of `init` take their place.
    sizes: ClassVar[tuple[str, ...]] = ()
    # Other settings that a resumed run must keep.
    unchanging: ClassVar[tuple[str, ...]] = ()

    name: str

    @property
    def parts(self) -> int:
        """Those of a batch that can run on threads of their own, without a change in the result."""
        return 1

    @property
    def is_large(self) -> bool:
        """Whether `accelerator=auto` takes a GPU for it."""
        return False

    @abstractmethod
    def load(self, data: dict[str, Any]) -> Any:
        """What the model learns from, given the settings under `data`."""

    def changed(self, names: Iterable[str]) -> list[str]:
        """Those of these settings that are not at their defaults."""
        defaults = group_defaults("model", self.name)
        return [name for name in names if getattr(self, name) != defaults[name]]

    def shareable(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class TrainerSettings:
    max_time: Any
    max_steps: int | None
    accelerator: str
    progress_bar: bool
    allow_failed: bool
    threads: int | None = between(1, 1024)
    save_seconds: float = between(0)
    devices: int = between(1)
    num_nodes: int = between(1)

    def most_threads(self) -> int | None:
        """Threads that outnumber the cores wait for each other, and the run all but hangs."""
        return self.threads and min(self.threads, os.cpu_count() or 1)

    def budget(self) -> "Budget | None":
        """None if the user has set no limit."""
        steps, seconds = self.max_steps, self.max_time
        steps = None if steps in (None, -1) else whole_number("trainer.max_steps", steps, 1)
        seconds = None if seconds is None else _seconds(seconds)
        return Budget(steps, seconds) if steps or seconds else None


@dataclass
class LoggerSettings:
    name: str


@dataclass
class WandbSettings(LoggerSettings):
    project: str
    entity: str | None
    offline: bool


LOGGERS = {"csv": LoggerSettings, "none": LoggerSettings, "wandb": WandbSettings}


@dataclass
class Augmentation:
    generator: str | None
    share: float = between(0, 0.95)

    def __post_init__(self) -> None:
        if self.generator is not None:
            one_of("augment.generator", self.generator, FAMILIES)


@dataclass
class _Run:
    out: str | None
    init: str | None
    resume: bool
    seed: int = between(0, 2**63)


@dataclass(kw_only=True)
class TrainingConfig(_Run):
    data: dict[str, Any]
    model: ModelSettings
    trainer: TrainerSettings
    logger: LoggerSettings
    augment: Augmentation

    @classmethod
    def of(cls, values: dict[str, Any], named: Iterable[str] = ()) -> "TrainingConfig":
        """Every wrong value is refused here, before any work. The user `named` some keys."""
        if "experiment" in values:
            raise InputError("an experiment file must start with the line `# @package _global_`")
        run = dict(values)
        groups = ("data", "model", "trainer", "logger", "augment")
        data, model, trainer, logger, augment = (_group(run, name) for name in groups)
        one_of("logger.name", logger.get("name"), LOGGERS)
        one_of("model.name", model.get("name"), MODELS)
        model_class, logger_class = _settings_class(model["name"]), LOGGERS[logger["name"]]
        # A stored run, or a user's own file, may be older than some of the settings.
        config = cls(
            **asdict(checked(_Run, run)),
            data=data,
            model=checked(model_class, group_defaults("model", model["name"]) | model, "model."),
            trainer=checked(
                TrainerSettings, group_defaults("trainer", "default") | trainer, "trainer."
            ),
            logger=checked(logger_class, logger, "logger."),
            augment=checked(Augmentation, augment, "augment."),
        )
        if config.model.name == "auto":
            changed = (f"model.{key}" for key in config.model.changed(OF_THE_GAN))
            if {*changed, *named} & {
                f"model{mark}{key}" for mark in "./" for key in (*OF_THE_GAN, "losses")
            }:
                config.model.name = "factor"
        config.trainer.budget()
        if config.out is None and (config.resume or isinstance(config.logger, WandbSettings)):
            raise InputError("resume=true and logger=wandb need a folder: set out")
        return config

    def shareable(self) -> dict[str, Any]:
        """The settings that may go into a checkpoint or to W&B: no path, ticker or subject."""
        groups = {name: asdict(getattr(self, name)) for name in ("trainer", "augment")}
        groups["model"] = self.model.shareable()
        data = {key: value for key, value in self.data.items() if key in SHARED_DATA_KEYS}
        return groups | {"seed": self.seed, "data": data, "fine_tuned": self.init is not None}


@dataclass(frozen=True)
class Budget:
    """How long a run is. With both limits, the one that is further along counts."""

    steps: int | None
    seconds: float | None = None

    def is_trial(self, steps: int) -> bool:
        """Whether a run was kept too short to be meant for use. A busy machine is no excuse."""
        ended_by_steps = self.steps is not None and steps >= self.steps
        return steps < TRIAL_STEPS and (ended_by_steps or (self.seconds or 0) < TRIAL_SECONDS)

    def progress(self, step: int, seconds: float) -> float:
        by_steps = step / self.steps if self.steps else 0.0
        return min(1.0, max(by_steps, seconds / self.seconds if self.seconds else 0.0))


def _settings_class(name: str) -> Any:
    return resolve_name(f"corrgan.{MODELS[name][1]}")


def _group(values: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(group := values.pop(name, None), dict):
        hint = "; choose one with augment.generator" if name == "augment" else ""
        raise InputError(f"{name} must be a group of settings, not {group!r}{hint}")
    return dict(group)


def _seconds(time: Any) -> float:
    if not isinstance(time, str):
        return finite_number("trainer.max_time", time, 1e-3)
    if not re.fullmatch(r"(\d+:\d+:\d+:)?\d+(\.\d+)?", time) or not time.strip("0:."):
        raise InputError(f"trainer.max_time must be DD:HH:MM:SS or seconds, above 0, not {time!r}")
    parts = zip(reversed(time.split(":")), (1, 60, 3600, 86400), strict=False)
    return sum(float(part) * unit for part, unit in parts)
