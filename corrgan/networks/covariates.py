"""The covariates that a model knows: how they are coded, checked and drawn."""

from typing import Any

import numpy as np

from corrgan.arguments import finite_number
from corrgan.errors import InputError, notify
from corrgan.matrix.entries import Array

FURTHEST = 10  # widths of a number's range
EFFECTS = ["shrunk", "observed"]


class Covariates:
    """Each has a `name`, and `classes` with their `shares`, or a `mean`, `std` and `quantiles`.

    A code is 0 on average, which is also the code of a value that is not known. Those of earlier
    releases lack the mark `observed`, since only their shrunk `effects` were stored.
    """

    def __init__(self, described: list[dict[str, Any]]) -> None:
        self.known = {each["name"]: each for each in described}
        self.size = sum(len(each.get("classes", [0])) for each in described)
        self.effects = EFFECTS[: 1 + described[0].get("observed", False)] if described else []

    def checked(self, asked: Any) -> dict[str, Any]:
        if not hasattr(asked, "items"):
            raise InputError(f"covariates must map names to values, not be {asked!r}")
        if unknown := [repr(name) for name, _ in asked.items() if str(name) not in self.known]:
            known = ", ".join(self.known)
            raise InputError(f"this model knows no covariate {', '.join(unknown)}; it has {known}")
        return {str(name): _checked(self.known[str(name)], value) for name, value in asked.items()}

    def drawn(self, fixed: dict[str, Any], count: int, rng: np.random.Generator) -> Array:
        """Codes. What is not fixed is drawn as often as it was seen, whatever the others are."""
        columns = {
            name: [fixed[name]] * count
            if name in fixed
            else rng.choice(each.get("classes") or each["quantiles"], count, p=each.get("shares"))
            for name, each in self.known.items()
        }
        return self.coded(columns)

    def coded(self, columns: Any) -> Array:
        return np.hstack([_coded(each, columns[name]) for name, each in self.known.items()])


def _coded(covariate: dict[str, Any], values: Any) -> Array:
    if "classes" in covariate:
        member = np.asarray(values, object)[:, None] == np.array(covariate["classes"], object)
        return (member - np.array(covariate["shares"])) * member.any(axis=1, keepdims=True)
    scores = (np.asarray(values, float) - covariate["mean"]) / covariate["std"]
    return np.nan_to_num(scores)[:, None]


def _checked(covariate: dict[str, Any], value: Any) -> Any:
    name = covariate["name"]
    if "classes" in covariate:
        # The command reads a class such as 2 as a number.
        spellings = [str(value), *([f"{value:g}"] if isinstance(value, float) else [])]
        if not (found := [each for each in spellings if each in covariate["classes"]]):
            raise InputError(f"{name} is one of {', '.join(covariate['classes'])}, not {value!r}")
        return found[0]
    number, (low, high) = finite_number(name, value), covariate["range"]
    outside = outside_range(low, high)
    if max(low - number, number - high) > FURTHEST * (high - low):
        raise InputError(f"{name} {number:g} is too far {outside} to extrapolate; check its unit")
    if not low <= number <= high:
        notify_extrapolated(f"{name} {number:g} is {outside}")
    return number


def outside_range(low: float, high: float) -> str:
    return f"outside the range this model was trained on ({low:g} to {high:g})"


def notify_extrapolated(cause: str) -> None:
    notify(f"{cause}; the matrices are valid, but extrapolated")
