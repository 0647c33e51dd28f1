"""A statistic among its draws: the p-values, and how they are shown."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from corrgan.display import Displayed, Facts
from corrgan.errors import name_some
from corrgan.generators.base import Generator
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import variable_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ALTERNATIVES = {"greater": "greater", "less": "less", "two-sided": "greater or less"}
LEVEL = 0.05
TIE = 1e-9  # of a value
BLOCK_VALUES = 2**18


@dataclass(frozen=True, repr=False, eq=False)
class NullTest(Displayed):
    """What `null_test` found.

    Attributes:
        observed: The data's statistic.
        draws: The null's, along the first axis.
        p: Shaped like `observed`. Its values allow for each other: by chance alone, any of them is
            0.05 or less in only 5% of tests.
        p_uncorrected: Each value's own, as if it alone had been tested.
        null: The `Generator` of the draws.
        kept: What that keeps of the data, in words.
        labels: The variables' names, if the data had any.
    """

    statistic: str
    observed: Any
    draws: Array
    p: Any
    p_uncorrected: Any
    alternative: str
    null: Generator
    kept: str
    labels: list[str] | None

    def plot(self, ax: "Axes | None" = None) -> Any:
        """Draw the statistic among the null's, on this axis or a new one, and give the figure."""
        from corrgan.nulls.plot import plot_test

        return plot_test(ax, self.observed, self.draws, self.p <= LEVEL, self._title())

    @property
    def table(self) -> pd.DataFrame:
        """A row for each value: what was observed, the draws' mean, and both p-values."""
        columns = {
            "observed": self.observed,
            "null_mean": self.draws.mean(axis=0),
            "p": self.p,
            "p_uncorrected": self.p_uncorrected,
        }
        index = pd.Index(self._names(), name="value")
        return pd.DataFrame({name: np.ravel(values) for name, values in columns.items()}, index)

    def _names(self) -> list[str]:
        """What to call each value, in the order of `observed.ravel()`. Numbers count from 1."""
        shape, variables = np.shape(self.observed), variable_names(self.labels, self.null.dim)
        # A function's values may be as many as the variables without being theirs.
        if shape != (len(variables),) * 2 and self.statistic != "strengths":
            variables = variable_names(None, max(shape, default=0))
        places = np.ndindex(shape)
        return [" & ".join(variables[at] for at in place) or self.statistic for place in places]

    def _title(self) -> str:
        if np.ndim(self.p) == 0:
            return f"{self.statistic} = {self.observed:.4g}, p = {self.p:.3g}"
        return (
            f"{self.statistic}: {len(self._found()):,} beyond chance, least p = {self.p.min():.3g}"
        )

    def _facts(self) -> Facts:
        if np.ndim(self.p) == 0:
            low, high = np.quantile(self.draws, [LEVEL / 2, 1 - LEVEL / 2], method="nearest")
            finding = "by chance", f"{low:.4g} to {high:.4g} in {1 - LEVEL:.0%} of the draws"
        else:
            names = self._names()
            found = name_some([names[place] for place in self._found()]) or "none"
            finding = "found", f"{found} (p ≤ {LEVEL}, allowing for all the values)"
        return [
            ("asked", f"is it {ALTERNATIVES[self.alternative]} than in {len(self.draws):,} draws?"),
            finding,
            ("null keeps", self.kept),
        ]

    def _found(self) -> list[int]:
        """The values beyond chance, the surest first; of a symmetric matrix, each pair once."""
        found = self.p <= LEVEL
        if self.p.ndim == 2 and np.array_equal(self.observed, self.observed.T):
            found = np.triu(found)
        return sorted(np.flatnonzero(found), key=self.p.ravel().__getitem__)


def p_values(values: Array, alternative: str, rounding: float = 0) -> tuple[Array, Array]:
    """For each column, the share of rows that are as extreme as the first: over all, and alone.

    The first is by the largest standard score in each row (Westfall and Young 1993). The data's
    row enters the means and spreads like any other, which keeps the level exact. Values within
    `rounding` of the first are ties.
    """
    count, width = values.shape
    largest, own, alone = np.full(count, -np.inf), np.empty(width), np.empty(width)
    step = max(1, BLOCK_VALUES // count)
    for part in (slice(start, start + step) for start in range(0, width, step)):
        gaps = _gaps(values[:, part], rounding)
        above, below = (gaps >= 0).mean(axis=0), (gaps <= 0).mean(axis=0)
        varies = gaps.any(axis=0)
        gaps /= np.where(varies, np.abs(gaps).max(axis=0), 1)  # keeps the squares in range
        scores = (gaps - gaps.mean(axis=0)) / np.where(varies, gaps.std(axis=0), 1)
        scores, alone[part] = {
            "greater": (scores, above),
            "less": (-scores, below),
            "two-sided": (np.abs(scores), np.minimum(2 * np.minimum(above, below), 1)),
        }[alternative]
        scores[:, ~varies] = -np.inf
        largest, own[part] = np.maximum(largest, scores.max(axis=1)), scores[0]
    overall = (count - np.sort(largest).searchsorted(own - TIE)) / count
    return np.maximum(overall, alone) if width > 1 else alone, alone


def _gaps(values: Array, rounding: float) -> Array:
    """From the first row, with 0 for a tie. Columns that are not finite are tied throughout."""
    values = np.where(np.isfinite(values), values, 0)
    gaps = values - values[0]
    return np.where(np.abs(gaps) > TIE * np.abs(values[0]) + rounding, gaps, 0)
