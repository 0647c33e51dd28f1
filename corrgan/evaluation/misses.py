"""Whether generated matrices plainly miss the mean or the spread of real ones.

A gap is a miss only if it is large beside the data's own variation, beside the size of their
entries, and beyond the chance of both samples. Each of the three alone would raise false alarms.
"""

import math

import numpy as np
from scipy.special import fdtri, stdtrit

from corrgan.matrix.entries import Array, off_diagonal

NEGLIGIBLE = 0.1  # of the entries' root mean square
SHIFT = 0.5  # of the real standard deviation
RATIO = 2.0  # between standard deviations
LEVEL = 0.999  # of the t and F tests


def misses(drawn: Array, real: Array, *, labelled: bool) -> list[str]:
    ours, theirs = off_diagonal(drawn), off_diagonal(real)
    negligible = NEGLIGIBLE * _size(theirs)
    freedom = len(theirs) - 1
    by_chance = stdtrit(freedom, LEVEL) * math.sqrt(1 / len(ours) + 1 / len(theirs))
    widest = max(RATIO, math.sqrt(fdtri(len(ours) - 1, freedom, LEVEL)))

    def is_shifted(gap: float, spread: float) -> bool:
        return abs(gap) > max(negligible, SHIFT * spread) + by_chance * spread

    def is_scaled(spread: float, real: float) -> bool:
        low, high = sorted((spread, real))
        return high - low > negligible and high > widest * low

    found = []
    for name, measure in (("mean entry", np.mean), ("std of entries", np.std)):
        model, data = measure(ours, axis=1), measure(theirs, axis=1)
        if is_shifted(model.mean() - data.mean(), data.std()):
            found.append(f"its {name} is {model.mean():.3f}, and the data's {data.mean():.3f}")
        if is_scaled(model.std(), data.std()):
            found.append(
                f"its {name} varies from matrix to matrix by {model.std():.3f}, "
                f"and the data's by {data.std():.3f}"
            )
    if labelled and not found:
        gap = _size(ours.mean(axis=0) - theirs.mean(axis=0))
        spread, real_spread = _size(ours.std(axis=0)), _size(theirs.std(axis=0))
        if is_shifted(gap, real_spread):
            found.append(f"the mean of a pair's entry is typically {gap:.3f} from the data's")
        if is_scaled(spread, real_spread):
            found.append(
                f"a pair's entry varies by {spread:.3f}, and the data's by {real_spread:.3f}"
            )
    return found


def _size(values: Array) -> float:
    return float(np.sqrt(np.square(values).mean()))
