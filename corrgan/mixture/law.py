"""The law of the matrices of one window."""

import torch
from torch import Tensor, nn

from corrgan.mixture.transport import QuantileMap, Recoupling
from corrgan.networks.layers import perceptron, unit_diagonal
from corrgan.networks.primitives import product, randn, upper_entries

# A regime is the mean, the std, the log size of the noise, the drivers, and then the scores.
SIZE, LEADING = 2, 3


class Triangle(nn.Module):
    """Symmetric matrices, and their upper triangles with the diagonal."""

    positions: Tensor
    places: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__()
        rows, columns = torch.triu_indices(dim, dim)
        places = torch.empty(dim, dim, dtype=torch.long)
        places[rows, columns] = places[columns, rows] = torch.arange(len(rows))
        self.size = len(rows)
        self.register_buffer("positions", rows * dim + columns, persistent=False)
        self.register_buffer("places", places, persistent=False)

    def pack(self, matrices: Tensor) -> Tensor:
        return matrices.flatten(-2).index_select(-1, self.positions)

    def unpack(self, packed: Tensor) -> Tensor:
        places = self.places.flatten().expand(*packed.shape[:-1], -1)
        return packed.gather(-1, places).unflatten(-1, self.places.shape)


class RootLaw(nn.Module):
    """A matrix is the square of a symmetric root, moved onto each entry's and eigenvalue's law.

    The root is the mean root, plus scores on its principal patterns, plus noise that is
    independent along the mean root's eigenvectors, as estimation noise is. The drivers are the
    principal components of a matrix's quantiles, which its eigenvalues are made to follow.
    """

    mean_root: Tensor
    patterns: Tensor
    overlaps: Tensor  # how much of the noise along each pattern its score stands for
    axes: Tensor
    noise: Tensor
    limits: Tensor  # of each eigenvalue
    offsets: Tensor
    # What is left of a draw without its estimation noise.
    true_states: Tensor
    true_share: Tensor  # of each score's distance from its state, and lastly of the noise
    true_rest: Tensor

    def __init__(
        self,
        dim: int,
        polish_width: int,
        polish_rate: float,
        components: int,
        drivers: int,
        scores: int,
        bands: int,
    ) -> None:
        super().__init__()
        self.triangle, self.polish_rate = Triangle(dim), polish_rate
        self.drivers, self.scores = (
            slice(LEADING, LEADING + drivers),
            slice(LEADING + drivers, None),
        )
        size = self.triangle.size
        shapes = {
            "mean_root": (size,),
            "patterns": (scores, size),
            "overlaps": (scores,),
            "axes": (dim, dim),
            "noise": (size,),
            "limits": (2, dim),
            "offsets": (dim,),
            "true_states": (components, scores),
            "true_share": (scores + 1,),
            "true_rest": (dim, dim),
        }
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape))
        self.entries = QuantileMap(size - dim, bands)
        self.coupling = Recoupling(dim, drivers)
        self.eigenvalues = QuantileMap(dim, bands)
        self.polish = perceptron(dim, polish_width, polish_width, dim) if polish_width else None

    def draw_noise(self, regimes: Tensor, rng: torch.Generator) -> Tensor:
        along_axes = self.triangle.unpack(self.noise * randn(rng, len(regimes), len(self.noise)))
        noise = self.triangle.pack(product(product(self.axes, along_axes), self.axes.T))
        noise -= (noise @ self.patterns.T * self.overlaps) @ self.patterns
        return noise * regimes[:, SIZE, None].exp()

    def squares(self, scores: Tensor, noise: Tensor) -> Tensor:
        roots = self.triangle.unpack(torch.addmm(self.mean_root + noise, scores, self.patterns))
        return product(roots, roots.mT)

    def rough_entries(self, regimes: Tensor, noise: Tensor) -> Tensor:
        return upper_entries(unit_diagonal(self.squares(regimes[:, self.scores], noise)))

    def decomposed(self, rough_entries: Tensor) -> tuple[Tensor, Tensor]:
        """The eigenvalues and vectors once each entry follows its own law; some may be negative."""
        dim = len(self.axes)
        rows, columns = torch.triu_indices(dim, dim, 1, device=self.axes.device)
        matrices = torch.diag_embed(rough_entries.new_ones(len(rough_entries), dim))
        matrices[:, columns, rows] = self.entries(rough_entries)
        return tuple(torch.linalg.eigh(matrices))

    def evened(self, values: Tensor) -> Tensor:
        """Eigenvalues on a scale that is logarithmic but near zero."""
        return (values / self.offsets).asinh()

    def coupled(self, values: Tensor, regimes: Tensor) -> Tensor:
        return self.coupling(self.evened(values), regimes[:, self.drivers])

    def factors(self, values: Tensor, vectors: Tensor, regimes: Tensor) -> Tensor:
        """Factors of matrices with these eigenvectors, and eigenvalues of the real law."""
        values = self.eigenvalues(self.coupled(values, regimes)).clamp(*self.limits)
        if self.polish is None:
            return vectors * values.sqrt()[:, None]
        known = self.eigenvalues.target
        centre, spread = known.mean(1), known.std(1) + 1e-9
        change = self.polish((values - centre) / spread) * spread / (centre + spread)
        return vectors * (values.sqrt() * (self.polish_rate * change).exp())[:, None]

    def true_scores(self, scores: Tensor, states: Tensor, centres: Tensor) -> Tensor:
        return self.true_states[states] + self.true_share[:-1] * (scores - centres)

    def truths(self, true_scores: Tensor, noise: Tensor) -> Tensor:
        squares = self.squares(true_scores, self.true_share[-1] * noise)
        return squares.double() + self.true_rest
