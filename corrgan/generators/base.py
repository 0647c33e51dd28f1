"""What every generator, classical or learned, has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from corrgan.arguments import MAX_DIM, Seed, random_stream, require_room, whole_number
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import map_on_threads, worker_count

MAX_SIZE = 10**9
BLOCK_ENTRIES = 2**17  # 1 MB, so that a block is built inside the processor's cache
CHUNK_ENTRIES_PER_WORKER = 2**20
MAX_CHUNK_ENTRIES = 2**27

Fill = Callable[[Array, np.random.Generator], None]


class Generator(ABC):
    """A law on correlation matrices of one size.

    Matrices are drawn in blocks of a fixed size, each from its own seed, so a result depends
    neither on the number of threads nor on whether it was streamed.
    """

    labels: list[str] | None = None

    def __init__(self, dim: int) -> None:
        self.dim = whole_number("dim", dim, 1, MAX_DIM)

    def sample(self, size: int | None = None, *, rng: Seed = None) -> Array:
        """Draw one `(dim, dim)` matrix, or a `(size, dim, dim)` stack."""
        return self._sample(self._fill, size, rng)

    def chunks(self, size: int, *, rng: Seed = None) -> Iterator[Array]:
        """The matrices of `sample(size, rng=rng)`, a few at a time."""
        size = whole_number("size", size, 0, MAX_SIZE)
        stream = random_stream(rng)
        block_entries = self._block_size * self.dim**2
        blocks = worker_count() * max(1, CHUNK_ENTRIES_PER_WORKER // block_entries)
        step = self._block_size * max(1, min(blocks, MAX_CHUNK_ENTRIES // block_entries))
        return (
            self._draw(self._fill, min(step, size - start), size, stream)
            for start in range(0, size, step)
        )

    @property
    def _block_size(self) -> int:
        return max(1, BLOCK_ENTRIES // self.dim**2)

    @abstractmethod
    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        """Fill a `(count, dim, dim)` block with draws. Several threads may call this at once."""

    def _sample(self, fill: Fill, size: int | None, rng: Seed) -> Array:
        count = 1 if size is None else whole_number("size", size, 0, MAX_SIZE)
        require_room((count, self.dim, self.dim), "stream it with chunks() or `corrgan sample`")
        matrices = self._draw(fill, count, count, random_stream(rng))
        return matrices[0] if size is None else matrices

    def _draw(self, fill: Fill, count: int, total: int, stream: np.random.Generator) -> Array:
        """The next `count` matrices of a request for `total`."""
        out = np.empty((count, self.dim, self.dim))
        step = self._block_size
        if total > step:
            blocks = [out[start : start + step] for start in range(0, count, step)]
            seeds = stream.integers(2**63, size=len(blocks))
            map_on_threads(
                lambda block, seed: fill(block, np.random.default_rng(seed)), blocks, seeds
            )
        elif total:
            fill(out, stream)
        return out
