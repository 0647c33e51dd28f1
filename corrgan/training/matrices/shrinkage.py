"""Regression of many entries on a few covariates, keeping only what the data support."""

import numpy as np
from scipy.special import ndtri, stdtr

from corrgan.matrix.entries import Array

MAX_PATTERNS = 12
ROUNDS = 30
EM_STEPS = 200
CERTAIN = 8.0  # standard errors, beyond which nothing is shrunk
GRID = np.linspace(-CERTAIN, CERTAIN, 65)
DOUBT = 10.0  # effects of zero that the prior counts before it sees any


def shrunk_slopes(codes: Array, entries: Array) -> Array:
    """The posterior mean of each code's effect on each entry, by empirical Bayes.

    Subjects differ along a few broad patterns, so chance alone shifts hundreds of entries
    together. The effects on those patterns are judged apart from what single entries add.
    """
    codes, entries = codes - codes.mean(axis=0), entries - entries.mean(axis=0)
    solver = np.linalg.pinv(codes, rtol=1e-6)
    slopes = solver @ entries
    rest = entries - codes @ slopes
    freedom = len(codes) - 1 - int(np.linalg.matrix_rank(codes, rtol=1e-6))
    count = min(MAX_PATTERNS, freedom // 8, entries.shape[1] // 8)
    _, sizes, patterns = np.linalg.svd(rest, full_matrices=False)
    sizes, patterns = sizes[:count], patterns[:count]
    spreads = np.linalg.norm(rest - rest @ patterns.T @ patterns, axis=0)

    shrunk = np.zeros_like(slopes)
    for raw, error, own in zip(slopes, np.linalg.norm(solver, axis=1), shrunk, strict=True):
        errors = error * spreads
        broad = _robust_fit(raw, patterns, errors / np.sqrt(freedom - count))
        own[:] = _posterior(raw - broad, errors, freedom - count)
        own += _posterior(patterns @ (raw - own), error * sizes, freedom) @ patterns
    return shrunk


def _robust_fit(estimates: Array, patterns: Array, errors: Array) -> Array:
    """The blend of patterns that most entries follow, so that the few others stand out whole."""
    fit = estimates @ patterns.T @ patterns
    for _ in range(ROUNDS):
        weighted = patterns / ((estimates - fit) ** 2 + 2 * errors**2 + 1e-12)
        fit = np.linalg.solve(weighted @ patterns.T, weighted @ estimates) @ patterns
    return fit


def _posterior(estimates: Array, scatter: Array, freedom: int) -> Array:
    """Under the prior on a grid that makes all these estimates likeliest (Kiefer and Wolfowitz).

    `scatter` over the root of `freedom` is each one's standard error.
    """
    ratios = estimates * np.sqrt(freedom) / (scatter + 1e-12)
    scores = -np.sign(ratios) * np.maximum(ndtri(stdtr(freedom, -np.abs(ratios))), -CERTAIN)
    counts = np.bincount(np.rint((scores + CERTAIN) * 4).astype(int), minlength=len(GRID))
    likelihood = np.exp(-((GRID[:, None] - GRID) ** 2) / 2)
    # Without effects under one standard error, a chance excess of spread is not taken for many.
    prior = (np.abs(GRID) >= 1) + len(GRID) * (GRID == 0)
    for _ in range(EM_STEPS):
        prior = prior * (counts / (likelihood @ prior + 1e-300) @ likelihood) + DOUBT * (GRID == 0)
    means = likelihood @ (prior * GRID) / (likelihood @ prior + 1e-300)
    kept = np.divide(means, GRID, out=np.zeros_like(GRID), where=GRID != 0).clip(0, 1)
    return estimates * np.interp(scores, GRID, kept)
