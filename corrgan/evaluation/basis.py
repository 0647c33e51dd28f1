"""The basis of a row's scores: whether its source has seen the data that it is scored on."""

from typing import Any

IN_SAMPLE, HELD_OUT = "in-sample", "held out"
PARTLY, POSSIBLY = "partly in-sample", "possibly in-sample"


def lineage_basis(lineage: list[dict[str, Any] | None], scored: dict[str, Any]) -> str:
    """A fine-tuned model has seen whatever its ancestors saw."""
    found = {basis(trained, scored) for trained in lineage}
    return next(each for each in (IN_SAMPLE, PARTLY, POSSIBLY, HELD_OUT) if each in found)


def basis(trained: dict[str, Any] | None, scored: dict[str, Any]) -> str:
    """Whether a model has seen what it is scored on. Held out only where the records prove it."""
    if not trained:
        return POSSIBLY
    seen, tested = trained["training"], scored["held_out"] or scored["training"]
    same_data = scored["fingerprint"] and _numbering(scored) == _numbering(trained)
    # Dates mean the same in any file; the positions of subjects or rows, only within one.
    if seen["unit"] != tested["unit"] or not (same_data or seen["unit"] == "date"):
        return POSSIBLY
    if seen["end"] < tested["start"] or tested["end"] < seen["start"]:
        return HELD_OUT
    if not same_data:
        return POSSIBLY
    return (
        IN_SAMPLE if seen["start"] <= tested["start"] and tested["end"] <= seen["end"] else PARTLY
    )


def _numbering(split: dict[str, Any]) -> tuple[Any, ...]:
    """Positions agree only where the same values are ordered, and grouped in subjects, alike."""
    last = split["held_out"] or split["training"]
    return split["fingerprint"], split.get("order"), last["unit"] == "subject" and last["end"]
