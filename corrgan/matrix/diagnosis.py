"""Whether a matrix is a correlation matrix, and what it is like."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from corrgan.display import Displayed, Facts
from corrgan.matrix.entries import Array, entry_moments
from corrgan.matrix.faults import TOLERANCE, find_faults, is_faulty, symmetric_part
from corrgan.matrix.inputs import Matrices
from corrgan.matrix.threads import by_batches

MOST_CAUSES = 10


@dataclass(frozen=True, repr=False)
class Diagnosis(Displayed):
    """For a stack, the rank and eigenvalues are the extremes, and the moments are pooled.

    Attributes:
        causes: Why it is not valid, a sentence each; for a stack, the first ten.
        variables: The labels, or numbers from 1, of the variables that the causes involve.
        advice: What to do about the causes, or about a valid matrix that is singular.
        invalid: The positions, from 0, of the matrices that are not valid; in a stacked
            DataFrame, their dates or other keys.
        rank: How many eigenvalues are not zero. None, and the figures NaN, if entries are missing.
    """

    valid: bool
    causes: list[str]
    variables: list[str]
    advice: list[str]
    invalid: list[Any]
    count: int
    dim: int
    rank: int | None
    min_eigenvalue: float
    max_eigenvalue: float
    mean: float
    std: float

    def __bool__(self) -> bool:
        return self.valid

    def _title(self) -> str:
        verdict = "valid" if self.valid else "invalid"
        if self.valid and self.rank != self.dim:
            verdict += f", but singular (rank {self.rank} of {self.dim})"
        if self.count > 1:
            verdict += f": {len(self.invalid) or self.count:,} of {self.count:,} matrices"
        return verdict

    def _facts(self) -> Facts:
        facts = [("cause", cause) for cause in self.causes]
        facts += [("advice", advice) for advice in self.advice]
        facts.append(("variables", f"{self.dim:,}"))
        if self.rank is not None:
            facts.append(("rank", f"{self.rank:,}"))
            facts.append(("eigenvalues", f"{self.min_eigenvalue:.6g} to {self.max_eigenvalue:.6g}"))
        if not np.isnan(self.mean):
            facts.append(("entries", f"mean {self.mean:.6g}, std {self.std:.6g}"))
        return facts


def check(matrix: Any) -> Diagnosis:
    """Diagnose a matrix or a stack. Rounding errors are not faults, and neither is singularity.

    >>> check([[1, 0.9, 0.9], [0.9, 1, 0.2], [0.9, 0.2, 1]]).valid
    False
    """
    given = Matrices.of(matrix)
    stack, labels = given.stack, given.labels
    count, dim = stack.shape[:2]
    complete = bool(np.isfinite(stack).all())
    spectra = np.zeros((1, dim))  # a lone matrix with gaps is judged by those
    if complete or count > 1:
        spectra = by_batches(lambda block: np.linalg.eigvalsh(symmetric_part(block)), stack)
    invalid = np.flatnonzero(is_faulty(stack, spectra[:, 0])).tolist()
    faults = list(islice(find_faults(stack, spectra[:, 0], labels), MOST_CAUSES)) if invalid else []
    rank = int(ranks(spectra).min()) if complete else None
    advice = [fault.way_out for _, fault in faults]
    if not invalid and rank != dim:
        advice.append(
            "Cholesky and inversion need full rank, which too few observations or duplicate "
            "variables prevent; use shrinkage (`corrgan corr --estimator ledoit-wolf`), or raise "
            "the zero eigenvalues (`corrgan repair --min-eigenvalue 0.01`)"
        )
    mean, std = _pooled_moments(stack) if complete and dim > 1 else (np.nan, np.nan)
    keys, names = given.keys, given.names if invalid else None
    where = "matrix {}: " if count > 1 else ""
    return Diagnosis(
        valid=not invalid,
        causes=[where.format(names[at] if names else at + 1) + fault.cause for at, fault in faults],
        variables=list(dict.fromkeys(name for _, fault in faults for name in fault.variables)),
        advice=list(dict.fromkeys(advice)),
        invalid=invalid if keys is None else keys[invalid].tolist(),
        count=count,
        dim=dim,
        rank=rank,
        min_eigenvalue=float(spectra.min()) if complete else np.nan,
        max_eigenvalue=float(spectra.max()) if complete else np.nan,
        mean=mean,
        std=std,
    )


def _pooled_moments(stack: Array) -> tuple[float, float]:
    means, stds = by_batches(
        lambda block: np.transpose(entry_moments(symmetric_part(block))), stack
    ).T
    return float(means.mean()), float(np.sqrt(np.mean(stds**2) + means.var()))


def ranks(spectra: Array) -> Array:
    """How many of each row's ascending eigenvalues stand out from rounding errors."""
    # A slightly negative eigenvalue shows how large the rounding errors of this matrix are.
    noise = np.where(spectra[:, :1] > -1e-5, -3 * spectra[:, :1], 0)
    return (np.abs(spectra) > np.maximum(noise, TOLERANCE)).sum(axis=1)
