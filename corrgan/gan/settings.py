"""The training config, checked: every wrong value is refused before any work is done."""

import re
from dataclasses import dataclass
from typing import Any

from corrgan.arguments import MAX_WINDOW, finite_number, one_of, whole_number
from corrgan.configuration import check_training_keys
from corrgan.datasets.population import Population
from corrgan.errors import InputError
from corrgan.generators import FAMILIES

MAX_TRAINING_DIM = 2000
FEWEST_MATRICES = 4
USUAL_DIM = 80  # batch and cache sizes are stated for this size, and fall beyond it

_WHOLE = {"width": 1024, "clusters": 4096, "batch_size": 4096, "cache_size": 10**6}
_REAL = ("generator_rate", "critic_rate", "penalty", "pairing", "edges", "regime", "averaging")


@dataclass(frozen=True)
class Shape:
    """A size and window to train at, its share of the steps, and the real matrices per step."""

    dim: int
    window: int
    share: float
    batch_size: int


@dataclass(frozen=True)
class Augmentation:
    generator: str | None = None
    share: float = 0.0

    @classmethod
    def checked(cls, generator: Any, share: Any) -> "Augmentation":
        if generator is None:
            return cls()
        one_of("augment.generator", generator, FAMILIES)
        return cls(generator, finite_number("augment.share", share, 0, 0.95))


@dataclass(frozen=True)
class Budget:
    """How long a run is. With both limits, the one that is further along counts."""

    steps: int | None
    seconds: float | None

    @classmethod
    def checked(cls, trainer: dict[str, Any]) -> "Budget":
        steps = None if trainer["max_steps"] == -1 else trainer["max_steps"]  # as in Lightning
        time = trainer["max_time"]
        if steps is None and time is None:
            time = trainer["default_time"]
        return cls(
            None if steps is None else whole_number("trainer.max_steps", steps, 1),
            None if time is None and steps else _seconds(time),
        )

    def progress(self, step: int, seconds: float) -> float:
        by_steps = step / self.steps if self.steps else 0.0
        return min(1.0, max(by_steps, seconds / self.seconds if self.seconds else 0.0))


def check_config(config: dict[str, Any]) -> None:
    """Refuses what is wrong, and leaves the seed a plain integer."""
    check_training_keys(config)
    config["seed"] = whole_number("seed", config["seed"], 0, 2**63)
    finite_number("trainer.save_seconds", config["trainer"]["save_seconds"], 0)
    if config["out"] is None and (config["resume"] or config["logger"]["name"] == "wandb"):
        raise InputError("resume=true and logger=wandb need a folder: set out")
    model = config["model"]
    for key, value in model.items():
        if key == "window" and value is not None:
            whole_number("window", value, 3, MAX_WINDOW)
        elif key in _WHOLE and (key, value) != ("cache_size", None):
            whole_number(f"model.{key}", value, 4, _WHOLE[key])
        elif key in _REAL:
            finite_number(f"model.{key}", value, 0, 1 if key == "averaging" else 1e9)


def check_population(population: Population) -> None:
    if not 2 <= population.dim <= MAX_TRAINING_DIM:
        raise InputError(
            f"training takes 2 to {MAX_TRAINING_DIM:,} variables, not {population.dim:,}; "
            "data.dim draws subsets of a wider table"
        )
    if (population.count or FEWEST_MATRICES) < FEWEST_MATRICES:
        raise InputError(
            f"training needs at least {FEWEST_MATRICES} matrices, but the data give "
            f"{population.count}; add data, or shorten data.window"
        )


def training_shapes(model: dict[str, Any], population: Population, window: int) -> list[Shape]:
    listed = model.get("shapes") or [[population.dim, window, 1]]
    if model.get("shapes") and population.labels is not None:
        raise InputError("model.shapes needs anonymous variables: set data.dim")
    if not isinstance(listed, list) or any(
        not isinstance(entry, list) or len(entry) != 3 for entry in listed
    ):
        raise InputError(f"model.shapes must be a list of [dim, window, share], not {listed!r}")
    return [
        Shape(
            whole_number("a dim in model.shapes", dim, 2, population.max_dim),
            whole_number("the window", length, 3, MAX_WINDOW),
            finite_number("a share in model.shapes", share, 1e-6),
            scaled(model["batch_size"], dim, fewest=4, power=1),
        )
        for dim, length, share in listed
    ]


def scaled(count: int, dim: int, fewest: int, power: int = 2) -> int:
    """Fewer matrices as they grow past the usual size."""
    return min(count, max(fewest, round(count * (USUAL_DIM / dim) ** power)))


def _seconds(time: Any) -> float:
    if not isinstance(time, str):
        return finite_number("trainer.max_time", time, 1e-3)
    if not re.fullmatch(r"(\d+:\d+:\d+:)?\d+(\.\d+)?", time) or not time.strip("0:."):
        raise InputError(f"trainer.max_time must be DD:HH:MM:SS or seconds, above 0, not {time!r}")
    parts = zip(reversed(time.split(":")), (1, 60, 3600, 86400), strict=False)
    return sum(float(part) * unit for part, unit in parts)
