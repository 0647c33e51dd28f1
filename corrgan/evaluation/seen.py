"""Whether a model has seen the data that it is scored on, by the records of its training."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# A report's rows, and a backtest's, from the most seen to the least.
IN_SAMPLE, PARTLY_IN_SAMPLE = "in-sample", "partly in-sample"
POSSIBLY, HELD_OUT = "possibly in-sample", "held out"
SEEN, PARTLY, UNKNOWN, UNSEEN = "seen", "partly seen", "possibly seen", "unseen"

Mask = NDArray[np.bool_]
Record = dict[str, Any]


def _touches(first: Any, last: Any, starts: Any, ends: Any) -> Any:
    """Whether each scored stretch shares anything with the one from `first` to `last`."""
    return (starts <= last) & (ends >= first)


def least_held_out(bases: Iterable[str]) -> str:
    """A fine-tuned model has seen whatever its ancestors saw."""
    return min(bases, key=[IN_SAMPLE, PARTLY_IN_SAMPLE, POSSIBLY, HELD_OUT].index)


def basis(trained: Record | None, scored: Record) -> str:
    """Held out only where the records prove it."""
    if not trained:
        return POSSIBLY
    seen, tested = trained["training"], scored["held_out"] or scored["training"]
    same_data = scored["fingerprint"] and _numbering(scored) == _numbering(trained)
    # Dates mean the same in any file; the positions of subjects or rows, only within one.
    if seen["unit"] != tested["unit"] or not (same_data or seen["unit"] == "date"):
        return POSSIBLY
    if not _touches(seen["start"], seen["end"], tested["start"], tested["end"]):
        return HELD_OUT
    if not same_data:
        return POSSIBLY
    is_within = seen["start"] <= tested["start"] and tested["end"] <= seen["end"]
    return IN_SAMPLE if is_within else PARTLY_IN_SAMPLE


def _numbering(split: Record) -> tuple[Any, ...]:
    """Positions agree only where the same values are ordered, and grouped in subjects, alike."""
    last = split["held_out"] or split["training"]
    return split["fingerprint"], split.get("order"), last["unit"] == "subject" and last["end"]


@dataclass(frozen=True)
class Exposure:
    """In a backtest a date counts as seen whatever the assets were: markets share their crises.

    Attributes:
        spans: The first and last day of each stretch of training data.
        seen: For each case, whether a row of its outcome lies in one of them.
        doubt: Why the other cases may have been seen too, if they may.
    """

    spans: list[tuple[str, str]]
    seen: Mask
    doubt: str | None

    @classmethod
    def of(cls, lineage: list[Record | None], firsts: pd.Index, lasts: pd.Index) -> "Exposure":
        """`lineage` has the splits of a model and its ancestors; the dates are the outcomes'."""
        panels = [each for split in lineage for each in (split or {}).get("panels", [None])]
        dated = [each["training"] for each in panels if each and each["training"]["unit"] == "date"]
        spans = _merged([(each["start"][:10], each["end"][:10]) for each in dated])
        seen = np.zeros(len(firsts), bool)
        if not isinstance(firsts, pd.DatetimeIndex):
            return cls(spans, seen, "these data have no dates")
        for start, end in spans:
            seen |= _touches(start, end, firsts.strftime("%Y-%m-%d"), lasts.strftime("%Y-%m-%d"))
        doubt = "some of its training data have no dates" if len(dated) < len(panels) else None
        return cls(spans, seen, doubt)

    @property
    def unseen(self) -> Mask:
        """The cases that the records prove it has not seen."""
        return ~self.seen & (self.doubt is None)

    def verdict(self, chosen: Mask) -> str:
        seen = self.seen[chosen]
        return SEEN if seen.all() else PARTLY if seen.any() else UNKNOWN if self.doubt else UNSEEN

    def sentence(self, name: str) -> str:
        spans = " and ".join(f"{start} to {end}" for start, end in self.spans)
        trained = f"{name} was trained on {spans or 'undated data'}"
        count, total = int(self.seen.sum()), len(self.seen)
        if self.doubt and not count:
            return f"{trained}. Whether it has seen these cases cannot be told: {self.doubt}."
        if not count:
            return f"{trained}, so it has seen the dates of none of these cases."
        some = f"at least {count:,}" if self.doubt else f"{count:,}"
        share = "all" if count == total else f"{some} of the"
        return (
            f"{trained}, so it has seen the dates of {share} {total:,} cases, if perhaps for other "
            "assets. Scores on seen dates may flatter it."
        )


def _merged(spans: list[tuple[str, str]]) -> list[tuple[str, str]]:
    merged: list[tuple[str, str]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
