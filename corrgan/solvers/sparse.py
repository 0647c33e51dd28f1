"""The completion of largest determinant on a sparse graph, starting from any valid completion.

Variables with few partners are eliminated in turn, and their partners joined to each other. The log
determinant is then that of the core which is left, plus each one's log variance given its partners.
Only the blanks inside those blocks are unknown, and Newton's method finds them.
"""

from collections import defaultdict
from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import zip_longest
from typing import Any

import numpy as np

from corrgan.errors import ConvergenceError
from corrgan.matrix.conjugate import conjugate_gradients, solved_to
from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, diagonal
from corrgan.solvers.cliques import Mask, Places, peel

MOST_PARTNERS = 15
MAX_STEPS, MAX_HALVINGS, MAX_ITERATIONS = 300, 40, 1_000
ROUGH, FINEST = 0.1, 1e-4  # the squared relative error of a step, far from the answer and near it
NEAR = 0.1  # the gain that a step promises, below which all of it is sure to help
SETTLED = 1e-8  # and below which it is the last


class Families:
    """Small blocks that each hold a variable after its partners, in some matrices of a stack.

    `members` has a column for each, which starts with -1 where it is shorter than others. The
    stack's axis comes last, since LAPACK is slow on many tiny matrices.
    """

    @np.errstate(all="ignore")
    def __init__(self, members: Places, stack: Array, places: Places) -> None:
        self.rows, self.columns = members[:, None, :, None], members[None, :, :, None]
        self.numbers = np.arange(len(places))
        blocks = stack[places, self.rows, self.columns]
        self._roots = roots = np.zeros(blocks.shape)  # the inverses of their Cholesky factors
        for row, own in enumerate(blocks):
            links = _times(roots[:row, :row], own[:row])
            roots[row, :row] = _times(roots[:row, :row].swapaxes(0, 1), -links)
            roots[row, row] = members[row, :, None] >= 0
            roots[row] /= np.sqrt(1 - (links**2).sum(axis=0))
        self.value = -2 * np.log(roots[-1, -1]).sum(axis=0)

    def derivatives(self) -> tuple[Array, Array]:
        """The value's first and second, in each entry."""
        earlier, self._last = self._roots[:-1], self._roots[-1]
        slopes = self._last * self._last[:, None]
        self._half = np.einsum("ki...,kj...->ij...", earlier, earlier) + slopes / 2
        crossed = np.einsum("ii...,jj...->ij...", slopes, self._half)
        return slopes, 2 * (crossed + slopes * self._half)

    def curved(self, steps: Array) -> Array:
        """How far the slopes fall over these steps, once each is averaged with its mirror."""
        return _times(self._half, 2 * _times(steps, self._last)) * self._last[:, None]


class Core:
    """The same for one large block. Newton's method mends what single precision leaves."""

    def __init__(self, members: Places, stack: Array, places: Places) -> None:
        self.rows, self.columns = members[:, None], members
        self.numbers = np.arange(len(places))[:, None, None]
        self._blocks = blocks = stack[places[:, None, None], self.rows, self.columns]
        self.value = np.where(clears(blocks, 0.0), np.linalg.slogdet(blocks)[1], np.nan)

    def derivatives(self) -> tuple[Array, Array]:
        inverses: Any = np.linalg.inv(self._blocks)
        self._inverses, own = inverses.astype(np.float32), diagonal(inverses)
        return inverses, own[:, None] * own[..., None] + inverses**2

    def curved(self, steps: Array) -> Array:
        return self._inverses @ steps.astype(np.float32) @ self._inverses


class SparseCompletion:
    """For any number of matrices that have the same entries `known`."""

    def __init__(self, known: Mask) -> None:
        self._known, joined = known, known.copy()
        self._layers, cyclic = peel(known)
        self._families, self._core = _eliminate(joined, cyclic)
        self._unknown = np.nonzero(np.triu(joined & ~known))
        # Each entry's place among the unknowns. All the others share a spare one at the end.
        self._spare = spare = len(self._unknown[0])
        self._slots = np.full(known.shape, spare)
        self._slots[self._unknown] = self._slots.T[self._unknown] = np.arange(spare)

    def inverses(self, stack: Array) -> Array:
        """Those of the completions, with exact zeros. The stack is overwritten."""
        inverses, places = np.zeros(stack.shape), np.arange(len(stack))
        if self._spare:
            self._maximise(stack, places)
        for term in self._terms(stack, places):
            np.add.at(inverses, (term.numbers, term.rows, term.columns), term.derivatives()[0])
        for members, partners in self._layers:
            for block, sign in (np.append(members, partners), 1), (partners, -1):
                inside = np.s_[:, block[:, None], block]
                inverses[inside] += sign * np.linalg.inv(stack[inside])
        return inverses * self._known

    def _terms(self, stack: Array, places: Places) -> list[Families | Core]:
        families = [Families(members, stack, places) for members in self._families]
        return [*families, Core(self._core, stack, places)] if len(self._core) else [*families]

    def _maximise(self, stack: Array, places: Places) -> None:
        rows, columns = self._unknown
        for _ in range(MAX_STEPS):
            terms = self._terms(stack, places)
            steps, gains = self._newton_steps(terms, len(places))
            before = sum(term.value for term in terms)
            starts = stack[places[:, None], rows, columns]
            tried = np.arange(len(places))
            for length in 0.5 ** np.arange(MAX_HALVINGS):
                at, moved = places[tried, None], starts[tried] + length * steps[tried]
                stack[at, rows, columns] = stack[at, columns, rows] = moved
                if not len(tried := tried[gains[tried] > NEAR]):
                    break
                after = sum(term.value for term in self._terms(stack, places[tried]))
                tried = tried[~(after > (before + length * gains / 4)[tried])]
            if not len(places := places[~(gains < SETTLED)]):
                return
        raise ConvergenceError("the entries on the edges allow only nearly singular matrices")

    def _newton_steps(self, terms: list[Families | Core], count: int) -> tuple[Array, Array]:
        """With the gain that each promises."""
        width = self._spare + 1
        slots = [self._slots[term.rows, term.columns] + width * term.numbers for term in terms]

        def total(parts: Iterable[Array]) -> Array:
            sums = np.zeros((count, width))
            for where, part in zip(slots, parts, strict=True):
                sums += np.bincount(where.ravel(), part.ravel(), sums.size).reshape(sums.shape)
            sums[:, -1] = 0.0
            return sums

        def curved(steps: Array) -> Array:
            return total(term.curved(steps.take(at)) for term, at in zip(terms, slots, strict=True))

        slopes, curvatures = map(total, zip(*(term.derivatives() for term in terms), strict=True))
        curvatures[:, -1] = 1.0
        steps = solved_to(
            lambda first: (first * first.clip(FINEST, ROUGH)).clip(min=SETTLED**2),
            conjugate_gradients(curved, lambda gaps: gaps / curvatures, slopes, MAX_ITERATIONS),
        )
        return steps[:, :-1], np.vecdot(steps, slopes)


def _eliminate(joined: Mask, places: Places) -> tuple[list[Places], Places]:
    """Join their partners in place, and give tables of families of about one size, and the core.

    Among equals, the one that has waited longest goes first, which keeps chains of families short.
    """
    left, families = np.isin(np.arange(len(joined)), places), defaultdict(list)
    queue = sorted((np.count_nonzero(joined[place] & left), 0, place) for place in places)
    changed, turn = np.zeros(len(joined), int), 0
    while queue and queue[0][0] <= MOST_PARTNERS + 1:
        _, since, place = heappop(queue)
        if since == changed[place]:
            left[place], turn = False, turn + 1
            partners = np.flatnonzero(joined[place] & left)
            joined[np.ix_(partners, partners)], changed[partners] = True, turn
            families[len(partners).bit_length()].append([place, *partners])
            for partner in partners:
                heappush(queue, (np.count_nonzero(joined[partner] & left), turn, partner))
    joined[np.ix_(left, left)] = True
    tables = [np.array([*zip_longest(*each, fillvalue=-1)])[::-1] for each in families.values()]
    return tables, np.flatnonzero(left)


def _times(matrices: Array, vectors: Array) -> Array:
    return np.einsum("ij...,j...->i...", matrices, vectors)
