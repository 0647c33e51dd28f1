"""Standard normals by the ziggurat (Marsaglia and Tsang 2000), a whole array at a time.

Layers of equal area cover the density. A point in a random layer nearly always lies under the next
layer too, and so under the density; only the other 0.4% need a closer look. The law is exact, and
NumPy's own ziggurat takes twice as long, since it branches on every draw.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array

FEW = 16_000  # below this, one call to NumPy's sampler beats thirty vectorised ones
LAYERS = 1024
TAIL = 4.039644  # where the base layer ends, if that many are just to cover the peak
PIECE = 2**15  # values at a time, so that the temporaries stay in the cache


def normals(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    count = math.prod(shape)
    if count < FEW:
        return rng.standard_normal(shape)
    widths = _layers()[0]
    scales = widths / 2**63
    # The lowest bits of each word choose the layer, and the word with its sign the place in it.
    words = np.random.SFC64(rng.integers(2**63)).random_raw(count).view(np.int64)
    values, doubtful, their_layers = words.view(np.float64), [], []
    for start in range(0, count, PIECE):
        piece = slice(start, start + PIECE)
        layers = words[piece] & (LAYERS - 1)
        np.multiply(words[piece].astype(np.float64), scales.take(layers), out=values[piece])
        places = np.flatnonzero(np.abs(values[piece]) >= widths[1:].take(layers))
        doubtful.append(start + places)
        their_layers.append(layers[places])
    places = np.concatenate(doubtful)
    values[places] = _settled(values[places], np.concatenate(their_layers), rng)
    return values.reshape(shape)


def _settled(values: Array, layers: NDArray[np.int64], rng: np.random.Generator) -> Array:
    """Points above the density are replaced by fresh normals.

    The base layer's overhang stands for the tail, under the cover x / TAIL times the density.
    """
    heights, (share, depth) = _layers()[1], rng.random((2, len(values)))
    far = np.sqrt(TAIL**2 - 2 * np.log1p(-depth))
    height = heights[layers] + share * (heights[layers + 1] - heights[layers])
    under = np.where(layers == 0, share * far < TAIL, height < np.exp(-(values**2) / 2))
    values = np.where(layers == 0, np.copysign(far, values), values)
    return np.where(under, values, rng.standard_normal(len(values)))


@functools.cache
def _layers() -> tuple[Array, Array]:
    """Each layer's half-width and the height of its floor, then those of the top's ceiling."""
    widths, heights = [TAIL + 1 / TAIL, TAIL], [0.0, math.exp(-(TAIL**2) / 2)]
    area = widths[0] * heights[1]
    while len(widths) <= LAYERS:
        heights.append(heights[-1] + area / widths[-1])
        widths.append(math.sqrt(max(0.0, -2 * math.log(heights[-1]))))
    return np.array(widths), np.array(heights)
