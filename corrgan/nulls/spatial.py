"""The null in which correlation depends on distance alone."""

import math
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from corrgan.errors import InputError, name_some, notify_about
from corrgan.matrix.entries import Array, diagonal, from_off_diagonal, gram, off_diagonal, seal
from corrgan.matrix.inputs import Labelled
from corrgan.matrix.labels import distinct, unless_counted, variable_names
from corrgan.matrix.vectors import read_points
from corrgan.nulls.models import Null
from corrgan.nulls.observed import Observed
from corrgan.solvers.descent import Descent
from corrgan.solvers.rows import loss

SCALE_RATIO, MOST_SCALES = 1.6, 12
PAIRS_PER_CURVE = 5
DISTINCT = 1e-4  # a curve that the others give this closely adds nothing
SOFTNESS = 0.05  # keeps the directions of least variance from deciding everything
NEAR = 0.25  # the narrowest bell is as wide as the distance within which so many neighbours lie
ROUNDS, MAX_STEPS = 3, 10
CLOSE = 0.01  # the share of its usual error that the fit to a draw may keep


class Spatial(Null):
    """Noise about a curve of correlation against distance, which the fit to every draw gives back.

    The curve is a line plus bells of many widths, so it takes any smooth shape. It is fitted by
    generalised least squares. Each draw has a curve of its own behind it, chosen so that the fit to
    the draw is the fit to the data (Lindqvist and Taraldsen 2005).
    """

    def __init__(self, observed: Observed, positions: Any) -> None:
        dim = len(observed.matrix)
        curves = from_off_diagonal(_curves(_distances(positions, observed)), dim)
        values, vectors = np.ones(dim), np.eye(dim)
        for _ in range(ROUNDS):
            curves, self._probes = _weighted(curves, vectors / (values + SOFTNESS) @ vectors.T)
            self._fit = self._fitted(observed.matrix)
            centre = seal(np.tensordot(self._fit, curves, 1))
            values, vectors = np.linalg.eigh(centre)
            values = values.clip(0)
        super().__init__(observed, centre)
        # How the centre's square root moves with the weight of each curve.
        roots = np.sqrt(values) + SOFTNESS
        moves = vectors @ (vectors.T @ curves @ vectors / (roots + roots[:, None])) @ vectors.T
        # The search needs only single precision, since the result's rows are scaled in double.
        self._moves, self._probes = moves.astype(np.float32), self._probes.astype(np.float32)

    def _keeps(self) -> str:
        return "how correlation falls with distance"

    def _fitted(self, matrices: Array) -> Array:
        return np.tensordot(matrices, self._probes, ((-2, -1), (1, 2)))

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        noise = self._unmixed(len(out), rng).astype(np.float32)
        root, fit = self._root.astype(np.float32), self._fit.astype(np.float32)

        def rows(weights: Array) -> Array:
            return (root + np.tensordot(weights, self._moves, 1)) @ noise

        def missed(matrices: Array) -> tuple[Array, Array]:
            gaps = self._fitted(matrices) - fit
            return np.vecdot(gaps, gaps) / 2, np.tensordot(2 * gaps, self._probes, 1)

        def objective(weights: Array) -> tuple[Array, Array]:
            values, slopes = loss(missed, 0.0, rows(weights))
            return values, np.tensordot(slopes @ noise.mT, self._moves, ((1, 2), (1, 2)))

        descent = Descent(objective, np.zeros((len(out), len(fit)), np.float32))
        enough = CLOSE**2 * descent.values.mean()
        for _ in range(MAX_STEPS):
            if descent.values.max() <= enough or not descent.advance(1):
                break
        out[...] = gram(rows(descent.points).astype(np.float64))


def _curves(distances: Array) -> Array:
    """Orthonormal functions of distance, a row each, with a value for each pair."""
    apart = distances[distances > 0]
    if not len(apart):
        raise InputError("the positions are all the same")
    least, most = np.quantile(apart, NEAR / (2 * len(distances)) ** 0.5), apart.max()
    count = 1 + math.ceil(math.log(most / least, SCALE_RATIO))
    count = min(count, MOST_SCALES, max(len(distances) // PAIRS_PER_CURVE, 1))
    widths = np.append(np.inf, np.geomspace(most, least, count))
    bells = np.exp(-((distances / widths[:, None]) ** 2))
    # Bells are flat at the top, so the distance itself gives a curve its cusp.
    _, sizes, curves = np.linalg.svd(np.vstack([bells, distances / most]), full_matrices=False)
    return curves[sizes > DISTINCT * sizes[0]]


def _weighted(curves: Array, precision: Array) -> tuple[Array, Array]:
    """Curves whose weights have equal and unrelated errors, and what reads those off a matrix."""
    probes = precision @ curves @ precision
    diagonal(probes)[...] = 0
    mix = np.linalg.inv(np.linalg.cholesky(np.tensordot(curves, probes, ((1, 2), (1, 2)))))
    return np.tensordot(mix, curves, 1), np.tensordot(mix, probes, 1)


def _distances(positions: Any, observed: Observed) -> Array:
    """Between each two variables, from their coordinates or from a matrix of distances."""
    if isinstance(positions, dict):
        positions = pd.DataFrame.from_dict(positions, orient="index")
    if isinstance(positions, pd.Series | pd.DataFrame):
        if words := [*map(str, pd.DataFrame(positions).select_dtypes(exclude="number"))]:
            raise InputError(f"positions must be numbers; move {name_some(words)} to the index")
        positions = Labelled(
            positions.to_numpy(float), unless_counted([*map(str, positions.index)])
        )
    points, labels = positions if isinstance(positions, Labelled) else (positions, None)
    points = read_points(points)
    order = _order(labels, len(points), observed)
    if points.shape == points.T.shape and np.allclose(points, points.T):
        if points.diagonal().any() or points.min() < 0:
            raise InputError(
                "a matrix of distances must be 0 on its diagonal, and nowhere negative"
            )
        return off_diagonal(points[np.ix_(order, order)])
    return pdist(points[order])


def _order(labels: list[str] | None, count: int, observed: Observed) -> Any:
    """Each variable's row: by its label where both sides have labels, and else by its place."""
    wanted = observed.labels
    if labels and wanted:
        labels, wanted = ([normalize("NFC", name) for name in side] for side in (labels, wanted))
        rows = {label: row for row, label in enumerate(distinct(labels))}
        if not (lacking := [label for label in wanted if label not in rows]):
            notify_about("passed over the positions of", sorted(rows.keys() - set(wanted)))
            return [rows[label] for label in wanted]
        if variable_names(None, count) not in (labels, wanted):  # mere numbers name nothing
            raise InputError(f"there is no position for {name_some(lacking)}; check the labels")
    if count != len(observed.used):
        raise InputError(
            f"there are {count:,} positions for {len(observed.used):,} variables; give a row of "
            "coordinates for each"
        )
    return np.flatnonzero(observed.used)
