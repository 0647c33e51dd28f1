"""What covariates do to the matrices: estimated, shrunk, and taken out of the training data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from corrgan.data.population import Blocks, Choice, Population
from corrgan.data.split import Split
from corrgan.errors import InputError
from corrgan.evaluation.study import subjects_of
from corrgan.matrix.entries import Array, diagonal, from_off_diagonal, off_diagonal, tidy
from corrgan.networks.covariates import Covariates
from corrgan.networks.regime_network import RegimeNetwork
from corrgan.training.matrices.leverage import described, guarded, guarded_slopes
from corrgan.training.matrices.noise import probed
from corrgan.training.matrices.shrinkage import shrunk_slopes

WINDOWS_PER_SUBJECT = 32
WEAKEST_PAIR = 0.05  # of eigenvalues: along weaker ones, a small change would need a large mixing


@dataclass(frozen=True)
class Effects:
    """`population` is the training data as they would be at the average of all covariates.

    A subject's series are those, mixed by the identity plus its codes times `mixings`. That keeps
    a matrix valid and keeps its rank, at any values. `observed` are the mixings without shrinkage.
    """

    population: Population
    described: list[dict[str, Any]]
    mixings: Array | None = None
    observed: Array | None = None

    @classmethod
    def of(cls, split: Split, seed: int) -> "Effects":
        population, table = split.training, split.covariates
        if table is None:
            return cls(population, [])
        if population.labels is None:
            raise InputError("covariates need labelled variables: drop data.dim or labelled=False")
        shrinkage = probed(population, None, seed).shrinkage
        rows, entries = _subject_means(population, table.index, seed)
        subjects = subjects_of(table)[rows]
        safe = guarded(table.iloc[rows], subjects)
        facts = described(safe)
        codes = Covariates(facts).coded(safe.reindex(table.index))
        shrunk = shrunk_slopes(codes[rows], entries)
        lost = guarded_slopes(codes[rows], entries - codes[rows] @ shrunk, subjects)
        slopes = from_off_diagonal(np.array([shrunk, shrunk + lost]), population.dim)

        # Mixing by I + L changes a matrix M by LM + ML, which is diagonal along its eigenvectors.
        values, vectors = np.linalg.eigh(from_off_diagonal(entries.mean(axis=0), population.dim))
        values = values + 1 - shrinkage
        turned = vectors.T @ slopes @ vectors / np.maximum(values[:, None] + values, WEAKEST_PAIR)
        mixings, observed = vectors @ turned @ vectors.T
        return cls(_Adjusted(population, codes, mixings, shrinkage > 0), facts, mixings, observed)

    def give_to(self, network: RegimeNetwork) -> None:
        if self.mixings is not None:
            network.effects.copy_(torch.from_numpy(self.mixings))
            network.effects_observed.copy_(torch.from_numpy(self.observed))


class _Adjusted(Population):
    def __init__(self, real: Population, codes: Array, mixings: Array, shrunk: bool) -> None:
        self._real, self._codes, self._mixings, self._shrunk = real, codes, mixings, shrunk
        self.dim, self.labels, self.window = real.dim, real.labels, real.window
        self.max_dim, self.count, self.independent = real.max_dim, real.count, real.independent

    def every(self) -> tuple[Array, Blocks]:
        matrices, subjects = self._real.every()
        return self._unmixed(matrices, subjects, np.empty_like(matrices)), subjects

    def _fill(
        self, out: Array, choose: Choice, rng: np.random.Generator, window: int | None
    ) -> Blocks:
        subjects = self._real._fill(out, choose, rng, window)
        self._unmixed(out, subjects, out)
        return subjects

    def _unmixed(self, matrices: Array, subjects: Blocks, out: Array) -> Array:
        identity = np.eye(self.dim)
        for matrix, codes, result in zip(matrices, self._codes[subjects], out, strict=True):
            floor = np.linalg.eigvalsh(matrix)[0] if self._shrunk else 0.0
            undo = np.linalg.inv(identity + np.tensordot(codes, self._mixings, axes=1))
            covariance = undo @ (matrix - floor * identity) @ undo.T
            scale = np.sqrt((1 - floor) / diagonal(covariance))
            result[...] = tidy(covariance * np.outer(scale, scale))
        return out


def _subject_means(population: Population, owners: pd.Index, seed: int) -> tuple[Blocks, Array]:
    """A subject counts once, however many runs or windows it has."""
    rng = np.random.default_rng(seed)
    if population.count == population.independent:
        chunks: Any = [population.every()]
    else:
        chunks = (
            population.draw(WINDOWS_PER_SUBJECT, rng=rng) for _ in range(population.independent)
        )
    _, firsts, numbers = np.unique(owners, return_index=True, return_inverse=True)
    sums: dict[int, Any] = {}
    for matrices, subjects in chunks:
        for matrix, subject in zip(matrices, firsts[numbers[subjects]], strict=True):
            sums[subject] = sums.get(subject, 0) + np.r_[1, off_diagonal(matrix)]
    totals = np.array(list(sums.values()))
    return np.array(list(sums)), totals[:, 1:] / totals[:, :1]
