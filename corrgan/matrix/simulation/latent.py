"""The normals behind a series: what they must be for the series to have its matrix.

Each is an autoregression with its own `memory`. Two whose memories differ keep only a share of
their shocks' correlation, so it is the matrix of the shocks that has to be valid.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from corrgan.errors import InfeasibleError, notify
from corrgan.matrix.batches import batches
from corrgan.matrix.entries import Array, from_off_diagonal, off_diagonal, seal, unit_rows
from corrgan.matrix.faults import lowest_eigenvalues
from corrgan.matrix.simulation.links import HermiteLink, NormalLink

UNSEEN = 1e-3  # the standard error of a correlation in a million rows
ROUNDING = 1e-12
PATIENCE = 5  # steps


class Latent:
    def __init__(
        self, link: NormalLink | HermiteLink, autocorrelation: Array, names: list[str]
    ) -> None:
        self._link, self._names = link, names
        self.memory = self._memory(autocorrelation)
        self.fresh = np.sqrt(1 - self.memory**2)
        self.kept = np.outer(self.fresh, self.fresh) / (1 - np.outer(self.memory, self.memory))
        self._first, self._second = np.triu_indices(len(names), 1)
        self._kept = self.kept[self._first, self._second].clip(max=1)

    def shocks(self, stack: Array, tolerance: float) -> list[Array]:
        """The shocks' matrices. A miss is announced or, past `tolerance`, refused."""
        results, worst = [], (0.0, "")
        for number, (target, entries) in enumerate(self._pair_by_pair(stack), 1):
            where = f"in matrix {number:,}, " * (len(stack) > 1)
            self._require_reach(target, entries, where)
            shocks, misses = self._repaired(entries, target, tolerance)
            results.append(shocks)
            if (miss := np.abs(misses).max(initial=0)) <= max(worst[0], UNSEEN):
                continue
            pair = np.abs(misses).argmax()
            text = (
                f"{where}each pair is within reach, but not all at once: the nearest series found "
                f"miss by up to {miss:.3g} (root mean square {np.sqrt(np.mean(misses**2)):.2g}), "
                f"with {target[pair] + misses[pair]:.3f} in place of {target[pair]:.3f} for "
                f"{self._pair(pair)}"
            )
            if miss > tolerance:
                raise InfeasibleError(
                    f"{text}; raise the tolerance from {tolerance:.2g} to accept that, or shrink "
                    "the matrix towards the identity"
                )
            worst = miss, text
        if worst[0]:
            notify(worst[1])
        return results

    def _memory(self, autocorrelation: Array) -> Array:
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
            first, second = np.tile([self._first, self._second], len(targets))
            rho = self._link.inverse(first, second, targets.ravel())
            entries = (rho.reshape(targets.shape) / self._kept).clip(-1, 1)
            yield from zip(targets, entries, strict=True)

    def _require_reach(self, target: Array, entries: Array, where: str) -> None:
        if not len(ends := np.flatnonzero(np.abs(entries) == 1)):
            return
        excess = np.abs(self._forward(entries[ends], ends)[0] - target[ends])
        if count := int((excess > UNSEEN).sum()):
            pair = ends[excess.argmax()]
            low, high = self._forward(np.array([-1.0, 1.0]), np.array([pair, pair]))[0]
            causes = ["marginals"] * isinstance(self._link, HermiteLink)
            causes += ["autocorrelations"] * bool(self._kept[pair] < 1 - 1e-9)
            raise InfeasibleError(
                f"{where}the {' and '.join(causes)} of {self._pair(pair)} allow a correlation "
                f"between {low:.3f} and {high:.3f}, not {target[pair]:.3f}"
                + f" (the worst of {count:,} pairs out of reach)" * (count > 1)
                + "; weaken it, or make them more alike"
            )

    def _repaired(self, entries: Array, target: Array, tolerance: float) -> tuple[Array, Array]:
        """A valid matrix, and the misses that it leaves in the series' correlations."""
        shocks = seal(from_off_diagonal(entries, len(self._names)))
        if lowest_eigenvalues(shocks[None], ROUNDING)[0] > -ROUNDING:
            return shocks, np.zeros_like(target)
        values, vectors = np.linalg.eigh(shocks)
        rows = unit_rows(vectors[:, values > 0] * np.sqrt(values[values > 0]))
        progress = np.clip(len(rows) / 3000, 0.01, 0.15)  # large matrices' steps are dear
        rows, misses = self._nearer(rows, target, power=8, enough=UNSEEN, progress=progress)
        # Minding the worst pairs alone costs the others, so it is only done to spare a refusal.
        if np.abs(misses).max() > (enough := max(tolerance, UNSEEN)):
            rows, misses = self._nearer(
                rows, target, power=64, enough=enough, progress=progress / 5
            )
        return rows @ rows.T, misses

    def _nearer(
        self, rows: Array, target: Array, power: int, enough: float, progress: float
    ) -> tuple[Array, Array]:
        """Unit rows that lower a norm of the misses, while a few steps take `progress` off it."""
        from scipy.optimize import minimize

        shape, pulls = rows.shape, np.zeros((len(rows), len(rows)))
        misses, norms = target, []

        def objective(point: Array) -> tuple[float, Array]:
            nonlocal misses
            rows = point.reshape(shape)
            unit = unit_rows(rows)
            entries = off_diagonal(unit @ unit.T).clip(-1, 1)
            reached, slopes = self._forward(entries, slice(None))
            misses = reached - target
            worst = np.abs(misses).max().clip(1e-300)
            # The floor keeps high powers clear of denormal numbers, which are slow.
            weights = (np.abs(misses) / worst).clip(1e-3) ** (power - 1)
            total = weights @ np.abs(misses) / worst + 1e-300
            pulls[self._first, self._second] = np.copysign(weights, misses) * slopes
            slope = (pulls + pulls.T) @ unit
            slope -= unit * np.vecdot(slope, unit)[:, None]
            slope *= total ** (1 / power - 1) / np.linalg.norm(rows, axis=1, keepdims=True)
            return worst * total ** (1 / power), slope.ravel()

        def stop(intermediate_result: Any) -> None:
            norms.append(norm := intermediate_result.fun)
            stalled = len(norms) > PATIENCE and norm > (1 - progress) * norms[-1 - PATIENCE]
            if stalled or np.abs(misses).max() <= enough:
                raise StopIteration

        options = {"maxcor": PATIENCE, "gtol": 0}
        found = minimize(
            objective, rows.ravel(), (), "L-BFGS-B", True, callback=stop, options=options
        )
        objective(found.x)
        return unit_rows(found.x.reshape(shape)), misses

    def _forward(self, entries: Array, pairs: "np.ndarray | slice") -> tuple[Array, Array]:
        kept = self._kept[pairs]
        reached, slopes = self._link.forward(
            self._first[pairs], self._second[pairs], entries * kept
        )
        return reached, slopes * kept

    def _pair(self, pair: np.intp) -> str:
        return f"{self._names[self._first[pair]]} and {self._names[self._second[pair]]}"
