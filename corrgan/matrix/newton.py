"""The nearest positive semi-definite matrix that keeps some entries, by Newton's method.

The method works on the dual problem (Qi and Sun 2006), with the Jacobi preconditioner and the
guard against rounding of Borsdorf and Higham (2010). For multipliers Y on the kept entries it
minimises ½‖(G + Y)₊‖² - ⟨G, Y⟩, where ₊ drops negative eigenvalues; the gradient is the error
in the kept entries. All the matrices of a stack take their steps together.
"""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrgan.errors import ConvergenceError, InfeasibleError
from corrgan.matrix.conjugate import conjugate_gradients
from corrgan.matrix.entries import Array, diagonal

SINGULAR = 1e-12
ACCURACY = 2e-11
MAX_STEPS = 200
MAX_HALVINGS = 40
MAX_INNER_STEPS = 200
SHIFT_GAIN = 0.5  # the factor by which a move along the identity must lower the worst error


class Diagonal:
    """The diagonal alone, where multipliers are vectors and products cheap."""

    def of(self, matrices: Array) -> Array:
        return matrices.diagonal(axis1=1, axis2=2)

    def of_product(self, left: Array, right: Array) -> Array:
        return np.vecdot(left, right)

    def spread(self, multipliers: Array) -> Array:
        return multipliers[:, :, None] * np.eye(multipliers.shape[1])

    def times(self, multipliers: Array, columns: Array) -> Array:
        return multipliers[:, :, None] * columns

    def decompose(self, matrices: Array) -> tuple[Array, Array]:
        return np.linalg.eigh(matrices)


class Pattern:
    """The entries of one matrix under a symmetric mask that covers the diagonal."""

    def __init__(self, mask: NDArray[np.bool_], matrix: Array) -> None:
        self._mask = mask
        self._basis = _room_left(mask, matrix)

    def of(self, matrices: Array) -> Array:
        return matrices[:, self._mask]

    def of_product(self, left: Array, right: Array) -> Array:
        product = left @ right.mT
        return (self.of(product) + self.of(product.mT)) / 2

    def spread(self, multipliers: Array) -> Array:
        matrices = np.zeros((len(multipliers), *self._mask.shape))
        matrices[:, self._mask] = multipliers
        return matrices

    def times(self, multipliers: Array, columns: Array) -> Array:
        return self.spread(multipliers) @ columns

    def decompose(self, matrices: Array) -> tuple[Array, Array]:
        """The eigenvalues and eigenvectors within the space that a solution can span."""
        if self._basis is None:
            return np.linalg.eigh(matrices)
        values, vectors = np.linalg.eigh(self._basis.T @ matrices @ self._basis)
        return values, self._basis @ vectors


Kept = Diagonal | Pattern


def holds_singular_block(held: NDArray[np.bool_], matrix: Array) -> bool:
    return _room_left(held | np.eye(len(held), dtype=bool), matrix) is not None


def _room_left(mask: NDArray[np.bool_], matrix: Array) -> Array | None:
    """A basis of all but the null vectors of fully held blocks, or None if they have none.

    Every solution shares those null vectors. Left in, they drive the multipliers to infinity.
    """
    excluded = np.zeros_like(matrix)
    for members in np.unique(mask[mask.sum(axis=1) > 1], axis=0):
        block = np.ix_(members, members)
        if mask[block].all():
            values, vectors = np.linalg.eigh(matrix[block])
            null = vectors[:, np.abs(values) < SINGULAR]
            excluded[block] += null @ null.T
    if not excluded.any():
        return None
    values, vectors = np.linalg.eigh(excluded)
    free = values < SINGULAR**0.5
    # With no room at all the entries contradict each other, which the solver then proves.
    return vectors[:, free] if free.any() else None


class Point(NamedTuple):
    multipliers: Array
    values: Array
    vectors: Array
    objective: Array
    gradient: Array

    def select(self, chosen: NDArray) -> "Point":
        return Point(*(field[chosen] for field in self))


def nearest_factors(targets: Array, kept: Kept) -> Array:
    """F such that F Fᵀ is nearest to each symmetric target and shares its kept entries."""
    point = _evaluate(targets, np.zeros_like(kept.of(targets)), kept)
    factors, unsolved = np.empty_like(point.vectors), np.arange(len(targets))
    for _ in range(MAX_STEPS):
        error = np.linalg.norm(point.gradient, axis=1)
        if (done := error <= ACCURACY).any():
            roots = np.sqrt(np.maximum(point.values[done], 0))
            factors[unsolved[done]] = point.vectors[done] * roots[:, None]
            if done.all():
                return factors
            unsolved, targets, error = unsolved[~done], targets[~done], error[~done]
            point = point.select(~done)
        if isinstance(kept, Pattern):
            _refuse_contradiction(targets, point.multipliers, kept)
        point = _line_search(targets, point, _newton_step(point, error, kept), kept)
    raise ConvergenceError(f"no nearest matrix was found in {MAX_STEPS} Newton steps")


def _evaluate(targets: Array, multipliers: Array, kept: Kept) -> Point:
    dim = targets.shape[-1]
    values, vectors = kept.decompose(targets + kept.spread(multipliers))
    # Moving along the identity keeps the eigenvectors, so the best such move comes for free.
    excess = values[:, ::-1].cumsum(axis=1) - np.trace(targets, axis1=1, axis2=2)[:, None]
    shift = (excess / np.arange(1, values.shape[1] + 1)).max(axis=1, keepdims=True)
    # Where only some variables are at fault, though, it would leave the others with no slope.
    ends = np.maximum(np.stack([values, values - shift], axis=-1), 0)
    misses = vectors**2 @ ends - diagonal(targets)[..., None]
    before, after = np.abs(misses).max(axis=1, keepdims=True).transpose(2, 0, 1)
    shift *= after < SHIFT_GAIN * before
    values -= shift
    multipliers = multipliers - shift * kept.of(np.eye(dim)[None])
    positive, wanted = np.maximum(values, 0), kept.of(targets)
    objective = np.vecdot(positive, positive) / 2 - np.vecdot(wanted, multipliers)
    gradient = kept.of_product(vectors * positive[:, None], vectors) - wanted
    return Point(multipliers, values, vectors, objective, gradient)


def _newton_step(point: Point, error: Array, kept: Kept) -> Array:
    """Solve the Newton equation by conjugate gradients, more exactly as the error falls."""
    hessian, scales = _hessian(point, kept)
    # The Hessian may be singular; damping that fades with the error keeps convergence fast.
    damping = 1e-6 * np.minimum(error, 1)[:, None]
    scales = np.maximum(scales, 1e-8) + damping
    enough = np.maximum(np.minimum(0.01, error) * error, ACCURACY / 10) ** 2
    iterates = conjugate_gradients(
        lambda direction: hessian(direction) + damping * direction,
        lambda residual: residual / scales,
        -point.gradient,
        MAX_INNER_STEPS,
    )
    step, going = np.zeros_like(point.gradient), np.ones(len(error), dtype=bool)
    for solution, residual, _ in islice(iterates, 1, None):
        step[going] = solution[going]
        going &= np.vecdot(residual, residual) > enough
        if not going.any():
            break
    return step


def _hessian(point: Point, kept: Kept) -> tuple[Callable[[Array], Array], Array]:
    """The product with the Hessian, and an estimate of the Hessian's diagonal."""
    values, vectors = point.values, point.vectors
    # X₊ = X + (-X)₊, so the side of the spectrum with fewer eigenvalues does all the work.
    flip = (values > 0).mean() > 0.5 and vectors.shape[1] == vectors.shape[2]
    if flip:
        values, vectors = -values[:, ::-1], np.ascontiguousarray(vectors[:, :, ::-1])
    rest = values.shape[1] - max(1, (values > 0).sum(axis=1).max())
    positive, size = np.maximum(values, 0), np.abs(values) + 1e-300
    # The divided differences of max(λ, 0), which vanish unless one of the pair is positive.
    weights = positive[:, :, None] + positive[:, None, rest:]
    weights /= size[:, :, None] + size[:, None, rest:]
    weights[:, :rest] *= 2  # these stand for their mirror images too
    active = np.ascontiguousarray(vectors[:, :, rest:])

    def product(direction: Array) -> Array:
        rotated = vectors.mT @ kept.times(direction, active)
        image = kept.of_product(vectors @ (weights * rotated), active)
        return direction - image if flip else image

    scales = kept.of_product(vectors**2 @ weights, active**2)
    return product, 1 - scales if flip else scales


def _line_search(targets: Array, start: Point, step: Array, kept: Kept) -> Point:
    point = _evaluate(targets, start.multipliers + step, kept)
    slope = np.vecdot(start.gradient, step)
    # Near the solution the objective changes by less than its own rounding error.
    rounding = 1e-14 * np.abs(start.values).max(axis=1) * targets.shape[-1]
    for length in 0.5 ** np.arange(MAX_HALVINGS):
        worse = point.objective > start.objective + 1e-4 * length * slope + rounding
        if not worse.any():
            break
        shorter = start.multipliers[worse] + length / 2 * step[worse]
        for field, update in zip(point, _evaluate(targets[worse], shorter, kept), strict=True):
            field[worse] = update
    return point


def _refuse_contradiction(targets: Array, multipliers: Array, kept: Pattern) -> None:
    """Any solution X has ⟨G, Y⟩ = ⟨X, Y⟩ ≤ trace(X) λmax(Y), so a Y beyond that proves none."""
    largest = kept.decompose(kept.spread(multipliers))[0][:, -1]
    excess = np.vecdot(kept.of(targets), multipliers) - np.einsum("nii->n", targets) * largest
    if (excess > 1e-12 * np.linalg.norm(multipliers, axis=1)).any():
        raise InfeasibleError("the held entries contradict each other")
