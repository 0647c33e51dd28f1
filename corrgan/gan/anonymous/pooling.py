"""What several subsets of one window share, and how they differ.

The mean of their statistics is the window's regime, which thus depends on no one subset.
"""

import torch
from torch import Tensor

from corrgan.gan.critics import FLOOR, OUTLYING
from corrgan.gan.measured import Cache
from corrgan.networks.layers import Whitening
from corrgan.training.matrices.settings import Shape
from corrgan.training.matrices.stream import MatrixStream

WIDER = 1.2  # the variables at hand, over those in a matrix
FEWEST_SUBSETS = 4
PAIRING_FLOOR = 0.001


def has_subsets(stream: MatrixStream) -> bool:
    """Whether each window is drawn often, and with other variables each time."""
    is_wide = stream.population.max_dim >= WIDER * stream.dim
    return is_wide and stream.count >= FEWEST_SUBSETS * stream.windows


def at_window_regimes(
    shapes: list[Shape], caches: list[Cache], windows: int, details: int
) -> list[Cache]:
    """The largest shape of each length of window gives all of that length their regimes."""
    pairs = list(zip(shapes, caches, strict=True))
    largest = {shape.window: cache for shape, cache in sorted(pairs, key=lambda pair: pair[0].dim)}
    regimes = {length: _regimes(cache, windows, details) for length, cache in largest.items()}
    return [cache._replace(regimes=regimes[shape.window]) for shape, cache in pairs]


def pooled(rows: Tensor, windows: int) -> Tensor:
    """Each row replaced by the mean of its window's. The rows take the windows in turn."""
    owners = torch.arange(len(rows)) % windows
    sums = rows.new_zeros(windows, rows.shape[1]).index_add_(0, owners, rows)
    return (sums / owners.bincount()[:, None])[owners]


def _regimes(cache: Cache, windows: int, details: int) -> Tensor:
    """The windows' regimes, and the leading components of what else sets them apart."""
    whitening = Whitening(cache.features.shape[1], OUTLYING).fit(cache.features, FLOOR)
    regimes, rest = (pooled(rows, windows) for rows in (cache.regimes, whitening(cache.features)))
    known, rest = (rows.double() - rows.mean(0) for rows in (regimes, rest))
    rest -= known @ (torch.linalg.pinv(known) @ rest)
    components = torch.linalg.eigh(rest.T.cov())[1][:, -details:]
    # A resumed run must find the same axes, and LAPACK's signs depend on the processor.
    components *= components.gather(0, components.abs().argmax(0, keepdim=True)).sign()
    return torch.cat([regimes, (rest @ components).float()], dim=1)


def scales_within_windows(rows: Tensor, windows: int) -> Whitening:
    """Errors in units of how much one window's subsets differ.

    Against the spread of all windows, a miss in the mean entry would count for almost nothing.
    """
    whitening = Whitening(rows.shape[1], OUTLYING)
    return whitening.fit(rows, PAIRING_FLOOR, lambda scores: scores - pooled(scores, windows))
