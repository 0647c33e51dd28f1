"""The real correlation matrices that some data can give."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import Seed, random_stream, require_room, whole_number
from corrgan.matrix.entries import Array

Blocks = NDArray[np.int64]
Choice = Callable[[int], NDArray[np.int64]]  # for each matrix, one of so many


class Population(ABC):
    """Matrices to draw from, with replacement.

    Attributes:
        dim: The usual number of variables in a matrix.
        labels: Their names, or None where they are drawn at random from more.
        window: Observations per matrix; None for ready-made matrices.
        is_whole: Whether each matrix is a whole recording, so that `window` is only their median.
        max_dim: The most variables that a quarter of the windows offer.
        count: How many different matrices there are; None where subsets make them endless.
        independent: About how many of them share no data.
    """

    dim: int
    labels: list[str] | None
    window: int | None
    is_whole = False
    max_dim: int
    count: int | None
    independent: int

    @staticmethod
    def from_matrices(
        stack: Array, labels: list[str] | None = None, dim: int | None = None
    ) -> "Population":
        """Valid matrices as they are. A smaller `dim` draws random sub-matrices."""
        return _Matrices(stack, labels, dim)

    def sample(
        self, size: int, *, rng: Seed = None, dim: int | None = None, window: int | None = None
    ) -> Array:
        """A `(size, dim, dim)` stack: a random window, then random variables usable in it."""
        return self.draw(size, rng=rng, dim=dim, window=window)[0]

    def draw(
        self,
        size: int,
        *,
        rng: Seed = None,
        dim: int | None = None,
        window: int | None = None,
        places: Array | None = None,
    ) -> tuple[Array, Blocks]:
        """As `sample`, with the subject or the period that each matrix comes from.

        `places` in [0, 1) choose among the windows or matrices, in their order, instead of chance.
        """
        dim = self.dim if dim is None else whole_number("dim", dim, 1)
        require_room((whole_number("size", size, 0), dim, dim), "draw fewer at a time")
        matrices, stream = np.empty((size, dim, dim)), random_stream(rng)

        def choose(count: int) -> Blocks:
            if places is None:
                return stream.integers(count, size=size)
            return (places * count).astype(np.int64)

        return matrices, self._fill(matrices, choose, stream, window)

    @abstractmethod
    def every(self) -> tuple[Array, Blocks]:
        """Each of the `count` matrices once, in order, and their blocks."""

    @abstractmethod
    def _fill(
        self, out: Array, choose: Choice, rng: np.random.Generator, window: int | None
    ) -> Blocks: ...


class _Matrices(Population):
    window = None

    def __init__(self, stack: Array, labels: list[str] | None, dim: int | None) -> None:
        self._stack = stack
        self.independent, self.max_dim = stack.shape[:2]
        self.dim = self.max_dim if dim is None else whole_number("dim", dim, 2, self.max_dim)
        whole = self.dim == self.max_dim
        self.labels = labels if whole else None
        self.count = len(stack) if whole else None

    def every(self) -> tuple[Array, Blocks]:
        return self._stack, np.arange(len(self._stack))

    def _fill(
        self, out: Array, choose: Choice, rng: np.random.Generator, window: int | None
    ) -> Blocks:
        dim = whole_number("dim", out.shape[-1], 1, self.max_dim)
        chosen = choose(len(self._stack))
        if dim == self.max_dim:
            self._stack.take(chosen, axis=0, out=out, mode="clip")
            return chosen
        for matrix, position in zip(out, chosen, strict=True):
            subset = rng.choice(self.max_dim, dim, replace=False)
            matrix[...] = self._stack[position][np.ix_(subset, subset)]
        return chosen
