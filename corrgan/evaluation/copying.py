"""Whether samples are new, or training matrices handed back."""

from collections.abc import Callable

import numpy as np

from corrgan.evaluation.bootstrap import Observed
from corrgan.evaluation.distances import pairwise
from corrgan.evaluation.features import Profile
from corrgan.matrix.entries import Array

PROBES = 400
DISTANCES_AT_ONCE = 2**22
# The distances come from dot products, which blur anything smaller.
SAME = 1e-5


class CopyingCheck:
    """Measures nearness to the training data by how near a real matrix comes that is not in it."""

    def __init__(self, training: Observed, labelled: bool) -> None:
        views = [_by_position, _order_free] if labelled else [_order_free]
        self._searches = [_Search(view, training) for view in views]

    def scores(self, sample: Profile) -> dict[str, float]:
        nearest = [search.nearest(sample) for search in self._searches]
        copies = [found < s.copy_within for found, s in zip(nearest, self._searches, strict=True)]
        return {
            "copied": float(np.any(copies, axis=0).mean()),
            "novelty": float(np.median(nearest[0]) / self._searches[0].usual),
        }


class _Search:
    def __init__(self, view: Callable[[Profile], Array], training: Observed) -> None:
        self._view, self._rows = view, view(training)
        probes = np.unique(np.linspace(0, len(training) - 1, PROBES).astype(int))
        # A training matrix stands in for an unseen one once all that share its data are hidden.
        shares_data = np.abs(training.blocks[probes, None] - training.blocks) <= training.serial
        gaps = pairwise(self._rows[probes], self._rows)
        unseen = np.where(shares_data | (gaps < SAME), np.inf, gaps).min(axis=1)
        unseen = unseen[np.isfinite(unseen)]
        self.usual = np.median(unseen) if len(unseen) else np.nan
        self.copy_within = max(np.quantile(unseen, 0.01) / 2 if len(unseen) else 0, SAME)

    def nearest(self, sample: Profile) -> Array:
        rows = self._view(sample)
        parts = np.array_split(self._rows, -(-len(rows) * len(self._rows) // DISTANCES_AT_ONCE))
        return np.min([pairwise(rows, part).min(axis=1) for part in parts], axis=0)


def _by_position(profile: Profile) -> Array:
    return profile.entries


def _order_free(profile: Profile) -> Array:
    """Unchanged when a copy's variables are shuffled."""
    return np.hstack([profile.sorted_entries, np.sort(profile.matrices.sum(axis=2))])
