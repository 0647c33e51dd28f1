"""Filling the blanks of a matrix so that its determinant is largest."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from corrgan.arguments import MAX_SOLVED_DIM
from corrgan.errors import ConvergenceError, InfeasibleError, InputError, name_some
from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, tidy
from corrgan.matrix.faults import SINGLE_PRECISION_TOLERANCE, TOLERANCE, lowest_eigenvalues
from corrgan.matrix.inputs import Matrices
from corrgan.matrix.labels import variable_names
from corrgan.matrix.nearest import nearest
from corrgan.matrix.pairs import correlations, mirrored
from corrgan.matrix.threads import by_batches
from corrgan.solvers.blanks import by_blanks
from corrgan.solvers.cliques import Places, peel
from corrgan.solvers.divergence import Contradiction, largest_determinant
from corrgan.solvers.equation import is_small
from corrgan.solvers.targets import Targets

INSIDE = 1e-6
GAPPY_SHARE = 0.8
SMALL_DIM = 50  # up to which a stack gains by being solved together, whatever its blanks
FEW = 12  # variables, among which each is tried for being needless to a contradiction


def complete(partial: Any) -> Any:
    """Fill the blanks (NaN) so that the determinant is largest; for a stack, in each matrix.

    That adds the least information: each blank pair is independent given all the other variables.
    One of a mirrored pair is enough, and the diagonal may be blank. To add a variable to a matrix,
    give it a row with the few entries that you know. The result is positive definite, unless the
    given entries allow only singular matrices.

    >>> complete([[1, 0.6, np.nan], [0.6, 1, 0.7], [np.nan, 0.7, 1]])[0].round(9)
    array([1.  , 0.6 , 0.42])
    """
    given = read_partials(partial)
    stack = given.stack
    names, found = variable_names(given.labels, stack.shape[-1]), np.full_like(stack, np.nan)
    if len(stack) > 1 and len(names) <= SMALL_DIM:
        found = by_batches(by_blanks, stack)
    for place in np.flatnonzero(np.isnan(found[:, 0, 0])).tolist():
        with given.naming(place):
            found[place] = completed(stack[place], names)
    return given.like(found)


def read_partials(partial: Any) -> Matrices:
    """Symmetric, with unit diagonals and NaN for blanks."""
    given = Matrices.of(partial)
    stack, labels = given.stack, given.labels
    if (dim := stack.shape[-1]) > MAX_SOLVED_DIM:
        raise InputError(f"{dim:,} variables are past the limit of {MAX_SOLVED_DIM:,} to complete")
    names, tables = variable_names(labels, dim), np.empty(stack.shape)
    for place, matrix in enumerate(stack):
        with given.naming(place):
            _require_every_variable(matrix, names)
            tables[place] = correlations("the matrix", mirrored("the matrix", matrix, names), names)
    return replace(given, stack=tables)


def _require_every_variable(matrix: Array, names: list[str]) -> None:
    """A variable that did not vary has no correlations, which is not the same as unknown ones."""
    blank = np.isnan(matrix)
    if not blank.diagonal().all() and (undefined := blank.all(axis=0) & blank.all(axis=1)).any():
        raise InputError(
            f"variable {name_some(np.array(names)[undefined].tolist())} has no entries, not even "
            "on the diagonal; drop it (--drop-blank), or put a 1 there to make it independent"
        )


def completed(partial: Array, names: list[str], *, definite: bool = False) -> Array:
    """`complete` for one symmetric matrix. With `definite`, a singular answer is refused."""
    try:
        matrix = _filled(partial)
    except Contradiction as error:
        among = name_some([names[place] for place in _culprits(partial, error.blame)])
        raise InfeasibleError(
            f"the entries given among variables {among} contradict each other, whatever the blanks "
            "are; change one, or leave it blank"
        ) from None
    if definite and not clears(matrix, TOLERANCE):
        weights = np.abs(np.linalg.eigh(matrix)[1][:, 0])
        among = name_some([names[place] for place in np.flatnonzero(weights > weights.max() / 100)])
        raise InfeasibleError(
            f"the entries given among variables {among} allow only singular matrices; shrink them "
            "a little towards 0"
        )
    return matrix


def _filled(partial: Array) -> Array:
    known = ~np.isnan(partial)
    layers, done = peel(known)
    matrix = np.nan_to_num(partial)
    if len(done):
        matrix[np.ix_(done, done)] = _core(partial, done)
    for members, partners in reversed(layers):
        _require_valid(partial, np.concatenate([members, partners]))
        weights = regression(matrix, partners, members)
        matrix[np.ix_(members, done)] = part = weights.T @ matrix[np.ix_(partners, done)]
        matrix[np.ix_(done, members)] = part.T
        done = np.concatenate([done, members])
    return tidy(np.where(known, partial, matrix))


def regression(matrix: Array, predictors: Places, outcomes: Places) -> Array:
    """A column of weights for each outcome, also where the predictors are dependent."""
    among, with_outcomes = (
        matrix[np.ix_(predictors, predictors)],
        matrix[np.ix_(predictors, outcomes)],
    )
    if clears(among, SINGLE_PRECISION_TOLERANCE):
        return np.asarray(np.linalg.solve(among, with_outcomes), np.float64)
    return np.asarray(np.linalg.lstsq(among, with_outcomes, rcond=1e-13)[0], np.float64)


class Residuals(NamedTuple):
    """The variables that have blanks, with the others partialled out: a smaller problem."""

    places: Places
    explained: Array
    scales: Array
    entries: Array

    @classmethod
    def of(cls, entries: Array) -> "Residuals":
        gappy = np.isnan(entries).any(axis=1)
        whole, rest = np.flatnonzero(~gappy), np.flatnonzero(gappy)
        explained = entries[np.ix_(rest, whole)] @ regression(entries, whole, rest)
        stds = np.sqrt((1 - explained.diagonal()).clip(min=1e-30))
        scales = np.outer(stds, stds)
        return cls(
            rest, explained, scales, tidy((entries[np.ix_(rest, rest)] - explained) / scales)
        )


def _searched(entries: Array) -> Array:
    """The completion where there is no formula, over the blanks unless few entries are known."""
    targets = Targets(len(entries), entries=entries)
    if not is_small(targets) and not np.isnan(found := by_blanks(entries[None])[0]).any():
        return found
    return largest_determinant(targets)


def _by_residuals(entries: Array) -> Array | None:
    """The completion, where enough variables have no blanks and it is clearly definite."""
    if np.isnan(entries).any(axis=1).mean() > GAPPY_SHARE:
        return None
    places, explained, scales, inner = Residuals.of(entries)
    with suppress(InfeasibleError, ConvergenceError):
        found = explained + scales * _searched(inner)
        matrix, block = entries.copy(), np.ix_(places, places)
        matrix[block] = np.where(np.isnan(inner), found, entries[block])
        return matrix if clears(matrix, INSIDE) else None
    return None


def _core(partial: Array, places: Places) -> Array:
    entries, dim = partial[np.ix_(places, places)], len(places)
    if (matrix := _by_residuals(entries)) is not None:
        return matrix
    try:
        return _searched(entries)
    except Contradiction as error:
        raise _contradiction(partial, places, error.blame) from None
    except ConvergenceError:
        start = np.nan_to_num(entries)
    # At the very edge every completion is singular, so take the limit of those just inside it.
    with suppress(InfeasibleError, ConvergenceError):
        inside = largest_determinant(Targets(dim, entries=entries * (1 - INSIDE)))
        start = np.where(np.isnan(entries), inside, entries)
    try:
        return nearest(start, fixed=~np.isnan(entries), min_eigenvalue=0)
    except InfeasibleError:
        raise _contradiction(partial, places, np.ones(dim)) from None


def _require_valid(partial: Array, places: Places) -> None:
    block = partial[np.ix_(places, places)]
    if lowest_eigenvalues(block[None])[0] < -TOLERANCE:
        raise _contradiction(partial, places, np.linalg.eigh(block)[1][:, 0] ** 2)


def _contradiction(partial: Array, places: Places, blame: Array) -> Contradiction:
    """The blame on the variables at these places, as blame on those of the whole matrix."""
    return Contradiction(blame=np.bincount(places, blame, len(partial)))


def _culprits(partial: Array, blame: Array) -> list[int]:
    """A few variables whose entries contradict each other, whatever the others are."""

    def contradict(places: list[int]) -> bool:
        try:
            _filled(partial[np.ix_(places, places)])
        except InputError as error:
            return isinstance(error, Contradiction)
        return False

    # A set that holds a contradiction keeps it as it grows, so the shortest is found by halving.
    ranked = np.argsort(-blame, kind="stable")[: np.count_nonzero(blame)].tolist()
    count = bisect_left(range(len(ranked)), True, 3, key=lambda count: contradict(ranked[:count]))
    culprits = ranked[:count]
    for suspect in culprits[::-1] if count <= FEW else []:
        if contradict(others := [place for place in culprits if place != suspect]):
            culprits = others
    return sorted(culprits)
