"""Choosing, among a generator's draws, those that are nearest to the targets already."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from corrgan.errors import name_some, notify
from corrgan.matrix.entries import Array
from corrgan.solvers.cliques import Places
from corrgan.solvers.common_factor import scale_common
from corrgan.solvers.targets import Targets

FEWEST_TRIALS, TRIAL_ENTRIES = 16, 2**23
FEWEST_CANDIDATES = 8
NEAR = 0.25  # standard deviations from the targets, root mean square
EXPECTED_NEAR = 1.5  # among the candidates of one draw
LOOKED_AT = 256  # entries of one candidate, over all the orders of its variables
MOSTLY, LED_CANDIDATES = 0.5, 12  # a target so tied to the common factor needs little choosing
CHANCE = 3.0  # standard errors, within which a slope counts as none
EXACT = 1e-9
NAMED = 3


class Choice:
    """Trial draws set the scale of each target, and how many `candidates` it takes to come near.

    If the law is `exchangeable`, a draw in any order of its variables is a draw too. Targets on
    entries are then sought in many orders of each candidate, which costs next to nothing.
    """

    def __init__(
        self,
        targets: Targets,
        draw: Callable[[int], Iterable[Array]],
        most: int,
        exchangeable: bool = False,
    ) -> None:
        self.targets = targets
        self._orders = _orders(targets, exchangeable)
        self._entries = [self._orders[:, side] for side in targets.set_entries]
        self._others = np.ones(targets.dim)
        self._others[targets.named] = 0.0
        count = min(4 * most, max(FEWEST_TRIALS, TRIAL_ENTRIES // targets.dim**2))
        parts = [(self._reached(chunk), self._levels(chunk)) for chunk in draw(count)]
        looks, levels = map(np.concatenate, zip(*parts, strict=True))
        trials = looks[:, 0]
        # A target that the generator itself holds still is no ground for choosing.
        scales = trials.std(axis=0)
        self._weights = np.where(scales > EXACT, targets.shares / scales.clip(min=EXACT) ** 2, 0.0)
        misses = self._misses(looks)
        self._ranked, self._range = np.sort(misses.min(axis=1)), (trials.min(0), trials.max(0))
        # The effective share of near draws, since the near orders crowd into a few of them.
        hits = (misses < NEAR**2 / np.sqrt(len(self._orders))).sum(axis=1)
        near = max(float(hits.mean() ** 2 / max(np.mean(hits**2), EXACT)), 1e-3)
        enough = max(FEWEST_CANDIDATES, round(EXPECTED_NEAR / near)) if self._weights.any() else 1
        self._sympathy, explained = _slope(trials @ targets.shares, levels)
        is_led = len(targets.wanted) == 1 and explained > MOSTLY and len(self._orders) == 1
        self.candidates = min(enough, most, LED_CANDIDATES if is_led else most)

    def fill(
        self, out: Array, draw: Callable[[Array], None], numbers: Iterator[int], most_at_once: int
    ) -> Places:
        """Give each matrix the nearest of its own candidates, so that they stay independent.

        It takes the first that is about as near as the nearest would be, and spares the rest.
        Each candidate takes one of the `numbers`, and the result has those of the chosen ones.
        """
        origins = np.empty(len(out), np.intp)
        rank = int(EXPECTED_NEAR * len(self._ranked) / self.candidates)
        enough = self._ranked[:rank].max(initial=0.0)
        least, left = np.full(len(out), np.inf), self.candidates
        while left and (count := len(places := np.flatnonzero(least > enough))):
            together = min(left, max(1, most_at_once // count))
            draw(drawn := np.empty((together * count, *out.shape[1:])))
            looks = self._misses(self._reached(drawn))
            misses = looks.min(axis=1).clip(min=enough).reshape(-1, count)
            better = misses.min(axis=0) < least[places]
            chosen = (misses.argmin(axis=0) * count + np.arange(count))[better]
            out[places[better]] = self._in_order(drawn[chosen], looks[chosen].argmin(axis=1))
            origins[places[better]] = np.fromiter(numbers, np.intp, len(drawn))[chosen]
            least[places] = np.minimum(least[places], misses.min(axis=0))
            left -= together
        return origins

    def follow(self, stack: Array) -> None:
        """Move the variables that no target names, as far as they followed it in the trials."""
        if self._sympathy:
            misses = (self.targets.wanted - self.targets.reached(stack)) @ self.targets.shares
            dim = self.targets.dim
            means = (stack.sum(axis=(1, 2)) - dim) / (dim * (dim - 1))
            scale_common(stack, (means + self._sympathy * misses)[:, None])

    def _reached(self, stack: Array) -> Array:
        """By matrix, order and target."""
        reached = self.targets.reached(stack)[:, None]
        if len(self._orders) == 1:
            return reached
        entries = stack[:, self._entries[0], self._entries[1]]
        rest = reached[..., entries.shape[2] :]
        return np.dstack([entries, rest.repeat(len(self._orders), 1)]) if rest.size else entries

    def _in_order(self, stack: Array, looks: Places) -> Array:
        if len(self._orders) == 1:
            return stack
        orders = self._orders[looks]
        return stack[np.arange(len(stack))[:, None, None], orders[..., None], orders[:, None]]

    def _levels(self, stack: Array) -> Array:
        """The mean entry among the variables that no target names."""
        count = self._others.sum()
        return (stack @ self._others @ self._others - count) / max(1, count * (count - 1))

    def _misses(self, reached: Array) -> Array:
        return np.einsum("...i,i->...", (reached - self.targets.wanted) ** 2, self._weights)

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


def _orders(targets: Targets, exchangeable: bool) -> Places:
    """Orders of the variables that put different entries in the targets' places, or only theirs."""
    rows, columns = targets.set_entries
    own = np.arange(targets.dim)[None]
    plain = targets.blocks is None and targets.strengths is None
    if not (exchangeable and plain and 0 < 2 * len(rows) <= LOOKED_AT):
        return own
    orders = own.repeat(LOOKED_AT // len(rows), axis=0)
    np.random.default_rng(0).permuted(orders[1:], axis=1, out=orders[1:])
    pairs = np.sort(orders[:, [rows, columns]], axis=1)
    firsts = {each.tobytes(): place for place, each in reversed(list(enumerate(pairs)))}
    return orders[sorted(firsts.values())]


def _slope(causes: Array, effects: Array) -> tuple[float, float]:
    """That of the regression line, less what chance could give, and the share that it explains."""
    if min(causes.std(), effects.std()) < EXACT:
        return 0.0, 0.0
    link = np.corrcoef(causes, effects)[0, 1]
    kept = 1 - CHANCE**2 * (1 - link**2) / (len(causes) * link**2 + EXACT)
    return float(max(0.0, kept) * link * effects.std() / causes.std()), float(link**2)
