"""The normals behind a series: what they must be for the series to have its matrix.

Each is an autoregression with its own `memory`. Two whose memories differ keep only a share of
their shocks' correlation, so it is the matrix of the shocks that has to be valid.
"""

from dataclasses import dataclass

import numpy as np

from corrgan.errors import InfeasibleError, notify
from corrgan.matrix.entries import Array, from_off_diagonal, seal, unit_rows
from corrgan.matrix.simulation.links import HermiteLink, NormalLink

UNSEEN = 1e-3  # the standard error of a correlation in a million rows
MAX_STEPS = 200
PATIENCE, PROGRESS = 5, 0.8  # go on while five steps take a fifth off the loss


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
        for number, matrix in enumerate(stack, 1):
            where = f"in matrix {number:,}, " * (len(stack) > 1)
            target = matrix[self._first, self._second]
            shocks, misses = self._repaired(self._solved(target, where), target)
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
                    f"{text}; raise the tolerance from {tolerance:g} to accept that, or shrink the "
                    "matrix towards the identity"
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

    def _solved(self, target: Array, where: str) -> Array:
        """Each pair on its own."""
        entries = (self._link.inverse(self._first, self._second, target) / self._kept).clip(-1, 1)
        ends = np.flatnonzero(np.abs(entries) == 1)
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
        return seal(from_off_diagonal(entries, len(self._names)))

    def _repaired(self, shocks: Array, target: Array) -> tuple[Array, Array]:
        """A valid matrix, and the misses that it leaves in the series' correlations.

        From the positive eigenvalues' part, Barzilai-Borwein steps on unit rows lower the sum of
        the misses' eighth powers, which minds the worst pairs most.
        """
        values, vectors = np.linalg.eigh(shocks)
        if values[0] > -1e-12:
            return shocks, np.zeros_like(target)
        now = best = self._trial(vectors[:, values > 0] * np.sqrt(values[values > 0]), target)
        losses = [best.loss]
        rate = 2 * now.loss / max(float(np.vdot(now.slope, now.slope)), 1e-300)
        while len(losses) < MAX_STEPS and np.abs(best.misses).max() > 2 * UNSEEN:
            last, now = now, self._trial(now.rows - rate * now.slope, target)
            moved, turned = now.rows - last.rows, now.slope - last.slope
            curvature = np.vdot(moved, turned)
            rate = float(curvature / np.vdot(turned, turned)) if curvature > 0 else rate / 2
            best = min(best, now, key=lambda trial: trial.loss)
            losses.append(best.loss)
            if len(losses) > PATIENCE and best.loss > PROGRESS * losses[-1 - PATIENCE]:
                break
        return best.rows @ best.rows.T, best.misses

    def _trial(self, rows: Array, target: Array) -> "_Trial":
        rows = unit_rows(rows)
        entries = (rows @ rows.T)[self._first, self._second].clip(-1, 1)
        reached, slopes = self._forward(entries, slice(None))
        misses = reached - target
        sevenths, pulls = (misses * misses * misses) ** 2 * misses, np.zeros((len(rows), len(rows)))
        pulls[self._first, self._second] = 8 * sevenths * slopes
        slope = (pulls + pulls.T) @ rows
        slope -= rows * np.vecdot(slope, rows)[:, None]
        return _Trial(rows, misses, float(sevenths @ misses), slope)

    def _forward(self, entries: Array, pairs: "np.ndarray | slice") -> tuple[Array, Array]:
        kept = self._kept[pairs]
        reached, slopes = self._link.forward(
            self._first[pairs], self._second[pairs], entries * kept
        )
        return reached, slopes * kept

    def _pair(self, pair: np.intp) -> str:
        return f"{self._names[self._first[pair]]} and {self._names[self._second[pair]]}"


@dataclass(frozen=True)
class _Trial:
    rows: Array
    misses: Array
    loss: float
    slope: Array
