"""The member of each family that fits a stack of matrices best."""

import math
from typing import Any

import numpy as np

from corrgan.errors import InputError
from corrgan.generators.base import Generator
from corrgan.generators.beta_vine import BetaVine
from corrgan.generators.calibration import Calibrated
from corrgan.generators.distribution import Distribution
from corrgan.generators.frontier import widest
from corrgan.generators.lkj import LKJ
from corrgan.generators.loadings import Factor, RandomVectors
from corrgan.generators.log_matrix import LogMatrix
from corrgan.generators.moments import Moments
from corrgan.generators.noisy_template import NoisyTemplate
from corrgan.generators.spectrum import Spectrum
from corrgan.generators.variates import MAX_SHAPE
from corrgan.matrix.entries import Array, off_diagonal, seal
from corrgan.matrix.inputs import valid_stack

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


def fit_generator(name: str, matrices: Any) -> Generator:
    """The family's best fit to the matrices, or its closest member if it cannot reach them.

    Most families match the pooled entries' mean and std. `distribution` takes the pooled entries,
    `lkj` their mean square, `spectrum` the mean eigenvalues, `noisy-template` the mean matrix.
    """
    if not isinstance(name, str) or name not in FAMILIES:
        raise InputError(f"there is no family {name!r}; choose from {', '.join(FAMILIES)}")
    stack, labels = valid_stack(matrices)
    if stack.shape[-1] < 2:
        raise InputError("a matrix of one variable has no entries to fit")
    generator = _fit(FAMILIES[name], stack)
    if name == "noisy-template":  # the only family that tells one variable from another
        generator.labels = labels
    return generator


def _fit(family: type[Generator], stack: Array) -> Generator:
    dim = stack.shape[-1]
    if family is Spectrum:
        return Spectrum(np.linalg.eigvalsh(stack).mean(axis=0))
    if family is NoisyTemplate:
        return _fit_template(stack)
    entries = off_diagonal(stack).ravel()
    mean, std = float(entries.mean()), float(entries.std())
    if issubclass(family, Calibrated):
        return family.closest(dim, mean, std)[0]
    if family is LKJ:
        eta = (1 / max(mean**2 + std**2, 1 / MAX_SHAPE) - dim + 1) / 2
        return LKJ(dim, max(eta, MIN_ETA))
    if family is Distribution:
        return Distribution(dim, INSIDE * entries, tolerance=2)
    mean = min(max(mean, -INSIDE / (dim - 1)), INSIDE)
    return Moments(dim, mean, min(std, INSIDE * widest(dim, mean).std))


def _fit_template(stack: Array) -> NoisyTemplate:
    """Noise is bounded by the template's smallest eigenvalue, so it often falls short."""
    template = seal(INSIDE * stack.mean(axis=0))
    noise = math.sqrt(off_diagonal(stack).var(axis=0).mean())
    limit = INSIDE * float(np.linalg.eigvalsh(template)[0])
    noise_dim = int(np.clip((limit / max(noise, 1e-9)) ** 2, 2, 25))
    return NoisyTemplate(template, min(limit, noise * math.sqrt(noise_dim)), noise_dim)
