"""Standard normals by McFarland's (2016) ziggurat, a whole array at a time.

Layers of equal area lie wholly under the density, so a point in one needs no test. The other 0.3%
of the draws fall in boxes that cover what the layers leave. The law is exact, and NumPy's own
ziggurat takes twice as long, since it branches on every draw.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from corrgan.matrix.entries import Array

FEW = 16_000  # below this, one call to NumPy's sampler beats twenty vectorised ones
SLOTS = 2048  # one for each layer, and the last few for the boxes
AREA = 1.0017 * math.sqrt(math.pi / 2) / SLOTS  # of a slot; the boxes stick out above the density
PIECE = 2**15  # values at a time, so that the temporaries stay in the cache


class Ziggurat(NamedTuple):
    scales: Array  # each slot's half-width over 2⁶³, or NaN if it stands for the boxes
    boxes: Array  # a column for each: its left edge, width, floor and height
    ends: Array  # the running share of the boxes in their slots' area, but for the last


def normals(shape: tuple[int, ...], rng: np.random.Generator, dtype: Any = np.float64) -> Array:
    count = math.prod(shape)
    if count < FEW:
        return rng.standard_normal(shape, dtype)
    source, values = np.random.SFC64(rng.integers(2**63)), np.empty(count, dtype)
    size = values.itemsize
    scales = (_ziggurat().scales * 2.0 ** (64 - 8 * size)).astype(dtype)
    for start in range(0, count, PIECE):
        piece = values[start : start + PIECE]
        # The lowest bits of each word choose the slot, and the word with its sign the place in it.
        words = source.random_raw(-(-piece.nbytes // 8)).view(f"i{size}")[: len(piece)]
        piece[...] = words
        words &= SLOTS - 1
        piece *= scales.take(words)
    places = np.flatnonzero(np.isnan(values))
    values[places] = _from_boxes(len(places), rng)
    return values.reshape(shape)


def _from_boxes(count: int, rng: np.random.Generator) -> Array:
    """Points in the boxes, with a fresh normal in place of each that lies above the density."""
    choice, across, up = rng.random((3, count))
    box = _ziggurat().ends.searchsorted(choice)
    left, width, floor, height = _ziggurat().boxes.take(box, axis=1)
    in_tail = box == 0
    values = np.where(in_tail, np.sqrt(left**2 - 2 * np.log1p(-across)), left + across * width)
    under = np.where(in_tail, up * values < left, floor + up * height < np.exp(values**2 / -2))
    fresh = rng.standard_normal(count)
    return np.where(under, np.copysign(values, fresh), fresh)


@functools.cache
def _ziggurat() -> Ziggurat:
    """Layers hang from corners (x, y) on the density exp(-x² / 2), from the peak downwards."""
    corners, level = [(0.0, 1.0)], 1 - AREA ** (2 / 3)  # the top layer is about as tall as the cap
    while level > 0:
        corners.append((math.sqrt(-2 * math.log(level)), level))
        level -= AREA / corners[-1][0]
    x, y = np.transpose(corners)
    layers = x[1:-1]
    scales = np.pad(layers / 2**63, (0, SLOTS - len(layers)), constant_values=np.nan)
    tail = x[-1], 1 / x[-1], 0, y[-1]  # of the area of the cover x / left times the density
    base = 0, x[-1], 0, y[-1]
    wedges = x[:-1], np.diff(x), y[1:], -np.diff(y)
    spare = 0, 0, 1, 0  # above the peak, so that what is left of the slots is refused
    boxes = np.column_stack([tail, base, wedges, spare])
    ends = np.cumsum(boxes[1] * boxes[3])[:-1] / ((SLOTS - len(layers)) * AREA)
    return Ziggurat(scales, boxes, ends)
