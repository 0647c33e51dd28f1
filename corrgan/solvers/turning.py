"""Moving random draws onto targets without narrowing their spread.

A matrix holds the cosines between vectors. The vectors that the targets name are turned towards
each other, or apart, and the rest stay. That is a change of basis, C to T C Tᵀ, so what the targets
leave open in a draw keeps its proportions, where the least divergence would draw it inwards.
"""

from collections.abc import Callable

import numpy as np

from corrgan.matrix.conjugate import conjugate_gradients, solved_to
from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, diagonal, matrix_dots, row_dots
from corrgan.matrix.labels import variable_names
from corrgan.solvers.blanks import by_blanks
from corrgan.solvers.cliques import Mask, Places, peel
from corrgan.solvers.common_factor import scale_common
from corrgan.solvers.completion import completed
from corrgan.solvers.spreads import meet_spreads
from corrgan.solvers.steering import ROUGH, onto
from corrgan.solvers.targets import Targets

LIFT = 1e-6  # of the eigenvalues, so that a singular draw comes out positive definite
LEAST_LEFT = 1e-8  # of that, once it is turned
SETTLED = 1e-9  # the norm of a gap that may simply be taken off
MAX_STEPS, MAX_ITERATIONS = 12, 20
WIDEST_GAP = 0.8  # as a share of the room, beyond which descent would flatten the matrix
ROUGHEST = 0.05  # the squared relative error of a step
WIDEST = 0.5  # the tangent of the angle by which one step may turn a vector


class Turning:
    """Entries are met by regression, and then the other linear targets by descent.

    If a `trial` draw cannot be turned onto entries that form cycles, no other is tried.
    """

    def __init__(self, targets: Targets, trial: Callable[[], Array] | None = None) -> None:
        self.targets, self._own = targets, targets.among_named()
        self._steers = bool(targets.bounds) or (targets.only_moments and targets.has_spread)
        if (entries := self._own.entries) is not None and len(entries):
            self._layers, self._core = peel(self._own.known)
            self._centre = completed(entries, variable_names(None, len(entries)))
            if trial and len(self._core):
                among = _lifted(trial()[:, targets.named[:, None], targets.named])
                self._steers |= not self._close_cycles(among, np.empty_like(among)).all()

    def onto(self, stack: Array) -> Array:
        """The matrices, which it overwrites, on the targets. Those that jam are steered there."""
        targets = self.targets
        if self._steers:
            return onto(targets, stack, ROUGH)
        if targets.mean is not None and targets.only_moments:  # the same turn, in closed form
            missed = scale_common(stack, targets.mean)
        else:
            missed = self._turn(stack)
        if missed.any():
            stack[missed] = onto(targets, stack[missed], ROUGH)
        return meet_spreads(stack, targets) if targets.has_spread else stack

    def _turn(self, stack: Array) -> Mask:
        """Move each matrix in place, and say which could not be, and were left."""
        _lifted(stack)
        if not len(named := self.targets.named):
            return np.zeros(len(stack), dtype=bool)
        rows = stack.take(named, axis=1)
        among, bases = rows.take(named, axis=2), np.tile(np.eye(len(named)), (len(stack), 1, 1))
        met = np.ones(len(stack), dtype=bool)
        if self._own.entries is not None:
            met = self._close_cycles(among, bases)
            self._regress(among, bases)
            among = bases @ among @ bases.mT
        met = _descend(self._own, among, bases, np.flatnonzero(met))
        among = self._own.imposed(among)
        met &= clears(among, LEAST_LEFT)
        if len(named) < self.targets.dim:
            rows = bases @ rows
        rows[..., named] = among
        places = np.flatnonzero(met)[:, None]
        stack[places, named] = stack.mT[places, named] = rows[met]
        return ~met

    def _close_cycles(self, matrices: Array, bases: Array) -> Mask:
        """Turn the completion of a draw's own entries into that of the targets.

        The draw then lies about theirs as it did about its own. Says which have come near enough.
        """
        if not len(self._core):
            return np.ones(len(matrices), dtype=bool)
        rows, columns = core = np.ix_(self._core, self._core)
        centre, known = self._centre[core], self._own.known[core]
        matrices = matrices[:, rows, columns]
        own = by_blanks(np.where(known, matrices, np.nan))
        root, found = _power(centre, 0.5), ~np.isnan(own[:, 0, 0])
        own[~found] = centre
        bases[:, rows, columns] = turns = root @ _power(root @ own @ root, -0.5) @ root
        gaps = np.linalg.inv(centre) @ (known * (turns @ matrices @ turns - centre))
        return found & (matrix_dots(gaps, gaps.mT) < WIDEST_GAP**2 * len(centre))

    def _regress(self, matrices: Array, bases: Array) -> None:
        """Give each variable in turn the regression on its partners that the entries ask for.

        It keeps its residual. The vectors of an LKJ matrix are independent and uniform, so for them
        this is the exact law.
        """
        centre = self._centre
        for members, partners in reversed(self._layers):
            across, turned = centre[np.ix_(partners, members)], bases[:, partners]
            inverse = np.linalg.inv(centre[np.ix_(partners, partners)])
            found = turned @ matrices[..., members]
            wanted = centre[np.ix_(members, members)] - across.T @ inverse @ across
            residual = matrices[:, members[:, None], members] - found.mT @ inverse @ found
            scales = _power(wanted, 0.5) @ _power(residual, -0.5)
            bases[:, members] = (across.T - scales @ found.mT) @ inverse @ turned
            bases[:, members[:, None], members] = scales


def _lifted(stack: Array) -> Array:
    stack *= 1 - LIFT
    diagonal(stack)[...] = 1.0
    return stack


def _power(matrices: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * values.clip(min=LIFT**2)[..., None, :] ** exponent) @ vectors.mT


def _descend(targets: Targets, out: Array, bases: Array, places: Places) -> Mask:
    """Gauss-Newton steps, in place, each the shortest that closes the gap. Says which arrived."""
    met, matrices = np.zeros(len(out), dtype=bool), out[places]
    scales = diagonal(matrices)[..., None] ** -0.5
    bases[places] *= scales
    matrices *= scales * scales.mT
    for _ in range(MAX_STEPS if len(places) else 0):
        gaps = targets.gap(matrices)
        if (done := matrix_dots(gaps, gaps) < SETTLED**2).any():
            out[places[done]], met[places[done]] = matrices[done], True
            if done.all():
                break
            places, matrices, gaps = places[~done], matrices[~done], gaps[~done]
        steps = _pulls(targets, matrices, gaps)
        moves = steps @ matrices
        along = diagonal(moves)
        squares = row_dots(moves, steps) - along**2
        stays = np.sqrt(squares.max(axis=1, keepdims=True) / WIDEST**2).clip(min=1)
        diagonal(steps)[...] += stays - along
        moves += (stays - along)[..., None] * matrices
        scales = (stays**2 + squares)[..., None] ** -0.5
        steps *= scales
        bases[places], matrices = steps @ bases[places], (scales * moves) @ steps.mT
    return met


def _pulls(targets: Targets, matrices: Array, gaps: Array) -> Array:
    """How much of each vector to add to each other, to close the gaps to first order."""

    def change(pulls: Array) -> Array:
        half = pulls @ matrices
        half -= diagonal(half)[..., None] * matrices  # the vectors keep their lengths
        return targets.project(half + half.mT)

    wanted = (gaps + gaps.mT) / -2
    diagonal(wanted)[...] = 0.0
    return solved_to(
        lambda first: (first * (first / targets.dim).clip(max=ROUGHEST)).clip(min=SETTLED**2 / 10),
        conjugate_gradients(change, np.copy, wanted, MAX_ITERATIONS),
    )
