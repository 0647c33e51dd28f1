"""What every generator, classical or learned, has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from corrgan.arguments import MAX_DIM, Seed, random_stream, require_room, whole_number
from corrgan.matrix.entries import Array


class Generator(ABC):
    """A law on correlation matrices of one size."""

    labels: list[str] | None = None

    def __init__(self, dim: int) -> None:
        self.dim = whole_number("dim", dim, 1, MAX_DIM)

    def sample(self, size: int | None = None, *, rng: Seed = None) -> Array:
        """Draw one `(dim, dim)` matrix, or a `(size, dim, dim)` stack."""
        count = 1 if size is None else whole_number("size", size, 0)
        require_room((count, self.dim, self.dim), "stream it with chunks() or `corrgan sample`")
        matrices = np.empty((count, self.dim, self.dim))
        start = 0
        for chunk in self.chunks(count, rng=rng):
            matrices[start : start + len(chunk)] = chunk
            start += len(chunk)
        return matrices[0] if size is None else matrices

    def chunks(self, size: int, *, rng: Seed = None) -> Iterator[Array]:
        """The matrices of `sample(size, rng=rng)`, a few at a time."""
        stream = random_stream(rng)
        for start in range(0, size, self._block_size):
            block = np.empty((min(self._block_size, size - start), self.dim, self.dim))
            self._fill(block, np.random.default_rng(stream.integers(2**63)))
            yield block

    @property
    def _block_size(self) -> int:
        return max(1, 2**17 // self.dim**2)

    @abstractmethod
    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        """Fill a `(count, dim, dim)` block with draws."""
