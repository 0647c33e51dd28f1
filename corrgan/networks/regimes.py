"""The latent prior: a Gaussian mixture over the regimes that the training data were in.

A generator that is handed its regime never has to find the rare ones by gradient descent, and
asking for a mean or std is conditioning a Gaussian.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from corrgan.errors import without_warnings_from
from corrgan.matrix.entries import Array

MAX_COMPONENTS = 96
MATRICES_PER_COMPONENT = 10
EMPHASIS = 3.0  # on the mean, along which rare regimes stand apart
COORDINATES = {"mean": 0, "std": 1}

SamplingError = tuple[float, float]  # how far a matrix's mean and std stray from its regime's
NO_ERROR = (0.0, 0.0)


@dataclass(frozen=True)
class RegimeLaw:
    """A prior under some conditions, which lie `distance` stds from its nearest component."""

    weights: Array
    centres: Array
    roots: Array
    low: Array
    high: Array
    distance: float

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.within(self.states(count, rng), rng)

    def states(self, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
        return rng.choice(len(self.weights), count, p=self.weights)

    def within(self, states: NDArray[np.int64], rng: np.random.Generator) -> Array:
        steps = self.roots[states] @ rng.standard_normal((len(states), len(self.low), 1))
        return (self.centres[states] + steps[..., 0]).clip(self.low, self.high)


class RegimePrior(nn.Module):
    weights: Tensor
    centres: Tensor
    covariances: Tensor
    bounds: Tensor

    def __init__(self, components: int, size: int) -> None:
        super().__init__()
        shapes = {
            "weights": (components,),
            "centres": (components, size),
            "covariances": (components, size, size),
            "bounds": (2, size),
        }
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape))

    def fit(self, regimes: Tensor, apart: tuple[int, ...] = (0,)) -> None:
        """Its components split along the coordinates in `apart` first."""
        from sklearn.mixture import GaussianMixture

        points = regimes.double().numpy()
        order = [*apart, *(each for each in range(points.shape[1]) if each not in apart)]
        root = np.linalg.cholesky(np.cov(points.T[order]) + 1e-8 * np.eye(len(order)))
        root = root[np.argsort(order)]
        root[:, : len(apart)] /= EMPHASIS
        blur = max(1e-3, 2 / len(points))
        mixture = GaussianMixture(len(self.weights), reg_covar=blur, max_iter=30, random_state=0)
        with without_warnings_from("sklearn"):  # any EM step already matches the moments
            mixture.fit(np.linalg.solve(root, points.T).T)
        covariances = root @ mixture.covariances_ @ root.T
        self.set(mixture.weights_, mixture.means_ @ root.T, covariances, regimes)

    def set(self, weights: Array, centres: Array, covariances: Array, regimes: Tensor) -> None:
        self.weights.copy_(torch.from_numpy(weights))
        self.centres.copy_(torch.from_numpy(centres))
        self.covariances.copy_(torch.from_numpy(covariances))
        self.bounds.copy_(torch.stack(regimes.aminmax(dim=0)))

    def seen(self, name: str, error: SamplingError = NO_ERROR) -> tuple[float, float]:
        """The lowest and highest mean, or std, in the training data."""
        low, high = self.bounds[:, COORDINATES[name]].tolist()
        reach = 2 * error[COORDINATES[name]]
        return low - reach, high + reach

    def given(self, error: SamplingError = NO_ERROR, /, **conditions: float) -> RegimeLaw:
        """The mixture at this mean, std or both, or at the nearest that it has seen."""
        weights, centres, covariances, (low, high) = (
            buffer.cpu().double().numpy() for buffer in self.buffers()
        )
        known = [COORDINATES[name] for name in conditions]
        gaps = (np.clip([*conditions.values()], low[known], high[known]) - centres[:, known])[
            ..., None
        ]
        across = covariances[:, :, known]
        precision = np.linalg.inv(across[:, known] + np.diag(np.square(error)[known]))
        squares = (gaps.mT @ precision @ gaps)[:, 0, 0]
        evidence = (np.linalg.slogdet(precision)[1] - squares) / 2
        weights = weights * np.exp(evidence - evidence.max())
        values, vectors = np.linalg.eigh(covariances - across @ precision @ across.mT)
        margin = (high - low) / 10
        return RegimeLaw(
            weights / weights.sum(),
            centres + (across @ precision @ gaps)[..., 0],
            vectors * np.sqrt(values.clip(min=0))[:, None],
            low - margin,
            high + margin,
            float(np.sqrt(squares.min())),
        )


def component_count(matrices: int) -> int:
    return min(MAX_COMPONENTS, 1 + matrices // MATRICES_PER_COMPONENT)
