"""The losses that need no critic."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from corrgan.gan.batch import Batch
from corrgan.gan.critics import statistics_of, whitening_of
from corrgan.gan.edges import EdgeMoments, centred_entries, edge_loss
from corrgan.gan.features import BROAD_SIZE, Measure, detailed_features
from corrgan.networks.base import Request
from corrgan.networks.layers import Whitening

# In the validation score, whatever they are in training, so that any two runs can be compared.
VALIDATION_WEIGHTS = {"pairing": 1.0, "regime": 3.0, "edges": 40.0}
# Beside the paired loss: the laws of all statistics, and once more those of entries and spectra.
MARGINAL_WEIGHT, BROAD_WEIGHT = 30.0, 40.0


class Loss(nn.Module, ABC):
    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight

    @abstractmethod
    def forward(self, real: Batch, fake: Batch) -> Tensor: ...


class StatisticsLoss(Loss):
    """How far the fakes' statistics lie from the real ones'. `of` makes one for some data.

    Each shape has one of the `scales`, which whitens as many of the first statistics as it knows.
    `paired` fakes were drawn two at each real matrix's regime.
    """

    def __init__(
        self, weight: float, measure: Measure, scales: Sequence[Whitening], paired: bool = False
    ) -> None:
        super().__init__(weight)
        self.measure, self.scales, self.paired = measure, nn.ModuleList(scales), paired

    @classmethod
    def of(cls, matrices: Any, weight: float = 1.0) -> Self:
        """From a few hundred real matrices, or more."""
        return cls(weight, detailed_features, [whitening_of(statistics_of(matrices))])

    def forward(self, real: Batch | Tensor, fake: Batch | Tensor) -> Tensor:
        real, fake = Batch.of(real), Batch.of(fake)
        scale: Any = self.scales[real.shape]
        rows = (scale(each.measured(self.measure)[:, : len(scale.centre)]) for each in (real, fake))
        return (energy_score if self.paired else energy_distance)(*rows)


class MarginalLoss(StatisticsLoss):
    """The paired loss, and how far the law of each single statistic is from the real one.

    A distance among so many statistics sees little but their means and their total spread, so too
    much spread in the broad ones could make up for too little in the others.
    """

    def __init__(self, weight: float, measure: Measure, scales: Sequence[Whitening]) -> None:
        super().__init__(weight, measure, scales, paired=True)
        axes = [torch.linalg.eigh(scale.matrix)[1] for scale in scales]
        self.register_buffer("axes", torch.stack(axes))

    def forward(self, real: Any, fake: Any) -> Tensor:
        rows = [self._coordinates(each.measured(self.measure), real.shape) for each in (real, fake)]
        broad = marginal_distance(*(each[:, :BROAD_SIZE] for each in rows))
        marginals = MARGINAL_WEIGHT * marginal_distance(*rows) + BROAD_WEIGHT * broad
        return super().forward(real, fake) + marginals

    def _coordinates(self, rows: Tensor, shape: int) -> Tensor:
        """The statistics, the same whitened, and their principal components."""
        scale: Any = self.scales[shape]
        white = scale(rows)
        return torch.cat([scale.scores(rows), white, white @ self.get_buffer("axes")[shape]], dim=1)


class EdgeLoss(Loss):
    """The error in each entry's mean and spread, which ties the entries to their labels."""

    means: Tensor
    variances: Tensor

    def __init__(self, weight: float, moments: EdgeMoments) -> None:
        super().__init__(weight)
        self.register_buffer("means", moments.means())
        self.register_buffer("variances", moments.variances())

    def forward(self, real: Batch, fake: Batch) -> Tensor:
        if real.shape:  # the moments are those of the first window
            return self.means.new_zeros(())
        in_pairs = fake.whole()[: fake.count // 2 * 2]
        return edge_loss(centred_entries(in_pairs) - self.means, self.variances)


class LikelihoodLoss(Loss):
    """How unlikely the real series are, for each variable, under the `expected` correlations.

    This is the Gaussian likelihood, in which every pair of variables counts.
    """

    def __init__(self, weight: float, expected: Callable[[Any, Request], Tensor]) -> None:
        super().__init__(weight)
        self.expected = expected

    def forward(self, real: Batch, fake: Batch) -> Tensor:
        expected = self.expected(real.regimes, real.request)
        with torch.no_grad():  # the known gradient is much cheaper than autograd's
            root = torch.linalg.cholesky(expected)
            precision = torch.cholesky_inverse(root)
            ratio = precision @ real.whole()
            loss = (2 * root.diagonal(0, 1, 2).log() + ratio.diagonal(0, 1, 2)).mean()
            slope = precision - ratio @ precision
        return loss + (slope * (expected - expected.detach())).sum(-1).mean()


class OwnLoss(Loss):
    """A user's function of as many real as generated matrices."""

    def __init__(self, function: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__(1.0)
        self.function = function

    def forward(self, real: Batch, fake: Batch) -> Tensor:
        return self.function(real.whole().repeat(fake.count // real.count, 1, 1), fake.whole())


def energy_distance(real: Tensor, fake: Tensor) -> Tensor:
    """Between two sets of rows, but for the real ones' own term, which no generator can change."""
    return torch.cdist(fake, real).mean() - torch.pdist(fake).mean() / 2


def marginal_distance(real: Tensor, fake: Tensor) -> Tensor:
    """Half the energy distance along each column, averaged. Each real row has two fakes.

    Rows of one regime are left out: they are more alike than independent draws would be.
    """
    real, regimes = real.repeat(2, 1), torch.arange(len(fake), device=fake.device) % len(real)
    across, fakes, reals = (
        torch.cdist(*pair, p=1) for pair in ((fake, real), (fake, fake), (real, real))
    )
    return (across - (fakes + reals) / 2)[regimes[:, None] != regimes].mean() / real.shape[1]


def energy_score(real: Tensor, fake: Tensor) -> Tensor:
    """How far two fakes per regime lie from its real matrices, less how far they lie apart.

    The second term makes it least at the true spread, where a plain distance would reward none.
    """
    pair = fake.unflatten(0, (2, -1))
    misses = pair - real.unflatten(0, (-1, 1, pair.shape[1]))
    return misses.norm(dim=-1).mean() - (pair[0] - pair[1]).norm(dim=-1).mean() / 2
