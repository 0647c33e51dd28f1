"""The layers that every generator ends in: draw series, then project them onto a valid matrix."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.matrix.entries import from_factor, unit_rows
from corrgan.networks.primitives import gram, randn

SMALLEST_SCALE = 1e-3
CACHED_VALUES = 2**15


def perceptron(*widths: int, gain: float = 1.0) -> nn.Sequential:
    """SiLU layers. A small `gain` on the last one makes a network start where it is told to."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths[:-1]):
        layers += [nn.Linear(inputs, outputs), nn.SiLU()]
    last = nn.Linear(widths[-2], widths[-1])
    last.weight.data *= gain
    last.bias.data.zero_()
    return nn.Sequential(*layers, last)


def project(series: Tensor) -> Tensor:
    """The projection layer: the correlation matrices of `(..., dim, length)` series.

    A Gram matrix of unit rows is positive semi-definite with a unit diagonal, whatever the
    weights before it, and gradients pass through.
    """
    centred = series - series.mean(-1, keepdim=True)
    return unit_diagonal(centred @ centred.mT)


def project_exactly(series: Tensor, centre: bool = True) -> Tensor:
    """In float64, since float32 would leave a singular matrix with eigenvalues of -1e-7."""
    if series.requires_grad or not series.is_cpu:
        series = series.double()
        return project(series) if centre else unit_diagonal(series @ series.mT)
    # NumPy computes half of a symmetric product, and a few matrices at a time stay in the cache.
    count, dim, length = series.shape
    rows, matrices = series.detach().numpy(), np.empty((count, dim, dim))
    step = max(1, CACHED_VALUES // (dim * length))
    for start in range(0, count, step):
        exact = rows[start : start + step].astype(np.float64, order="C")
        if centre:
            exact -= exact.mean(axis=-1, keepdims=True)
        from_factor(unit_rows(exact, out=exact), matrices[start : start + step])
    return torch.from_numpy(matrices)


def unit_diagonal(covariances: Tensor) -> Tensor:
    scale = covariances.diagonal(dim1=-2, dim2=-1).rsqrt()
    return covariances * (scale[..., :, None] * scale[..., None, :])


def repaired(images: Tensor) -> Tensor:
    """The nearest correlation matrices to the upper triangles of any square `images`."""
    from corrgan.matrix.nearest import nearest

    return torch.from_numpy(nearest(mirrored(images).detach().cpu().double().numpy()))


def mirrored(images: Tensor) -> Tensor:
    upper = images.triu(1)
    return upper + upper.mT + torch.eye(images.shape[-1], device=images.device)


def _squashed(covariances: Tensor) -> Tensor:
    """What stands in for `project` to show its worth: the covariances' tanh, which is not valid."""
    return (covariances / covariances.diagonal(dim1=1, dim2=2).mean(1)[:, None, None]).tanh()


class Whitening(nn.Module):
    """Uncorrelated coordinates, in which a narrow direction counts as much as a wide one."""

    centre: Tensor
    scale: Tensor
    matrix: Tensor

    def __init__(self, size: int, outlying: float) -> None:
        super().__init__()
        self.outlying = outlying
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))
        self.register_buffer("matrix", torch.eye(size))

    def fit(
        self, rows: Tensor, floor: float, part: Callable[[Tensor], Tensor] = torch.clone
    ) -> "Whitening":
        """`floor` keeps directions that the rows hardly span from being magnified without end.

        Only this `part` of the rows' standard scores is made white.
        """
        self.centre, self.scale = rows.mean(0), rows.std(0) + SMALLEST_SCALE
        values, vectors = torch.linalg.eigh(part(self.scores(rows)).double().T.cov())
        self.matrix.copy_((vectors * (values.clamp(min=0) + floor).rsqrt()) @ vectors.T)
        return self

    def forward(self, rows: Tensor) -> Tensor:
        return self.scores(rows) @ self.matrix

    def scores(self, rows: Tensor) -> Tensor:
        """Standard scores that grow slowly far out, so that no outlier rules a batch."""
        return self.outlying * torch.asinh((rows - self.centre) / (self.outlying * self.scale))


class ProjectionLayer(nn.Module):
    """`project`, and where the data were shrunk towards the identity, the same shrinkage."""

    def __init__(self, width: int, shrinks: bool, projects: bool = True) -> None:
        super().__init__()
        self.projects = projects
        self.shrinkage = perceptron(width, 1, gain=0.1) if shrinks else None

    def forward(self, state: Tensor, series: Tensor, noise: Tensor | None = None) -> Tensor:
        """Each matrix's `noise`, if it is known, takes the place of the learned shrinkage."""
        if self.projects and not self.training:
            matrices = project_exactly(series)
        else:
            covariances = gram(series - series.mean(-1, keepdim=True))
            matrices = unit_diagonal(covariances) if self.projects else _squashed(covariances)
        if self.shrinkage is None:
            return matrices
        # Shrinkage estimators shrink less the stronger the correlations are.
        strength = matrices.square().mean((1, 2), keepdim=True)
        if noise is None:
            weight = torch.sigmoid(self.shrinkage(state)[:, None] - strength.log())
        else:
            weight = (noise * shrinkage_per_noise(strength, matrices.shape[-1])).clamp(0, 1)
        identity = torch.eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)
        return torch.lerp(matrices, identity, weight)

    def start_at(self, shrinkage: float, strength: float) -> None:
        if self.shrinkage is not None:
            bias = math.log(strength * shrinkage / (1 - shrinkage))
            self.shrinkage.get_parameter("0.bias").data.fill_(bias)


def shrinkage_per_noise(strength: Tensor, dim: int) -> Tensor:
    """By the formula of OAS, whose noise is 1 / (window + 1). `strength` is the mean square."""
    return (1 + strength) / (strength - 1 / dim).clamp(min=1e-9)


class SamplingLayer(nn.Module):
    """Draw observations from a factor model, so that matrices carry estimation noise.

    It learns their bursts of volatility, their tails and their effective number. With a `width`,
    these also follow a `state` of that size for each matrix. `orthogonal` factors are not even
    correlated by chance.

    >>> SamplingLayer()(torch.ones(2, 5, 1), torch.eye(5), 100).shape
    torch.Size([2, 5, 100])
    """

    def __init__(self, width: int = 0, tail_rate: float = 3.0, orthogonal: bool = False) -> None:
        super().__init__()
        self.tail_rate, self.orthogonal = tail_rate, orthogonal
        self.settings = perceptron(width, 6, gain=0.1) if width else None
        self.start = nn.Parameter(torch.tensor([0.3, 0.0, 0.2, 0.0, 1.5, 2.5]))
        self.tails = nn.Parameter(torch.tensor(0.02))

    def start_at(self, effective_share: float) -> None:
        """Start with only this share of the observations, as filtered signals have."""
        self.start.data[4:] = torch.tensor([effective_share, 5.0])

    def start_calm(self) -> None:
        """Start nearly Gaussian; at exactly that, bursts would have no gradient."""
        self.start.data[:4] = torch.tensor([0.05, 0.0, 0.05, 0.0])
        self.tails.data.fill_(0.002)

    def forward(
        self,
        loadings: Tensor,
        root: Tensor,
        window: int,
        state: Tensor | None = None,
        rng: torch.Generator = torch.default_generator,
        held: float = 0.0,
        longer: Tensor | None = None,
        slowness: Tensor | None = None,
    ) -> Tensor:
        """Series from `(batch, dim, factors)` loadings and a root of the residual covariance.

        `held` is the share of `_chance_loadings` to take out. `longer` is each matrix's share of
        effective observations beyond the usual, if that is known. The `slowness` of each of the
        root's columns gathers its power in fewer of them, as in a signal of low frequencies.
        """
        batch, _, factors = loadings.shape
        if rng is torch.default_generator and loadings.is_cuda:
            rng = torch.cuda.default_generators[loadings.device.index]
        shift = self.settings(state) if self.settings else loadings.new_zeros(batch, 1)
        settings = (shift + self.start)[:, :, None, None].unbind(1)
        common_burst, common_only, residual_burst, residual_skew, edge, sharpness = settings
        if longer is not None:
            edge, sharpness = self.start[4] + longer, self.start[5]
        shared, own = randn(rng, 2, batch, 1, window)
        # Filtered signals have fewer effective observations than samples: fade the rest out.
        position = torch.linspace(0, 1, window, device=loadings.device)
        edge = edge.clamp(min=2 / window)
        fade = torch.sigmoid((edge - position) * sharpness.exp()) + 1e-4
        common_volatility = (common_burst * shared + common_only * own).exp()
        residual_volatility = (residual_burst * shared + residual_skew * shared.relu()).exp()

        common = _unit(randn(rng, batch, factors, window) * (fade * common_volatility))
        if self.orthogonal:
            common = _orthogonal(common)
        residual = randn(rng, batch, root.shape[-1], window)
        weights = _unit(fade * residual_volatility)
        # One variable's own jumps, as thin trading gives, at the same variance.
        if self.training or self.tails:
            # Unlike abs, this has a gradient at zero.
            cubic = self.tail_rate * torch.where(self.tails < 0, -self.tails, self.tails)
            residual = torch.addcmul(residual, residual.pow(3), cubic)
            weights = weights * (1 + 6 * cubic + 15 * cubic**2).rsqrt()
        residual *= weights
        if slowness is not None:
            residual = _unit(residual * (slowness * (1 - 2 * position / edge).clamp(min=-1)).exp())
        series = root @ residual
        if held:
            chance = _chance_loadings(loadings[..., :1], series, common[:, :1], self.training)
            loadings = loadings - nn.functional.pad(held * chance, (0, factors - 1))
        return series.baddbmm(loadings, common)


def _chance_loadings(betas: Tensor, residuals: Tensor, market: Tensor, is_training: bool) -> Tensor:
    """What chance adds to the market loadings, as far as it moves their mean and their spread.

    A regime was measured on real series, and holds that error already.
    """
    # Training saves the time of these small gradients; `rsample` needs them all.
    with torch.set_grad_enabled(torch.is_grad_enabled() and not is_training):
        own = torch.linalg.vecdot(residuals, residuals)[..., None]
        size = (betas.square() + own).sqrt()
        slope, correlations = own / size**3, betas / size
        spread = nn.functional.normalize(correlations - correlations.mean(1, keepdim=True), dim=1)
    moves = slope * (residuals @ market.mT)
    return (moves.mean(1, keepdim=True) + spread * (spread.mT @ moves)) / slope


def _orthogonal(series: Tensor) -> Tensor:
    """Gram-Schmidt on series of unit length. The ridge lets there be more than they are long."""
    ridge = 1e-4 * torch.eye(series.shape[1], device=series.device)
    root = torch.linalg.cholesky_ex(torch.baddbmm(ridge, series, series.mT))[0]
    return torch.linalg.solve_triangular(root, series, upper=False)


def _unit(series: Tensor) -> Tensor:
    """Unit length leaves each factor's strength to its loadings, and none of it to chance."""
    return nn.functional.normalize(series, dim=-1)
