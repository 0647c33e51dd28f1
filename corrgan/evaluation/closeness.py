"""How close a trained model came, beside real data and the best classical generator."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from corrgan.data.split import Split
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.entrants import by_regime
from corrgan.evaluation.features import summaries
from corrgan.evaluation.misses import misses
from corrgan.generators import FAMILIES, Generator
from corrgan.matrix.entries import Array

FEWEST = 8  # real matrices, for a distance
RIVAL_SIZE, RIVAL_REGIMES = 256, 3
# Fitting LogMatrix takes several times as long as all the others together.
RIVALS = [family for family in FAMILIES if family != "log-matrix"]
NEAR_SINGULAR = 0.01  # a smallest eigenvalue
# A clear loss: this many times the rival's distance, and this much beyond it and the noise.
LOSS_RATIO, LOSS_MARGIN = 2.0, 0.5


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
    rng, training = np.random.default_rng(0), split.training
    shape = {"dim": generator.dim, "window": window}
    # Draws with replacement would share matrices, and flatter the real data.
    is_whole = training.count is not None and training.count <= 2 * size
    if is_whole and training.window in (None, window):
        seen = rng.permutation(training.every()[0])
    else:
        seen = training.sample(2 * size, rng=rng, **shape)
    drawn = generator.sample(size, rng=rng)
    ours, learned = summaries(drawn), summaries(seen)
    others = _rivals(seen, min(size, RIVAL_SIZE), rng) if rivals else {}
    faults = misses(drawn, seen, labelled=generator.labels is not None)
    if others and len(seen) >= 2 * FEWEST:
        faults += _loss(ours, learned, others)

    reference, other = np.array_split(learned, 2)
    if split.held_out:
        reference, other = summaries(split.held_out.sample(size, rng=rng)), learned[:size]
    # Samples of one size, since smaller ones lie further away.
    distance = partial(_distance, count=len(other), reference=reference)
    rival = min(((distance(rows), name) for name, rows in others.items()), default=None)
    distinct = min(len(reference), (split.held_out or training).count or size)
    return Closeness(distance(ours), distance(other), rival, bool(split.held_out), distinct, faults)


def _distance(rows: Array, count: int, reference: Array) -> float:
    return sliced_distance(rows[:count], reference)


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
