"""The axes of a history's correlations, and what can be trusted along and between them."""

import numpy as np

from corrgan.matrix.entries import Array, diagonal


class Basis:
    """Of a time-by-asset table of scores with variance 1. `History` says what the rest are.

    Attributes:
        membership: `(asset, axis)`: the squared axes.
        along: The rows along each axis, over its spread.
        shocks: Those turned back onto the assets, which they leave uncorrelated.
        market: Each asset's loading on the first axis.
        support: `(view, axis)`: how far strong pairs bear out each axis.
    """

    def __init__(self, scores: Array, weights: Array, cubed_share: float) -> None:
        self.matrix = basis_matrix(scores, weights, cubed_share)
        values, axes = (each[..., ::-1].copy() for each in np.linalg.eigh(self.matrix))
        self.values, self.membership = values.clip(min=1e-9), axes**2
        largest = axes[self.membership.argmax(axis=0), np.arange(len(axes))]
        self.axes = axes = axes * np.sign(largest)  # whatever signs LAPACK chose
        self.along = scores @ axes
        self.variances = unseen_variances(self.along**2, self.values, weights, cubed_share)
        self.spreads = spreads = np.sqrt(self.variances)
        self.along /= spreads
        self.shocks = self.along @ axes.T
        self.market = axes[:, 0] * spreads[0]
        self.unique = (self.membership @ (1 / self.variances)) ** -0.5

        single = axes.astype(np.float32)
        links = single.T @ strong_pairs(self.matrix, self.market, float(weights @ weights)) @ single
        self.support = diagonal(links) / (self.variances + 0.1)
        diagonal(links)[...] = 0
        links /= (spreads[:, None] * (spreads[:, None] + spreads)).astype(np.float32)
        self.links = np.tanh(links, out=links)


def basis_matrix(scores: Array, weights: Array, cubed_share: float) -> Array:
    """Weighted correlations, blended with their cubes.

    Cubing keeps strong links and drops noise. With more assets than rows it also fills the null
    space, where a pair of twins would otherwise be lost.
    """
    rows = scores * np.sqrt(weights)[:, None]
    matrix = rows.T @ rows
    return matrix * (1 - cubed_share + cubed_share * matrix**2)


def unseen_variances(squares: Array, values: Array, weights: Array, cubed_share: float) -> Array:
    """The variance along each axis of a row that had no part in choosing the axes.

    Leaving a row out changes the resolvent by rank one, so all rows are left out in turn at the
    cost of one product. The resolvent's imaginary part picks the axes near each eigenvalue.
    """
    blur = max(0.1, len(values) ** -0.5 / 2)
    resolvent = 1 / (values * (1 - 1j * blur) - values[:, None])
    real, imaginary = (squares @ part.copy() for part in (resolvent.real, resolvent.imag))
    pull = (1 - cubed_share) * weights[:, None]
    unseen = imaginary / ((1 + pull * real) ** 2 + (pull * imaginary) ** 2)
    return (values * (weights @ unseen) / (values @ resolvent.imag)).clip(min=1e-8)


def strong_pairs(matrix: Array, market: Array, noise: float) -> Array:
    """Three views of the correlations beyond the market's, which favour the few large ones.

    They are in single precision, as the network is: turning them onto the axes is the dearest
    step of a wide forecast.
    """
    residual = (matrix - np.outer(0.97 * market, market)).astype(np.float32)
    sizes = np.sqrt(residual.diagonal().clip(min=0.03))
    sides = sizes * np.tanh(5 * market, dtype=np.float32)
    relative = np.abs(residual) / np.outer(sizes, sizes)
    squares = np.square(relative)
    signed, aligned = residual * relative, squares * np.outer(sides, sides)
    return np.array([signed, aligned, residual * squares / (squares + 9 * noise)])


def turns(along: Array, squares: Array, memories: Array, leading: int) -> Array:
    """The correlations of the leading axes with all the others, under each row of `memories`."""
    products = (memories[:, None] * along[:, :leading].T) @ along
    sizes = np.sqrt(memories @ squares + 0.01)
    products /= sizes[:, :leading, None] * sizes[:, None]
    return products * (1 - np.eye(*products.shape[1:]))
