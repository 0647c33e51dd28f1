"""A generator whose draws all meet targets."""

from typing import Any

import numpy as np

from corrgan.errors import notify
from corrgan.generators.base import Fill, Generator
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import one_blas_thread
from corrgan.solvers.steering import onto
from corrgan.solvers.targets import Targets

TRIALS, FEWEST_TRIALS, TRIAL_ENTRIES = 256, 16, 2**23
FEWEST_CANDIDATES = 8
NEAR = 0.25  # standard deviations from the targets, root mean square
ROUGH = 0.01  # the divergence of a random draw need not be least to the last digit
EXACT = 1e-9
NAMED = 3


class Conditioned(Generator):
    """Each draw is the candidate nearest to the targets, steered the last small way onto them.

    Choosing lets the other entries move as they do when the source reaches such values by itself.
    Trial draws set the scale of each target, and how many `candidates` it takes to come near.
    """

    def __init__(self, source: Generator, targets: Targets, candidates: int | None) -> None:
        super().__init__(source.dim)
        self.labels, self.source, self.targets = source.labels, source, targets
        count = int(np.clip(TRIAL_ENTRIES // self.dim**2, FEWEST_TRIALS, TRIALS))
        count = min(count, 4 * source._most_candidates)
        trials = np.concatenate([targets.reached(chunk) for chunk in source.chunks(count, rng=0)])
        # A target that the source itself holds still is no ground for choosing.
        scales = trials.std(axis=0)
        self._weights = np.where(scales > EXACT, targets.shares / scales.clip(min=EXACT) ** 2, 0.0)
        near = float(np.mean(self._misses(trials) < NEAR**2))
        enough = max(FEWEST_CANDIDATES, round(1.5 / max(near, 1e-3))) if self._weights.any() else 1
        self.candidates = candidates or min(enough, source._most_candidates)
        self._note_beyond(trials)

    @property
    def _block_size(self) -> int:
        return self.source._block_size

    def _draw(self, fill: Fill, count: int, total: int, stream: np.random.Generator) -> Array:
        return self.source._draw(fill, count, total, stream)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        with one_blas_thread():  # the solver would amplify differences in rounding
            self._choose(out, rng)
            out[...] = onto(self.targets, out, ROUGH)

    def _choose(self, out: Array, rng: np.random.Generator) -> None:
        count, least = len(out), np.full(len(out), np.inf)
        together, draws = max(1, self._block_size // count), np.arange(count)
        for start in range(0, self.candidates, together):
            drawn = np.empty((min(together, self.candidates - start) * count, self.dim, self.dim))
            self.source._fill(drawn, rng)
            misses = self._misses(self.targets.reached(drawn)).reshape(-1, count)
            better = misses.min(axis=0) < least
            out[better] = drawn[(misses.argmin(axis=0) * count + draws)[better]]
            least = np.minimum(least, misses.min(axis=0))

    def _given(self, targets: Targets | None, covariates: Any, candidates: int | None) -> Generator:
        both = self.targets if targets is None else self.targets.updated(targets)
        return self.source._given(both, covariates, candidates)

    def _misses(self, reached: Array) -> Array:
        return (reached - self.targets.wanted) ** 2 @ self._weights

    def _note_beyond(self, trials: Array) -> None:
        wanted, low, high = self.targets.wanted, trials.min(axis=0), trials.max(axis=0)
        # Ordinary draws pass the trials' range now and then, above all among many targets.
        slack = (high - low) * 0.8 / np.sqrt(len(trials)) * np.log10(10 * max(1, len(wanted)))
        places = np.flatnonzero(np.maximum(low - wanted, wanted - high) > slack + EXACT)
        if len(places):
            listed = "; ".join(
                f"{self.targets.describe(place)} is to be {wanted[place]:g}, and ran from "
                f"{low[place]:.3g} to {high[place]:.3g}"
                for place in places[:NAMED]
            )
            more = f"; and {len(places) - NAMED:,} more" if len(places) > NAMED else ""
            notify(
                f"beyond what this generator draws, outside the range of {len(trials)} trials: "
                f"{listed}{more}. The matrices are valid and meet the targets, but are extrapolated"
            )
