"""The quick check at the end of a training: the report's distance, and any plain fault."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri, stdtrit

from corrgan.data.split import Split
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.entrants import by_regime
from corrgan.evaluation.evidence import Evidence
from corrgan.evaluation.features import summaries
from corrgan.generators import FAMILIES, Generator
from corrgan.matrix.entries import Array, off_diagonal

FEWEST = 8  # real matrices, for a distance
RIVAL_SIZE, RIVAL_REGIMES = 256, 3
# Fitting LogMatrix takes several times as long as all the others together.
RIVALS = [family for family in FAMILIES if family != "log-matrix"]
NEAR_SINGULAR = 0.01  # a smallest eigenvalue
# A clear loss: this many times the rival's distance, and this much beyond it and the noise.
LOSS_RATIO, LOSS_MARGIN = 2.0, 0.5
NEGLIGIBLE = 0.1  # of the entries' root mean square
SHIFT = 0.5  # of the real standard deviation
RATIO = 2.0  # between standard deviations
LEVEL = 0.999  # of the t and F tests


@dataclass(frozen=True)
class Closeness:
    """Sliced Wasserstein distances to real matrices, in their standard deviations.

    The faults concern the training data alone: held-out data may drift through no fault of a model.
    """

    model: float
    real: float
    rival: tuple[float, str] | None
    held_out: bool
    size: int
    faults: list[str]

    def __str__(self) -> str:
        if self.size < FEWEST:
            return f"No distance to the data: {self.size} reference matrices are too few for one"
        reference, other = ("held-out", "training") if self.held_out else ("training", "other real")
        rival = (
            f", best classical generator ({self.rival[1]}) {self.rival[0]:.3f}"
            if self.rival
            else ""
        )
        return (
            f"Distance to the {reference} data (sliced Wasserstein, lower is closer): "
            f"model {self.model:.3f}, {other} data {self.real:.3f}{rival}"
        )


def closeness(
    generator: Generator, split: Split, size: int, *, window: int, rivals: bool
) -> Closeness:
    """Compare about `size` matrices of each source, at the generator's dim and `window`."""
    rng = np.random.default_rng(0)
    data = Evidence.gather(split, size, 2 * size, rng, dim=generator.dim, window=window)
    seen, real = data.training.at_most(2 * size, rng), data.real
    drawn = generator.sample(size, rng=rng)
    ours = summaries(drawn)
    others = _rivals(seen.matrices, min(size, RIVAL_SIZE), rng) if rivals else {}
    faults = misses(drawn, seen.matrices, labelled=generator.labels is not None)
    if others and len(seen) >= 2 * FEWEST:
        faults += _loss(ours, rng.permutation(seen.summaries), others)
    if len(real) < FEWEST:
        return Closeness(np.nan, np.nan, None, bool(split.held_out), len(real), faults)
    distance = sliced_distance(ours, real.summaries)
    floors = [[seen, real]] if split.held_out else data.floors(rng)
    floor = np.mean([sliced_distance(one.summaries, other.summaries) for one, other in floors])
    rivalry = ((sliced_distance(rows, real.summaries), name) for name, rows in others.items())
    best = min(rivalry, default=None)
    return Closeness(distance, float(floor), best, bool(split.held_out), len(real), faults)


def _rivals(seen: Array, size: int, rng: np.random.Generator) -> dict[str, Array]:
    rows, is_singular = {}, np.median(np.linalg.eigvalsh(seen[:FEWEST])[:, 0]) < NEAR_SINGULAR
    for family in RIVALS:
        # Its matrices are definite, so they lose on such data, and take longest there.
        if family == "distribution" and is_singular:
            continue
        fits = by_regime(family, seen, size, RIVAL_REGIMES)
        stack = np.concatenate([fit.sample(share, rng=rng) for fit, share in fits])
        rows[family] = rng.permutation(summaries(stack))
    return rows


def _loss(ours: Array, learned: Array, rivals: dict[str, Array]) -> list[str]:
    distance, noise = sliced_distance(ours, learned), sliced_distance(*np.array_split(learned, 2))
    best, family = min((sliced_distance(rows, learned), name) for name, rows in rivals.items())
    if distance <= max(LOSS_RATIO * best, best + noise + LOSS_MARGIN):
        return []
    return [
        f"it loses to the classical generator {family!r} of corrgan.fit_generator, at a distance "
        f"of {distance:.2f} from the data against {best:.2f}"
    ]


def misses(drawn: Array, real: Array, *, labelled: bool) -> list[str]:
    """A gap in a mean or a spread that is large beside the data's own variation, beside the size of
    their entries, and beyond the chance of both samples. Each alone would raise false alarms."""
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
