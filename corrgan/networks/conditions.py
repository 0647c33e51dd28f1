"""Saying when the user asks for draws beyond what the training data showed."""

from corrgan.errors import notify
from corrgan.networks.regimes import RegimePrior, SamplingError

UNUSUAL = 4.0  # standard deviations from every regime


def note_extrapolation(
    prior: RegimePrior,
    windows: list[int],
    window: int,
    conditions: dict[str, float],
    distance: float,
    error: SamplingError,
) -> None:
    ranges = {name: (value, *prior.seen(name, error)) for name, value in conditions.items()}
    if not conditions:  # they come after the plain request, which has had the window's notice
        ranges["window"] = (window, min(windows), max(windows))
    outside = [
        f"{name} {value:g} is {outside_range(round(low, 4), round(high, 4))}"
        for name, (value, low, high) in ranges.items()
        if not low <= value <= high
    ]
    if not outside and distance > UNUSUAL:
        asked = " with ".join(f"{name} {value:g}" for name, value in conditions.items())
        outside = [f"{asked} is outside the regimes this model was trained on"]
    if outside:
        notify_extrapolated(" and ".join(outside))


def outside_range(low: float, high: float) -> str:
    return f"outside the range this model was trained on ({low:g} to {high:g})"


def notify_extrapolated(cause: str) -> None:
    notify(f"{cause}; the matrices are valid, but extrapolated")
