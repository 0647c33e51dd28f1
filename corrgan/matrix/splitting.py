"""The nearest matrix under weights and bounds, by Douglas-Rachford splitting.

One half of a step clips the eigenvalues, and the other weighs and clips each entry. Anderson's
method extrapolates from the last few steps, and starts afresh whenever it makes matters worse.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from corrgan.errors import ConvergenceError, InfeasibleError
from corrgan.matrix.bounds import Bounds
from corrgan.matrix.entries import Array, tidy
from corrgan.matrix.newton import Pattern

ACCURACY = 5e-11
MAX_STEPS = 10_000
ROUND = 100
PATIENCE = 500
UNSEEN = 1e-5  # the share of another matrix that may be mixed into a stalled result
INNER_FLOORS = (0.1, 1e-2, 1e-4, 1e-6)
MEMORY = 12
CHECK_EVERY = 25


def nearest_within(
    target: Array, weights: Array, bounds: Bounds, floor: float, accuracy: float = ACCURACY
) -> Array:
    """Least Σ weight · change². Bounds hold exactly, and the floor to within `accuracy`."""
    counted = weights[(weights > 0) & (bounds.low < bounds.high)]
    stiffness, point = np.exp(np.log(counted).mean()) if len(counted) else 1.0, target
    # Without a floor, entries that are fixed may leave every solution singular.
    decompose = (
        np.linalg.eigh if floor else Pattern(bounds.low == bounds.high, bounds.low).decompose
    )

    def entries(point: Array) -> Array:
        return (point + weights / (weights + stiffness) * (target - point)).clip(*bounds)

    def move(point: Array) -> Array:
        inside = entries(point)
        values, vectors = decompose(2 * inside - point)
        rows = vectors * np.sqrt(values.clip(min=floor))
        return rows @ rows.T - inside

    inner = None
    for done in range(0, MAX_STEPS, ROUND):
        steps = islice(_accelerated(move, point), ROUND)
        for step, (point, gap) in enumerate(steps):
            if np.linalg.norm(gap) <= accuracy:
                return tidy(entries(point))
            if step % CHECK_EVERY == 0:
                _refuse_contradiction(gap, bounds, floor)
        if done == PATIENCE and accuracy == ACCURACY:
            inner = well_inside(bounds)
        if inner is not None:  # the last digits can take for ever, and a trace of this mends them
            short, room = np.linalg.norm(gap), np.linalg.eigvalsh(inner)[0] - floor
            if short < UNSEEN * room:
                share = short / (short + room)
                return tidy((entries(point) * (1 - share) + inner * share).clip(*bounds))
        # A point is a matrix plus its multipliers over the stiffness, and the two should balance.
        inside = entries(point)
        factor = np.clip(np.linalg.norm(point - inside) / np.linalg.norm(inside), 0.1, 10)
        stiffness, point = stiffness * factor, inside + (point - inside) / factor
    raise ConvergenceError(f"no nearest matrix was found in {MAX_STEPS:,} steps")


def well_inside(bounds: Bounds) -> Array | None:
    """A positive definite matrix within the bounds, as far from singular as a few tries find."""
    middle = (bounds.low + bounds.high) / 2
    for floor in INNER_FLOORS:
        with suppress(InfeasibleError, ConvergenceError):
            return nearest_within(middle, np.ones_like(middle), bounds, floor, accuracy=floor / 2)
    return None


def _accelerated(move: Callable[[Array], Array], point: Array) -> Iterator[tuple[Array, Array]]:
    """Points on the way to one that `move` leaves in place, each with its move."""
    steps, changes = np.zeros((2, MEMORY, point.size))
    products, gap, count = np.zeros((MEMORY, MEMORY)), move(point), 0
    while True:
        yield point, gap
        kept = min(count, MEMORY)
        system = products[:kept, :kept] * (1 + 1e-9 * np.eye(kept))
        damping = 1e-12 * np.vdot(gap, gap) * np.eye(kept)
        mix = np.linalg.solve(system + damping, changes[:kept] @ gap.ravel())
        step = gap - (mix @ steps[:kept]).reshape(point.shape)
        following = move(point + step)
        if kept and np.vdot(following, following) > np.vdot(gap, gap):
            step, following, count = gap, move(point + gap), 0
        slot = count % MEMORY
        changes[slot], steps[slot] = (following - gap).ravel(), (step + following - gap).ravel()
        products[slot] = products[:, slot] = changes @ changes[slot]
        point, gap, count = point + step, following, count + 1


def _refuse_contradiction(gap: Array, bounds: Bounds, floor: float) -> None:
    """Any solution X has ⟨G, X⟩ ≥ floor · trace(G) for a positive semi-definite G."""
    proof = gap - np.linalg.eigvalsh(gap)[0] * np.eye(len(gap))
    most = np.maximum(proof * bounds.low, proof * bounds.high).sum()
    if most < (floor - 1e-12) * proof.trace():
        raise InfeasibleError("no correlation matrix lies within the bounds")
