"""Working through a stack in cache-sized blocks."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from corrgan.matrix.entries import Array

BLOCK_ENTRIES = 2**16


def blocks(stack: Array) -> Iterator[Array]:
    size = max(1, BLOCK_ENTRIES // stack.shape[-1] ** 2)
    return (stack[start : start + size] for start in range(0, len(stack), size))


def by_blocks(function: Callable[[Array], Array], stack: Array) -> Array:
    """`function(stack)`, for a function of each matrix, with small temporaries on every core."""
    parts = list(blocks(stack))
    if len(parts) == 1:
        return function(stack)
    from threadpoolctl import ThreadpoolController

    blas = ThreadpoolController().select(user_api="blas")
    # The blocks take over BLAS's threads, so a user's cap on those holds here too.
    workers = max((library["num_threads"] for library in blas.info()), default=1)
    with blas.limit(limits=1), ThreadPoolExecutor(workers) as pool:
        return np.concatenate(list(pool.map(function, parts)))
