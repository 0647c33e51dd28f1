"""From the files of format 1 to today's. Each network must go on drawing the law that it drew."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from corrgan.errors import InputError, notify

if TYPE_CHECKING:
    from corrgan.data.split import Split

Tensors = dict[str, Any]  # torch is not imported, since a run's config is read before it
Header = dict[str, Any]
Record = Any  # that of a checkpoint, which is read through this module

# What that format left to the code. These are facts about stored files: never change one.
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
_PARAMETER_ORDER = (
    *("places", "correction", "trunk", "sampling.start", "sampling.tails", "sampling.settings"),
    *("projection", "traits.tokens", "traits.noise", "traits.emphasis", "traits.own"),
    *("traits.shared", "gains", "layers", "convolutions", "score"),
)


def from_format_1(kind: str, tensors: Tensors, header: Header) -> tuple[Tensors, Header]:
    return (tensors, _record(header)) if kind == "model" else _state(tensors, header)


def migrate_config(stored: Header) -> None:
    """A run of format 1 goes on as it began: by the clock, and on complete rows only."""
    trainer = stored["trainer"]
    if "default_time" in trainer:
        default_time = trainer.pop("default_time")
        if trainer["max_time"] is None and trainer["max_steps"] in (None, -1):
            trainer["max_time"] = default_time
        if stored["data"].get("kind") != "matrices":
            stored["data"]["fill"] = False


def earlier_reading(record: Record, data: Header, load: Callable[[Header], "Split"]) -> Header:
    """The options under which today's readers come nearest to what a run of format 1 read."""
    if record.verdict is not None or data.get("kind") == "matrices":
        return {}
    nearest: Header = {}
    best, usual = (False, False, False), None
    for options in _readings(record.labels, data):
        with warnings.catch_warnings(action="ignore"), suppress(InputError):
            split = load(data | options)
            drawn = split.training.sample(3, rng=0).tobytes()
            usual = usual or drawn
            is_same = split.description["fingerprint"] == record.split["fingerprint"]
            # A fingerprint takes gaps for zeros, so rows of zeros that are now left out match too.
            likeness = (is_same, split.training.labels == record.labels, is_same and drawn != usual)
            if likeness > best:
                nearest, best = options, likeness
    if nearest:
        notify(
            "a new run would read these data otherwise; this one goes on as it began, with "
            + ", ".join(f"data.{key}={value!s:.60}" for key, value in nearest.items())
        )
    return nearest


def reconciled(before: Record, now: Record) -> Record:
    """A record of format 1 with today's split, if the same data are now cleaned or cut otherwise.

    Its own split joins its ancestors', since the model has seen that too.
    """
    old, new = before.split, now.split
    if before.verdict is not None:
        return before
    is_guessed = "estimator" in new and now.config["data"].get("window") in (None, "whole")
    window = now.window if is_guessed else before.window
    is_recut = old["fingerprint"] == new["fingerprint"]
    is_recleaned = before.labels == now.labels and _span_alike(old, new)
    asked = [(each.get("estimator"), each["held_out"] is None) for each in (old, new)]
    if asked[0] != asked[1] or not (is_recut or is_recleaned):
        return before
    if (old, before.labels, before.window) == (new, now.labels, window):
        return before
    spans = ["{unit} {start} to {end}".format(**each["training"]) for each in (new, old)]
    changes = {
        "some values differ": not is_recut,
        "it learns from {}, and no longer from {}".format(*spans): spans[0] != spans[1],
        "other matrices are held out": "order" in new,
        "the variables have other names": before.labels != now.labels,
        f"the window is {window}, and no longer {before.window}": window != before.window,
    }
    notify(
        "this run's data are now prepared otherwise, and its record keeps both splits: "
        + ("; ".join(change for change, holds in changes.items() if holds) or "other rows count")
    )
    ancestors = [*before.ancestors, old]
    return replace(before, split=new, labels=now.labels, window=window, ancestors=ancestors)


def within(part: str, tensors: Tensors) -> Tensors:
    """The tensors whose names start with `part`, by the rest of their names."""
    return {
        name.removeprefix(part): each for name, each in tensors.items() if name.startswith(part)
    }


def _readings(labels: list[str] | None, data: Header) -> Iterator[Header]:
    """Each turns off rules that came after format 1, such as a role for the column `subj`."""
    yield from ({}, {"clean": False}, {"orientation": "time-by-variable"})
    if data.get("kind") == "spikes":
        yield from ({"column": name} for name in _names_in(data))
    elif columns := labels or _names_in(data):
        yield {"columns": columns}


def _names_in(data: Header) -> list[str]:
    """Of the columns that could be units or variables, if the first file is a table."""
    from corrgan.data.sources import find_files  # late: a model loads without pandas
    from corrgan.io.columns import plain
    from corrgan.io.table import read_table
    from corrgan.io.times import TIMES

    with suppress(InputError):
        for file in find_files(data["path"]) if data.get("path") else ():
            table = read_table(file, sheet=data.get("key"), decimal=data.get("decimal"))
            return [
                name
                for j, name in enumerate(table.names)
                if plain(name) not in (*TIMES, "", "session", "run")
                and (data.get("kind") == "spikes" or not table.is_text(j))
            ]
    return []


def _span_alike(before: Header, now: Header) -> bool:
    """Whether two series begin and end together, but for the few rows that cleaning takes."""
    unit = before["training"]["unit"]
    if (before["kind"], unit, now["training"]["unit"]) == ("spikes", "time", "subject"):
        return True  # it pooled the subjects of a column `subj`, which no option does today
    if unit != now["training"]["unit"] or "matrices" in (before["kind"], now["kind"]):
        return False
    ends = [
        [s["training"]["start"], (s["held_out"] or s["training"])["end"]] for s in (before, now)
    ]
    if unit == "date":
        days = np.array(ends, "U10").astype("datetime64[D]").astype(int)
        return bool(np.ptp(days, axis=0).max() <= 7)
    return bool(np.ptp(ends, axis=0).max() <= (0.02 * np.ptp(ends) if unit == "time" else 0))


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
