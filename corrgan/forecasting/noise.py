"""Where a future's chance comes from, so that a scenario can lean on it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from corrgan.generators.normals import normals as exact_normals

Noise = Callable[..., Tensor]  # from a shape, to normals of shape `(case, draw, *shape)`


def normals(rng: torch.Generator, *shape: int) -> Tensor:
    """With their whole tails, which a table lacks, and faster than torch's on a CPU."""
    if rng.device.type != "cpu":
        return torch.randn(shape, generator=rng, device=rng.device)
    stream = np.random.Generator(np.random.SFC64(int(torch.randint(2**62, (), generator=rng))))
    return torch.from_numpy(exact_normals(shape, stream, np.float32))
