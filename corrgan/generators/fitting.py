"""The member of each family that fits a stack of matrices best."""

import math
from typing import Any

import numpy as np

from corrgan.arguments import one_of
from corrgan.errors import InputError
from corrgan.generators.base import Generator
from corrgan.generators.beta_vine import BetaVine
from corrgan.generators.calibration import ACCEPTED_MISS, Calibrated
from corrgan.generators.distribution import Distribution, HastyDistribution
from corrgan.generators.lkj import LKJ
from corrgan.generators.loadings import Factor, RandomVectors
from corrgan.generators.log_matrix import LogMatrix
from corrgan.generators.moments import Moments
from corrgan.generators.noisy_template import NoisyTemplate
from corrgan.generators.spectrum import Spectrum
from corrgan.generators.triangles import MAX_SHAPE
from corrgan.matrix.entries import Array, midpoints, off_diagonal, seal
from corrgan.matrix.inputs import valid_stack
from corrgan.solvers.frontier import widest

FAMILIES: dict[str, type[Generator]] = {
    "moments": Moments,
    "distribution": Distribution,
    "lkj": LKJ,
    "beta-vine": BetaVine,
    "random-vectors": RandomVectors,
    "factor": Factor,
    "log-matrix": LogMatrix,
    "noisy-template": NoisyTemplate,
    "spectrum": Spectrum,
}
INSIDE = 0.999  # how far towards the edge of what is possible a fit may go
MIN_ETA = 0.01
LOW_EIGENVALUES = 0.05  # the share of the data's that lie below a fitted Distribution's
LEAST_AIM = 0.002  # nearer to singular, its histogram is slow to come
NOISE_RATIOS = (0.1, 0.25, 0.5, 1.0, 1.5, 2.5, 4.0)
SPECTRUM_ENTRIES = 50_000  # per sample of matrices whose eigenvalues are compared


def fit_generator(name: str, matrices: Any) -> Generator:
    """The family's best fit to the matrices, or its closest member if it cannot reach them.

    Most families match the pooled entries' mean and std. `distribution` takes the pooled entries,
    `lkj` their mean square, `spectrum` the mean eigenvalues, `noisy-template` the mean matrix.
    `factor` has a third knob, which it turns to match the eigenvalues too, and `distribution`
    lowers its smallest eigenvalues towards the data's.
    """
    one_of("the family", name, FAMILIES)
    stack, labels = valid_stack(matrices)
    if stack.shape[-1] < 2:
        raise InputError("a matrix of one variable has no entries to fit")
    generator = _fit(FAMILIES[name], stack)
    if name == "noisy-template":  # the only family that tells one variable from another
        generator.labels = labels
    return generator


def fit_for_draws(name: str, stack: Array, draws: int) -> Generator:
    """`fit_generator` for a valid stack, no more exact than so many draws could show."""
    if FAMILIES[name] is LogMatrix:
        entries = off_diagonal(stack)
        return LogMatrix.closest(stack.shape[-1], entries.mean(), entries.std(), draws)[0]
    return _fit(HastyDistribution if FAMILIES[name] is Distribution else FAMILIES[name], stack)


def _fit(family: type[Generator], stack: Array) -> Generator:
    dim = stack.shape[-1]
    if family is Spectrum:
        return Spectrum(np.linalg.eigvalsh(stack).mean(axis=0))
    if family is NoisyTemplate:
        return _fit_template(stack)
    entries = off_diagonal(stack).ravel()
    mean, std = float(entries.mean()), float(entries.std())
    if family is Factor:
        return _fit_factor(stack, mean, std)
    if issubclass(family, Calibrated):
        return family.closest(dim, mean, std)[0]
    if family is LKJ:
        eta = (1 / max(mean**2 + std**2, 1 / MAX_SHAPE) - dim + 1) / 2
        return LKJ(dim, max(eta, MIN_ETA))
    if issubclass(family, Distribution):
        generator = family(dim, INSIDE * entries, tolerance=2)
        low = np.quantile(np.linalg.eigvalsh(stack), LOW_EIGENVALUES)
        generator.aim_no_higher(max(float(low), LEAST_AIM))
        return generator
    mean = min(max(mean, -INSIDE / (dim - 1)), INSIDE)
    return Moments(dim, mean, min(std, INSIDE * widest(dim, mean).std))


def _fit_factor(stack: Array, mean: float, std: float) -> Factor:
    """Of the members that have the moments, the one whose eigenvalues are most like the data's."""
    dim = stack.shape[-1]
    count = math.ceil(SPECTRUM_ENTRIES / dim**2)
    fits = [Factor.closest_at_noise(dim, mean, std, ratio) for ratio in NOISE_RATIOS]
    members = [member for member, pooled in fits if math.dist(pooled, (mean, std)) < ACCEPTED_MISS]
    wanted = _log_spectrum(stack[(midpoints(min(4 * count, len(stack))) * len(stack)).astype(int)])
    return min(
        [Factor.closest(dim, mean, std)[0], *members],
        key=lambda member: math.dist(_log_spectrum(member.sample(count, rng=0)), wanted),
    )


def _log_spectrum(stack: Array) -> Array:
    # The offset keeps eigenvalues at or near zero from outweighing the rest.
    return np.log(np.linalg.eigvalsh(stack) + 0.05).mean(axis=0)


def _fit_template(stack: Array) -> NoisyTemplate:
    """Noise is bounded by the template's smallest eigenvalue, so it often falls short."""
    template = seal(INSIDE * stack.mean(axis=0))
    noise = math.sqrt(off_diagonal(stack).var(axis=0).mean())
    limit = INSIDE * float(np.linalg.eigvalsh(template)[0])
    noise_dim = int(np.clip((limit / max(noise, 1e-9)) ** 2, 2, 25))
    return NoisyTemplate(template, min(limit, noise * math.sqrt(noise_dim)), noise_dim)
