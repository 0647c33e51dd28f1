"""The statistics of a bounded number of real matrices, measured once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from corrgan.gan.features import REGIME_SIZE, regime
from corrgan.gan.settings import Shape
from corrgan.gan.halves import Measure, in_halves
from corrgan.training.matrices.stream import MatrixStream, require_variety


class Cache(NamedTuple):
    """A row for each training matrix of one shape."""

    regimes: Tensor
    features: Tensor


def measured(
    stream: MatrixStream,
    shapes: list[Shape],
    seed: int,
    measure: Measure,
    observe: Callable[[Tensor], None] | None = None,
) -> list[Cache]:
    """A cache for each shape. `observe` is shown each chunk of the first window as it passes."""
    caches: dict[Shape, Cache] = {}
    for window in dict.fromkeys(shape.window for shape in shapes):
        alike = [shape for shape in shapes if shape.window == window]
        rng = np.random.default_rng([seed, window])
        caches |= _at_one_window(stream, alike, rng, measure, observe)
        observe = None
    return [caches[shape] for shape in shapes]


def _at_one_window(
    stream: MatrixStream,
    shapes: list[Shape],
    rng: np.random.Generator,
    measure: Measure,
    observe: Callable[[Tensor], None] | None,
) -> dict[Shape, Cache]:
    """Smaller shapes are sub-matrices of the largest, and share its regimes."""
    parts = []
    rows: dict[Shape, list[Tensor]] = {shape: [] for shape in shapes}
    whole = next((rows[shape] for shape in shapes if shape.dim == stream.dim), None)
    for chunk in stream.chunks(shapes[0].window, rng):
        matrices = torch.from_numpy(chunk).float()
        if observe:
            observe(matrices)
        for shape, found in rows.items():
            subset = np.sort(rng.choice(stream.dim, shape.dim, replace=False))
            found.append(in_halves(measure, matrices[:, subset][:, :, subset]))
        parts.append(whole[-1][:, :REGIME_SIZE] if whole else regime(matrices))
    regimes = torch.cat(parts)
    require_variety(regimes[: stream.real].numpy())
    return {shape: Cache(regimes, torch.cat(found)) for shape, found in rows.items()}
