"""The square roots of real matrices: their mean, their principal patterns, and the rest."""

import numpy as np
import torch
from torch import Tensor

from corrgan.data.population import Blocks
from corrgan.mixture.law import Triangle
from corrgan.networks.devices import on_two_threads
from corrgan.networks.primitives import product, upper_entries
from corrgan.training.matrices.noise import ZERO
from corrgan.training.matrices.stream import MatrixStream, require_variety

MAX_SCORES = 48
PATTERN_VALUES = 2**21  # in a checkpoint, for each window
SOURCES_PER_SCORE = 5
FOLDS = 4
OWN_PATTERN = 0.6
UNUSUAL = 1.3  # times the median distance from the mean
PROBED = 256
FEWEST_ENTRIES = 10  # with fewer, independent matrices crowd as overlapping windows do


class Roots:
    """Of the training matrices of one window.

    Attributes:
        sources: For each matrix a number from 0, in random order. Repeats of a matrix share one,
            and so do a subject's matrices; whatever is tested on unseen data hides them together.
        independent: About how many share no data, which overlapping windows do.
        scores: On the patterns, shrunk to the spread that an unseen matrix has along each. At
            their full size, a few matrices' patterns would add up to those matrices again.
        rest_sizes: For each matrix, the mean square of what the patterns leave.
        singles_out: Whether the patterns would give away a source that is unlike the others.
    """

    def __init__(
        self, stream: MatrixStream, window: int, subjects: Blocks | None, rng: np.random.Generator
    ) -> None:
        """`subjects` says whose each block of the data is, if that is known."""
        self.window, self.dim, self.triangle = window, stream.dim, Triangle(stream.dim)
        drawn = stream.draws(window, rng)
        parts = on_two_threads(lambda part: (*self.measure(part[0]), part[1]), drawn)
        self.entries, self.spectra, roots, blocks = (
            torch.cat([torch.as_tensor(part) for part in each]) for each in zip(*parts, strict=True)
        )
        del parts
        require_variety(self.entries.numpy())
        marks = self.entries[:, :64].round(decimals=5)
        names = marks if subjects is None else torch.tensor(subjects)[blocks]
        self.sources = _numbered(names, rng)
        self.count, population = int(self.sources.max()) + 1, stream.population
        if population.window:
            self.independent = population.independent * population.window // window
        else:
            self.independent = _unshared(self.entries, self.sources)
        self.mean = roots.mean(0)
        self._take_apart(roots.sub_(self.mean))

    @property
    def overlap(self) -> bool:
        """Whether different sources share data."""
        return self.independent < self.count

    @property
    def explained(self) -> float:
        """The share of the roots' variation that the patterns carry."""
        scores, rest = self.scores.square().sum(), self.rest_sizes.sum() * self.triangle.size
        return float(scores / (scores + rest))

    @property
    def unexplained(self) -> float:
        """The share of a matrix's trace that comes from neither the mean root nor its patterns."""
        return float(self.triangle.unpack(self.rest.square().mean(0)).sum() / self.dim)

    def measure(self, matrices: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """The entries, the eigenvalues and the packed roots."""
        stack = torch.from_numpy(matrices).float()
        values, vectors = torch.linalg.eigh(stack)
        values *= values > ZERO * values[:, -1:].sqrt()
        rank = int(values.count_nonzero(dim=1).max())
        halves = vectors[..., -rank:] * values[:, None, -rank:] ** 0.25
        return upper_entries(stack), values, self.triangle.pack(product(halves, halves.mT))

    def _take_apart(self, deviations: Tensor) -> None:
        """Into scores on patterns, and the rest, which overwrites them."""
        most = min(MAX_SCORES, self.entries.shape[1], PATTERN_VALUES // self.triangle.size)
        count = min(most, self.count // SOURCES_PER_SCORE)
        self.patterns = _principal(deviations, count)
        is_partial = 0 < count < self.entries.shape[1]
        kept = self._unseen_share(deviations, count) if is_partial else torch.ones(count)
        scores = deviations @ self.patterns.T
        self.singles_out = _singles_out(scores, deviations, self.sources)
        self.scores, self.overlaps = scores * kept.sqrt(), 1 - (1 - kept).sqrt()
        self.rest = deviations.addmm_(scores * self.overlaps, self.patterns, alpha=-1)
        self.rest_sizes = self.rest.norm(dim=1).square() / self.triangle.size

    def _unseen_share(self, roots: Tensor, count: int) -> Tensor:
        """Each pattern's variance in matrices that did not help to find it, over that in those."""
        seen, unseen = torch.zeros(2, count)
        if roots.shape[1] > 2 * len(roots):  # shorter rows with the same products do as well
            values, vectors = torch.linalg.eigh(product(roots, roots.T))
            roots = vectors * values.clamp(min=0).sqrt()
        for fold in range(FOLDS):
            hidden = self.sources % FOLDS == fold
            known = roots[~hidden]
            scores = roots @ _principal(known.sub_(known.mean(0)), count).T
            squares = (scores - scores[~hidden].mean(0)).square()
            seen, unseen = seen + squares[~hidden].mean(0), unseen + squares[hidden].mean(0)
        return (unseen / (seen + 1e-20)).clamp(max=1)


def _numbered(names: Tensor, rng: np.random.Generator) -> Tensor:
    """Numbers from 0, in random order. Equal names get the same one."""
    distinct, positions = names.unique(dim=0, return_inverse=True)
    return torch.from_numpy(rng.permutation(len(distinct)))[positions]


def _singles_out(scores: Tensor, deviations: Tensor, sources: Tensor) -> bool:
    """Whether a source has most of a pattern to itself, and lies far from every other.

    The first and last of overlapping windows have patterns too, but share them with neighbours.
    """
    squares, sizes = scores.square(), deviations.norm(dim=1)
    leverage = sources.bincount((squares / (squares.sum(0) + 1e-20)).sum(1))
    held = squares.sum(1) > OWN_PATTERN * sizes**2
    suspects = held & (leverage[sources] > OWN_PATTERN) & (sizes > UNUSUAL * sizes.median())
    distances = torch.cdist(scores[suspects], scores)
    distances[sources[suspects, None] == sources] = torch.inf
    return bool((distances > OWN_PATTERN * sizes[suspects, None]).all(1).any())


def _unshared(entries: Tensor, sources: Tensor) -> int:
    """About how many of some ready-made matrices share no data, if they are overlapping windows.

    The squared distance to a window's k-th neighbour grows as k does while the two overlap,
    whatever the noise is like. Among independent matrices it hardly grows.
    """
    distinct = entries[np.unique(sources, return_index=True)[1]]
    count = len(distinct)
    if entries.shape[1] < FEWEST_ENTRIES:
        return count
    squares = torch.cdist(distinct[:PROBED], distinct).square().sort().values
    for rank in range(2, count // 2):
        if (squares[:, 2 * rank] / squares[:, rank]).median() < 2**0.5:
            return 3 * count // (2 * rank - 1)  # right to a factor of about 2
    return min(count, 4)


def _principal(rows: Tensor, count: int) -> Tensor:
    directions = torch.svd_lowrank(rows, min(count + 16, *rows.shape))[2]
    return directions[:, :count].T.contiguous()
