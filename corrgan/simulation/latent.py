"""The normals behind a series: what they must be for the series to have its matrix.

Each is an autoregression with its own memory. Two whose memories differ keep only a share of
their shocks' correlation, so it is the matrix of the shocks that has to be valid.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from corrgan.arguments import MAX_SOLVED_DIM
from corrgan.errors import InfeasibleError, InputError, notify
from corrgan.matrix.definite import all_clear
from corrgan.matrix.entries import Array, from_off_diagonal, off_diagonal, seal
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.threads import BATCH_ENTRIES, batches, map_on_threads
from corrgan.simulation.compromise import compromise
from corrgan.simulation.links import HermiteLink, NormalLink
from corrgan.simulation.marginals import read_marginals
from corrgan.simulation.noise import draw, mixing_of

UNSEEN = 1e-3  # the standard error of a correlation in a million rows
ROUNDING = 1e-12
PAIRS_AT_ONCE = 2**14  # so that the solver's many temporaries stay in the cache
COLUMNS_AT_ONCE = 8  # a cache line of each row


class Latent:
    def __init__(
        self, marginals: Any, measure: str, autocorrelation: Array, labels: Labels
    ) -> None:
        if (dim := len(autocorrelation)) > MAX_SOLVED_DIM:
            raise InputError(
                f"{dim:,} variables are past the limit of {MAX_SOLVED_DIM:,} for marginals, "
                "Spearman's correlation or autocorrelation"
            )
        self._names = variable_names(labels, dim)
        self._laws = [] if marginals is None else read_marginals(marginals, dim, labels)
        self._link = (
            HermiteLink(self._laws, measure, self._names) if self._laws else NormalLink(measure)
        )
        self._memory = memory = self._memory_for(autocorrelation)
        self._fresh = np.sqrt(1 - memory**2)
        self._shares = np.outer(self._fresh, self._fresh) / (1 - np.outer(memory, memory))
        self._first, self._second = np.triu_indices(dim, 1)
        self._kept = off_diagonal(self._shares).clip(max=1)

    def shocks(self, stack: Array, tolerance: float) -> Array:
        """The shocks' matrices. A miss is announced or, past `tolerance`, refused."""
        results, worst, notice = np.empty_like(stack), UNSEEN, ""
        for number, (target, entries) in enumerate(self._pair_by_pair(stack)):
            where = f"in matrix {number + 1:,}, " if len(stack) > 1 else ""
            self._require_reach(target, entries, where)
            results[number] = seal(from_off_diagonal(entries, len(self._names)))
            if all_clear(results[number], -ROUNDING):
                continue
            misses_of = partial(self._misses, target)
            results[number] = compromise(results[number], misses_of, UNSEEN, tolerance)
            misses = misses_of(off_diagonal(results[number]))[0]
            if (miss := np.abs(misses).max()) <= worst:
                continue
            worst, notice = miss, where + self._described(target, misses)
            if miss > tolerance:
                raise InfeasibleError(
                    f"{notice}; raise the tolerance from {tolerance:.2g} to accept that, or shrink "
                    "the matrix towards the identity"
                )
        if notice:
            notify(notice)
        return results

    def remember(
        self, shocks: Array, matrix: Array, scales: Array, rng: np.random.Generator
    ) -> None:
        """Turn shocks that have this matrix into stationary autoregressions, in place."""
        if not self._memory.any():
            return
        from scipy.linalg.blas import dtbsv  # as scipy.signal's lfilter, which is slow to load

        shocks *= self._fresh
        shocks[:1] += self._memory * draw(mixing_of(self._shares * matrix, scales), 1, None, rng)
        bands = np.ones((2, len(shocks)), order="F")
        for column, memory in zip(shocks.T, self._memory, strict=True):
            bands[1] = -memory
            column[:] = dtbsv(1, bands, column, lower=1, diag=1)

    def transform(self, normals: Array) -> None:
        """Give each column its marginal, if there are any, in place."""

        def fill(start: int) -> None:
            part = slice(start, start + COLUMNS_AT_ONCE)
            for top in range(0, len(normals), BATCH_ENTRIES):
                block = normals[top : top + BATCH_ENTRIES, part].T
                rows = zip(self._laws[part], block.copy(), strict=True)
                block[:] = [law(row) for law, row in rows]

        map_on_threads(fill, range(0, len(self._laws), COLUMNS_AT_ONCE))

    def _memory_for(self, autocorrelation: Array) -> Array:
        each = np.arange(len(autocorrelation))
        memory = self._link.inverse(each, each, autocorrelation)
        reached = self._link.forward(each, each, memory)[0]
        for k in np.flatnonzero((np.abs(memory) >= 1) | (reached - autocorrelation > UNSEEN)):
            low = self._link.forward(each[[k]], each[[k]], -np.ones(1))[0][0]
            raise InfeasibleError(
                f"the marginal of {self._names[k]} allows an autocorrelation between {low:.3f} "
                f"and 1, not {autocorrelation[k]:g}"
            )
        return memory

    def _pair_by_pair(self, stack: Array) -> Iterator[tuple[Array, Array]]:
        """Each matrix's entries, and those of the shocks that would give each on its own."""
        for targets in map(off_diagonal, batches(stack)):
            pairs = (*np.tile([self._first, self._second], len(targets)), targets.ravel())
            pieces = (np.array_split(each, 1 + targets.size // PAIRS_AT_ONCE) for each in pairs)
            rho = np.concatenate(list(map(self._link.inverse, *pieces)))
            entries = (rho.reshape(targets.shape) / self._kept).clip(-1, 1)
            yield from zip(targets, entries, strict=True)

    def _require_reach(self, target: Array, entries: Array, where: str) -> None:
        if not len(ends := np.flatnonzero(np.abs(entries) == 1)):
            return
        excess = np.abs(self._forward(entries[ends], ends)[0] - target[ends])
        if count := int((excess > UNSEEN).sum()):
            pair = ends[excess.argmax()]
            low, high = self._forward(np.array([-1.0, 1.0]), np.array([pair, pair]))[0]
            limits = {"marginals": self._laws, "autocorrelations": self._kept[pair] < 1 - 1e-9}
            causes = " and ".join(name for name, applies in limits.items() if applies)
            others = f" (the worst of {count:,} pairs out of reach)" if count > 1 else ""
            raise InfeasibleError(
                f"{where}the {causes} of {self._pair(pair)} allow a correlation "
                f"between {low:.3f} and {high:.3f}, not {target[pair]:.3f}{others}; "
                "weaken it, or make them more alike"
            )

    def _misses(self, target: Array, entries: Array) -> tuple[Array, Array]:
        reached, slopes = self._forward(entries, slice(None))
        return reached - target, slopes

    def _forward(self, entries: Array, pairs: "np.ndarray | slice") -> tuple[Array, Array]:
        kept = self._kept[pairs]
        reached, slopes = self._link.forward(
            self._first[pairs], self._second[pairs], entries * kept
        )
        return reached, slopes * kept

    def _described(self, target: Array, misses: Array) -> str:
        pair, typical = np.abs(misses).argmax(), np.sqrt(np.mean(misses**2))
        asked, miss = target[pair], misses[pair]
        return (
            "each pair is within reach, but not all at once: the nearest series found miss by up "
            f"to {abs(miss):.3g} (root mean square {typical:.2g}), with {asked + miss:.3f} in "
            f"place of {asked:.3f} for {self._pair(pair)}"
        )

    def _pair(self, pair: np.intp) -> str:
        return f"{self._names[self._first[pair]]} and {self._names[self._second[pair]]}"
