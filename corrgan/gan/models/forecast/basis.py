"""The axes of a history's correlations, and what can be trusted along and between them."""

import numpy as np

from corrgan.matrix.entries import Array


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
