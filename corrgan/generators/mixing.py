"""How many sweeps a Markov chain on matrices needs to forget where it was."""

import math

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array

CHAINS, STATES = 4, 48
MEASURABLE = 0.5  # a trial is too short to measure a greater correlation between its states
FORGOTTEN = 0.002  # the correlation that may be left between one draw and the next


def memory(states: Array, free: NDArray[np.bool_]) -> float:
    """The greatest correlation between successive states, of shape (chains, states, dim, dim).

    It is taken over every free entry, the rows' sums and squares, and the spectrum. Chains that
    drift or disagree count as remembering, since the variance is pooled over them all.
    """
    spectra, sums, squares = np.linalg.eigvalsh(states), states.sum(-1), (states**2).sum(-1)
    totals = [np.log(spectra.clip(min=1e-12)), sums, squares]
    parts = [states[..., np.triu(free)], spectra[..., -3:], sums, squares]
    figures = np.concatenate([*parts, *(part.sum(-1, keepdims=True) for part in totals)], axis=-1)
    figures -= figures.mean(axis=(0, 1))
    variances = (figures**2).mean(axis=(0, 1))
    moving = variances > 1e-24
    changes = (np.diff(figures, axis=1) ** 2).mean(axis=(0, 1))
    return float(np.abs(1 - changes[moving] / variances[moving] / 2).max(initial=0.0))


def run_length(gap: int, remembered: float) -> int:
    """The sweeps between draws, if states `gap` sweeps apart have this correlation."""
    return math.ceil(gap * math.log(FORGOTTEN) / math.log(max(remembered, MEASURABLE / 2)))
