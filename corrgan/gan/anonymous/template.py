"""The one matrix of which anonymous matrices are shuffled, noisy copies, where there is one."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from corrgan.matrix.entries import Array, off_diagonal

MAX_ALIGNED_DIM = 200
TRIED, ALIGNED = 6, 48  # matrices
GUESSES = 8
LEAST_EXPLAINED = 0.8
LEAST_OWN = 0.005  # of a variable's variance


def excess_variance(matrices: Array, around: Array, window: int) -> float:
    """The variance of the entries about these values, beyond what estimation noise gives."""
    entries = off_diagonal(matrices)
    return float(np.mean((entries - around) ** 2 - (1 - entries**2) ** 2 / window))


class Template(NamedTuple):
    loadings: Array  # beside residuals of unit variance
    left: float  # the excess variance that they leave
    flips: float = 0.0  # the chance that a variable has its sign turned


def find_template(matrices: Array, window: int) -> Template | None:
    entries = off_diagonal(matrices)
    within = excess_variance(matrices, entries.mean(axis=1, keepdims=True), window)
    if matrices.shape[-1] > MAX_ALIGNED_DIM or within < entries.var(axis=1).mean() / 3:
        return None
    most_left = (1 - LEAST_EXPLAINED) * within
    # Opposed groups whose sizes vary are one template once the signs are taken out.
    signs = np.where(np.linalg.eigh(matrices)[1][..., -1] < 0, -1.0, 1.0)
    balance = signs.mean(axis=1) ** 2
    if balance.std() > 0.5 / signs.shape[1]:
        found = _template(matrices * signs[:, None] * signs[..., None], window, most_left)
        if found:
            lean = max(0.0, (signs.shape[1] * balance.mean() - 1) / (signs.shape[1] - 1)) ** 0.5
            unsigned = _template(matrices, window, found.left + 0.05 * within)
            return unsigned or found._replace(flips=(1 - lean) / 2)
    return _template(matrices, window, most_left)


def _template(matrices: Array, window: int, most_left: float) -> Template | None:
    mean = matrices[0]
    for count in (TRIED, TRIED, ALIGNED):
        ordered = np.array([_in_order_of(mean, matrix) for matrix in matrices[:count]])
        mean = ordered.mean(axis=0)
        left = excess_variance(ordered, off_diagonal(mean), window)
        if left > most_left:
            return None
    return Template(_loadings(mean, window), left)


def _in_order_of(template: Array, matrix: Array) -> Array:
    """The matrix in the template's order, matched outwards from each of a few first guesses."""
    dim = len(matrix)
    unlike = cdist(np.sort(template), np.sort(matrix), "sqeuclidean")
    first = np.abs(template).sum(axis=1).argmax()
    placed, ties = [first], np.abs(template[first])
    matches = unlike[first].argsort()[:GUESSES, None]
    for _ in range(dim - 1):
        ties[placed] = -1
        variable = ties.argmax()
        gaps = matrix[matches] - template[placed, variable, None]
        costs = (gaps**2).sum(axis=1) + unlike[variable]
        np.put_along_axis(costs, matches, np.inf, axis=1)
        placed, matches = [*placed, variable], np.c_[matches, costs.argmin(axis=1)]
        ties = np.maximum(ties, np.abs(template[variable]))
    tried = (matrix[np.ix_(order, order)] for order in matches[:, np.argsort(placed)])
    return min(tried, key=lambda candidate: np.sum((candidate - template) ** 2))


def _loadings(template: Array, window: int) -> Array:
    """The factors that stand out of the noise above the weakest direction."""
    dim = len(template)
    # In units of what a variable does not share with its closest neighbour, blocks have one floor.
    units = np.sqrt((1 - np.abs(template - np.eye(dim)).max(axis=1)).clip(min=LEAST_OWN))[:, None]
    values, vectors = np.linalg.eigh(template / (units * units.T))
    # A weak average is the work of the network's level, at any size.
    floor = values[int(vectors[:, 0].sum() ** 2 > 0.8 * dim)]
    strong = values - floor > values * min(0.9, np.sqrt(dim / window))
    strong[-1] = True
    loadings = units * vectors[:, strong] * np.sqrt(values[strong] - floor)
    own = (1 - (loadings**2).sum(axis=1, keepdims=True)).clip(min=LEAST_OWN)
    return loadings / np.sqrt(own)
