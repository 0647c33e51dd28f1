"""Whether samples are new, or training matrices handed back."""

import numpy as np

from corrgan.evaluation.bootstrap import Observed, Resampling
from corrgan.evaluation.distances import Points
from corrgan.evaluation.features import Profile
from corrgan.evaluation.network import ROUNDING
from corrgan.matrix.entries import Array

PROBES = 400


class Neighbours:
    """Rows of real matrices, and how near to them one comes that shares no data with them."""

    def __init__(self, rows: Array, real: Resampling) -> None:
        self.points, step = Points(rows), -(-len(rows) // PROBES)
        same = ROUNDING * rows.shape[1] ** 0.5
        # A real matrix stands in for an unseen one once all that share its data are hidden.
        shares_data = np.abs(real.blocks[::step, None] - real.blocks) <= real.serial
        gaps = self.points.among(step)
        unseen = np.where(shares_data | (gaps < same), np.inf, gaps).min(axis=1)
        unseen = unseen[np.isfinite(unseen)]
        self.usual = np.median(unseen) if len(unseen) else np.nan
        self.copy_within = max(np.quantile(unseen, 0.01) / 2 if len(unseen) else 0, same)


class CopyingCheck:
    """It looks for copies by position, if the variables are labelled, and in any order."""

    def __init__(self, training: Observed, labelled: bool) -> None:
        views = [_by_position, _order_free] if labelled else [_order_free]
        self._searches = {view: Neighbours(view(training), training) for view in views}

    def scores(self, sample: Profile) -> dict[str, float]:
        copies, novelties = [], []
        for view, search in self._searches.items():
            gaps = search.points.nearest(view(sample))[1]
            copies.append(gaps < search.copy_within)
            novelties.append(np.median(gaps) / search.usual)
        return {"copied": np.any(copies, axis=0).mean(), "novelty": novelties[0]}


def _by_position(profile: Profile) -> Array:
    return profile.entries


def _order_free(profile: Profile) -> Array:
    """Unchanged when a copy's variables are shuffled."""
    weight = (profile.entries.shape[1] / profile.entry_quantiles.shape[1]) ** 0.5
    return np.hstack([weight * profile.entry_quantiles, np.sort(profile.strengths)])
