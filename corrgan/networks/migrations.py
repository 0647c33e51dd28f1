"""From the files of earlier formats to today's. Each network must go on drawing its law."""

import re
from collections.abc import Iterable
from typing import Any

Tensors = dict[str, Any]  # torch is not imported, since a run's config is read before it
Header = dict[str, Any]

# What format 1 left to the code. These are facts about stored files: never change one.
_FACTOR = {
    "covariates": [],
    "global_noise": 8,
    "own_noise": 4,
    "factors": 4,
    "lowest_mean": 0.01,
    "outlying": 4.0,
    "tail_rate": 3.0,
    "longest": 100_000,
}
CONSTANTS: dict[str, dict[str, Any]] = {
    "anonymous": _FACTOR
    | {
        "place_size": 6,
        "max_shared": 0.995,
        "level": 0.0,
        "variety": 1.0,
        "template": 0,
        "flips": 0.0,
    },
    "labelled": _FACTOR
    | {
        "trait_rate": 0.3,
        "corrected_factors": 24,
        "correction_rate": 0.05,
        "mixing_rate": 0.1,
        "stray_rate": 10.0,
    },
    "dcgan": {"latent_size": 100, "slope": 0.3},
}
# What designs gained in format 3, at the values that give the networks of format 2.
_ADDED: dict[str, dict[str, Any]] = {
    "forecast": {
        "leverage": 0.0,
        "daily_leverage": 0.0,
        "level_leverage": 0.0,
        "burst_leverage": 0.0,
        "panic": 0.0,
        "level_memory": 1e12,
        "long_only": True,
        "mends": False,
        "allocates": False,
    },
    "anonymous": {"projects": True, "details": 0},
    "labelled": {"projects": True, "floored": False, "slow_rate": 0.0, "length_rate": 0.0},
}
_PARAMETER_ORDER = (
    *("places", "correction", "trunk", "sampling.start", "sampling.tails", "sampling.settings"),
    *("projection", "traits.tokens", "traits.noise", "traits.emphasis", "traits.own"),
    *("traits.shared", "gains", "layers", "convolutions", "score"),
)


def _from_format_1(kind: str, tensors: Tensors, header: Header) -> tuple[Tensors, Header]:
    return (tensors, _record(header)) if kind == "model" else _state(tensors, header)


def _from_format_2(kind: str, tensors: Tensors, header: Header) -> tuple[Tensors, Header]:
    """An anonymous network with `details` had a name of its own, and every mixture a polish."""
    record = header if kind == "model" else header["record"]
    network = record["network"] = record["network"].replace("steady", "anonymous")
    arguments = record["arguments"] = _ADDED.get(network, {}) | record["arguments"]
    if network == "mixture":
        arguments["polish_width"] = arguments.pop("width")
    if network == "labelled":
        tensors = {name: _widened(name, each) for name, each in tensors.items()}
    return tensors, header


def _widened(name: str, tensor: Any) -> Any:
    """A labelled network's critic saw 130 of the 162 statistics, and goes on ignoring the rest."""
    if not name.startswith(("critic.", "optimiser/critic/")) or 130 not in tensor.shape:
        return tensor
    shape = [162 if size == 130 else size for size in tensor.shape]
    wider = tensor.new_full(shape, float(name.endswith("scale")))
    wider[tuple(map(slice, tensor.shape))] = tensor
    return wider


MIGRATIONS = (_from_format_1, _from_format_2)


def migrate_config(stored: Header) -> None:
    """A run goes on as it began: unasked about its data and, of format 1, by the clock."""
    data = stored["data"]
    if data.get("kind") == "prices":
        data.setdefault("splits", "name")
    if data.get("kind") in ("returns", "signals") or data.get("covariates"):
        data.setdefault("missing_codes", [-9999])  # beside a named code, likely ones get a notice
    trainer = stored["trainer"]
    if "default_time" in trainer:
        default_time = trainer.pop("default_time")
        if trainer["max_time"] is None and trainer["max_steps"] in (None, -1):
            trainer["max_time"] = default_time
        if data.get("kind") != "matrices":
            data["fill"] = False


def within(part: str, tensors: Tensors) -> Tensors:
    """The tensors whose names start with `part`, by the rest of their names."""
    return {
        name.removeprefix(part): each for name, each in tensors.items() if name.startswith(part)
    }


def _record(record: Header) -> Header:
    arguments = record["arguments"] | CONSTANTS[record["network"]]
    ancestors = [None] if record["config"].get("fine_tuned") else []
    return record | {"arguments": arguments, "ancestors": ancestors}


def _state(tensors: Tensors, header: Header) -> tuple[Tensors, Header]:
    """Format 1 held a part of the record, and numbered the optimisers and their parameters."""
    networks = ("generator.", "average.", "best.", "critic.")
    new = {name: each for name, each in tensors.items() if name.startswith(networks)}
    for number, player in enumerate(("generator", "critic")):
        names = _parameters_in_order(within(f"{player}.", tensors))
        for key, moment in within(f"optimiser/{number}/", tensors).items():
            position, name = key.split("/")
            new[f"optimiser/{player}/{names[int(position)]}/{name}"] = moment
    standing = dict(header["standing"])
    standing["best_score"] = standing.pop("best_distance")
    return new, {"standing": standing, "record": _record(_record_in(header["identity"]))}


def _record_in(identity: Header) -> Header:
    network, arguments, shapes = identity["network settings"]
    seed, augment = identity["seed or augmentation"]
    model = {key: arguments[key] for key in ("width", "clusters") if key in arguments}
    return dict(zip(("split", "labels", "dim", "window"), identity["data"], strict=True)) | {
        "network": network,
        "arguments": arguments,
        "config": {"model": model | {"shapes": shapes}, "seed": seed, "augment": augment},
    }


def _parameters_in_order(names: Iterable[str]) -> list[str]:
    """Of the tensors of a network or a critic, those that its optimiser numbered."""

    def place(name: str) -> tuple[int, list[int], bool]:
        part = next(number for number, part in enumerate(_PARAMETER_ORDER) if part in name)
        return part, [int(digits) for digits in re.findall(r"\d+", name)], name.endswith("bias")

    learned = (name for name in names if name.endswith(("weight", "bias", *_PARAMETER_ORDER)))
    return sorted(learned, key=place)
