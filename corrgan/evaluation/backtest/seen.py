"""Which of a backtest's dates a model was trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

UNSEEN, SEEN, PARTLY, UNKNOWN = "unseen", "seen", "partly seen", "possibly seen"

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Exposure:
    """A date counts as seen whatever the assets were, since all markets share their crises.

    Attributes:
        spans: The first and last day of each stretch of training data.
        seen: For each case, whether a row of its outcome lies in one of them.
        doubt: Why the other cases may have been seen too, if they may.
    """

    spans: list[tuple[str, str]]
    seen: Mask
    doubt: str | None

    @classmethod
    def of(
        cls, lineage: list[dict[str, Any] | None], firsts: pd.Index, lasts: pd.Index
    ) -> "Exposure":
        """`lineage` has the splits of a model and its ancestors; the dates are the outcomes'."""
        panels = [each for split in lineage for each in (split or {}).get("panels", [None])]
        dated = [each["training"] for each in panels if each and each["training"]["unit"] == "date"]
        spans = _merged([(each["start"][:10], each["end"][:10]) for each in dated])
        seen = np.zeros(len(firsts), bool)
        if not isinstance(firsts, pd.DatetimeIndex):
            return cls(spans, seen, "these data have no dates")
        for start, end in spans:
            seen |= (firsts.strftime("%Y-%m-%d") <= end) & (lasts.strftime("%Y-%m-%d") >= start)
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
