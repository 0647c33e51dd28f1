"""The matrices of all windows in some recordings, computed only when drawn."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from corrgan.arguments import require_room, whole_number
from corrgan.data.estimators import ROUNDING, estimate
from corrgan.data.population import Blocks, Choice, Population
from corrgan.data.screen import Mask
from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import one_blas_thread

SHORTEST_WINDOW = 3
# Values per batch of windows, so that a batch stays in cache.
_BATCH = 2**16

Rows = NDArray[np.int64]


class Timeline:
    """Recordings end to end, and which variables are complete and moving in any window."""

    def __init__(self, recordings: list[Array]) -> None:
        self.lengths = np.array([len(values) for values in recordings])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.series = np.ascontiguousarray(np.concatenate(recordings).T)
        # From each row on: how many values are present, and how many equal the first.
        self.present = np.concatenate([_run(~np.isnan(values)) for values in recordings])
        self.flat = np.concatenate([_run(_repeats(values)) + 1 for values in recordings])

    def windows(self, window: int | None) -> tuple[Rows, Rows]:
        """The first row and length of every window within a recording; None takes them whole."""
        if window is None:
            return self.starts, self.lengths
        first = np.concatenate(
            [
                np.arange(start, start + length - window + 1)
                for start, length in zip(self.starts, self.lengths, strict=True)
            ]
        )
        return first, np.full(len(first), window)

    def usable(self, first: Rows, lengths: Rows) -> Mask:
        """For each of these windows, which variables it can correlate."""
        needed = lengths.astype(np.int32)[:, None]
        return (self.present[first] >= needed) & (self.flat[first] < needed)


class Windows(Population):
    """With `labels`, every matrix holds all the variables in order; without, `dim` random ones."""

    def __init__(
        self,
        recordings: list[Array],
        subjects: Blocks,
        labels: list[str] | None,
        dim: int,
        window: int | None,
        estimator: str,
    ) -> None:
        self._timeline, self._subjects = Timeline(recordings), subjects
        self.lengths = self._timeline.lengths
        self.estimator, self._span = estimator, window
        self.dim, self.labels, self.is_whole = dim, labels, window is None
        self.window = window or int(np.median(self._timeline.lengths))
        first, lengths, offered = self._offering(dim, window)
        self.too_narrow = len(self._timeline.windows(window)[0]) - len(first)
        self.max_dim = int(np.quantile(offered, 0.75, method="lower"))
        self.count = len(first) if labels else None
        self.independent = _disjoint(first, lengths)
        self._usual = first, lengths
        self.unused = ~self._timeline.usable(first, lengths).any(axis=0)

    def every(self) -> tuple[Array, Blocks]:
        first, lengths = self._usual
        require_room((len(first), self.dim, self.dim), "draw a sample instead")
        matrices = np.empty((len(first), self.dim, self.dim))
        return matrices, self._estimate(matrices, first, lengths, np.random.default_rng(0))

    def spread(self, count: int, dim: int, window: int) -> tuple[Rows, Mask]:
        """The first rows of evenly spread windows that offer `dim`, and the variables of each."""
        first, lengths, _ = self._offering(dim, window)
        chosen = ((np.arange(count) + 0.5) * len(first) / count).astype(np.int64)
        return first[chosen], self._timeline.usable(first[chosen], lengths[chosen])

    def among(self, first: Rows, window: int, variables: Rows) -> Array:
        """The matrices of the windows that start at `first`, each of its row of `variables`."""
        views = sliding_window_view(self._timeline.series, window, axis=1)
        return estimate(views[variables, first[:, None]], self.estimator)

    def _fill(
        self, out: Array, choose: Choice, rng: np.random.Generator, window: int | None
    ) -> Blocks:
        dim = out.shape[-1]
        usual = window in (None, self.window)
        span = self._span if usual else whole_number("window", window, SHORTEST_WINDOW)
        first, lengths = self._usual if usual and dim == self.dim else self._offering(dim, span)[:2]
        chosen = choose(len(first))
        return self._estimate(out, first[chosen], lengths[chosen], rng)

    def _offering(self, dim: int, window: int | None) -> tuple[Rows, Rows, Rows]:
        """The windows with at least `dim` usable variables, and how many each has."""
        first, lengths = self._timeline.windows(window)
        if not len(first):
            raise InputError(
                f"a window of {window:,} is longer than the {self._timeline.lengths.max():,} "
                "observations at hand; choose a shorter data.window"
            )
        offered = self._timeline.usable(first, lengths).sum(axis=1)
        if not (enough := offered >= dim).any():
            raise InputError(
                f"no window has {dim:,} variables that are complete and not constant in it (the "
                f"most is {offered.max():,}); choose a smaller data.dim or another data.window"
            )
        return first[enough], lengths[enough], offered[enough]

    @one_blas_thread()
    def _estimate(self, out: Array, first: Rows, lengths: Rows, rng: np.random.Generator) -> Blocks:
        timeline, dim = self._timeline, out.shape[-1]
        for length in np.unique(lengths):
            views = sliding_window_view(timeline.series, length, axis=1)
            alike = np.flatnonzero(lengths == length)
            step = max(1, _BATCH // (dim * max(dim, length)))
            for batch in np.split(alike, range(step, len(alike), step)):
                variables = self._variables(first[batch], lengths[batch], dim, rng)
                out[batch] = estimate(views[variables, first[batch, None]], self.estimator)
        if len(timeline.starts) > 1:
            return self._subjects[np.searchsorted(timeline.starts, first, side="right") - 1]
        return (first - self._usual[0][0]).clip(0) // lengths

    def _variables(self, first: Rows, lengths: Rows, dim: int, rng: np.random.Generator) -> Rows:
        if self.labels and dim == len(self.labels):
            return np.arange(dim)
        usable = self._timeline.usable(first, lengths)
        return np.argsort(rng.random(usable.shape) - usable, axis=1)[:, :dim]


def _repeats(values: Array) -> Mask:
    """Whether each value equals the next, but for rounding."""
    same = np.zeros(values.shape, bool)
    same[:-1] = np.abs(np.diff(values, axis=0)) <= ROUNDING * np.abs(values[1:])
    return same


def _run(holds: Mask) -> NDArray[np.int32]:
    """For each row, how many rows in a row hold from it on."""
    rows = np.arange(len(holds), dtype=np.int32)[:, None]
    breaks = np.where(holds, np.int32(len(holds)), rows)
    return np.ascontiguousarray(np.minimum.accumulate(breaks[::-1], axis=0)[::-1] - rows)


def _disjoint(first: Rows, lengths: Rows) -> int:
    count, position = 0, 0
    while position < len(first):
        count += 1
        position = int(np.searchsorted(first, first[position] + lengths[position]))
    return count
