"""Working through a stack in cache-sized batches."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array
from corrgan.matrix.threads import map_on_threads

BATCH_ENTRIES = 2**16


def batches(stack: Array) -> list[Array]:
    size = max(1, BATCH_ENTRIES // stack.shape[-1] ** 2)
    return [stack[start : start + size] for start in range(0, len(stack), size)]


def by_batches(function: Callable[[Array], NDArray], stack: Array) -> NDArray:
    """`function(stack)`, for a function of each matrix, with small temporaries on every core."""
    parts = batches(stack)
    return np.concatenate(map_on_threads(function, parts)) if len(parts) > 1 else function(stack)
