"""Choosing, among a generator's draws, those that are nearest to the targets already."""

from collections.abc import Callable, Iterable

import numpy as np

from corrgan.errors import notify
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import name_some
from corrgan.solvers.targets import Targets

FEWEST_TRIALS, TRIAL_ENTRIES = 16, 2**23
FEWEST_CANDIDATES = 8
NEAR = 0.25  # standard deviations from the targets, root mean square
EXPECTED_NEAR = 1.5  # among the candidates of one draw
EXACT = 1e-9
NAMED = 3


class Choice:
    """Trial draws set the scale of each target, and how many `candidates` it takes to come near."""

    def __init__(self, targets: Targets, draw: Callable[[int], Iterable[Array]], most: int) -> None:
        self.targets = targets
        count = min(4 * most, max(FEWEST_TRIALS, TRIAL_ENTRIES // targets.dim**2))
        trials = np.concatenate([targets.reached(chunk) for chunk in draw(count)])
        # A target that the generator itself holds still is no ground for choosing.
        scales = trials.std(axis=0)
        self._weights = np.where(scales > EXACT, targets.shares / scales.clip(min=EXACT) ** 2, 0.0)
        self._ranked, self._range = np.sort(self._misses(trials)), (trials.min(0), trials.max(0))
        near = max(float(np.mean(self._ranked < NEAR**2)), 1e-3)
        enough = max(FEWEST_CANDIDATES, round(EXPECTED_NEAR / near)) if self._weights.any() else 1
        self.candidates = min(enough, most)

    def fill(self, out: Array, draw: Callable[[Array], None], most_at_once: int) -> None:
        """Give each matrix the nearest of its own candidates, so that they stay independent.

        It takes the first that is about as near as the nearest would be, and spares the rest.
        """
        rank = int(EXPECTED_NEAR * len(self._ranked) / self.candidates)
        enough = self._ranked[:rank].max(initial=0.0)
        least, left = np.full(len(out), np.inf), self.candidates
        while left and (count := len(places := np.flatnonzero(least > enough))):
            together = min(left, max(1, most_at_once // count))
            draw(drawn := np.empty((together * count, *out.shape[1:])))
            misses = self._misses(self.targets.reached(drawn)).clip(min=enough).reshape(-1, count)
            better = misses.min(axis=0) < least[places]
            out[places[better]] = drawn[(misses.argmin(axis=0) * count + np.arange(count))[better]]
            least[places] = np.minimum(least[places], misses.min(axis=0))
            left -= together

    def _misses(self, reached: Array) -> Array:
        return (reached - self.targets.wanted) ** 2 @ self._weights

    def note_beyond(self) -> None:
        wanted, (low, high), trials = self.targets.wanted, self._range, len(self._ranked)
        # Ordinary draws pass the trials' range now and then, above all among many targets.
        slack = (high - low) * 0.8 / np.sqrt(trials) * np.log10(10 * max(1, len(wanted)))
        places = np.flatnonzero(np.maximum(low - wanted, wanted - high) > slack + EXACT)
        if len(places):
            listed = [
                f"{self.targets.names[place]} is to be {wanted[place]:g}, and ran from "
                f"{low[place]:.3g} to {high[place]:.3g}"
                for place in places
            ]
            notify(
                f"beyond what this generator draws, outside the range of {trials} trials: "
                f"{name_some(listed, NAMED, '; ')}. The matrices are valid and meet the targets, "
                "but are extrapolated"
            )
