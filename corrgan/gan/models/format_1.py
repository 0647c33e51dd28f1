"""The networks of format 1, in today's terms. Each must go on drawing the law that it drew."""

import re
from collections.abc import Iterable
from typing import Any

from torch import Tensor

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


def network(
    kind: str, arguments: dict[str, Any], weights: dict[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The design and the weights that today's class of this kind takes."""
    return arguments | CONSTANTS[kind], weights


def parameters_in_order(names: Iterable[str]) -> list[str]:
    """Of the tensors of a network or a critic, those that its optimiser numbered."""

    def place(name: str) -> tuple[int, list[int], bool]:
        part = next(number for number, part in enumerate(_PARAMETER_ORDER) if part in name)
        return part, [int(digits) for digits in re.findall(r"\d+", name)], name.endswith("bias")

    learned = (name for name in names if name.endswith(("weight", "bias", *_PARAMETER_ORDER)))
    return sorted(learned, key=place)
