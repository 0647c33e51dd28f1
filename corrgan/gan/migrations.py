"""From the files that earlier releases wrote to today's format."""

from typing import Any

from torch import Tensor

from corrgan.gan.models import format_1

Tensors = dict[str, Tensor]
Header = dict[str, Any]


def from_format_1(kind: str, tensors: Tensors, header: Header) -> tuple[Tensors, Header]:
    return _model(tensors, header) if kind == "model" else _state(tensors, header)


def within(part: str, tensors: Tensors) -> Tensors:
    """The tensors whose names start with `part`, by the rest of their names."""
    return {
        name.removeprefix(part): each for name, each in tensors.items() if name.startswith(part)
    }


def _model(tensors: Tensors, record: Header) -> tuple[Tensors, Header]:
    arguments, weights = format_1.network(record["network"], record["arguments"], tensors)
    ancestors = [None] if record["config"].get("fine_tuned") else []
    return weights, record | {"arguments": arguments, "ancestors": ancestors}


def _state(tensors: Tensors, header: Header) -> tuple[Tensors, Header]:
    """Format 1 held a part of the record, and numbered the optimisers and their parameters."""
    old = _record_in(header["identity"])
    new = {name: each for name, each in tensors.items() if name.startswith("critic.")}
    for copy in ("generator.", "average.", "best."):
        weights, record = _model(within(copy, tensors), old)
        new |= {copy + name: each for name, each in weights.items()}
    for number, player in enumerate(("generator", "critic")):
        names = format_1.parameters_in_order(within(f"{player}.", tensors))
        for key, moment in within(f"optimiser/{number}/", tensors).items():
            position, name = key.split("/")
            new[f"optimiser/{player}/{names[int(position)]}/{name}"] = moment
    standing = dict(header["standing"])
    standing["best_score"] = standing.pop("best_distance")
    return new, {"standing": standing, "record": record}


def _record_in(identity: Header) -> Header:
    network, arguments, shapes = identity["network settings"]
    seed, augment = identity["seed or augmentation"]
    model = {key: arguments[key] for key in ("width", "clusters") if key in arguments}
    return dict(zip(("split", "labels", "dim", "window"), identity["data"], strict=True)) | {
        "network": network,
        "arguments": arguments,
        "config": {"model": model | {"shapes": shapes}, "seed": seed, "augment": augment},
    }
