"""Real or generated matrices, as the critic and the losses read them."""

from dataclasses import dataclass, field, replace

import torch
from numpy.typing import NDArray
from torch import Tensor

from corrgan.errors import InputError
from corrgan.gan.features import Measure
from corrgan.networks.base import Request
from corrgan.networks.devices import is_worth_halving, joined
from corrgan.networks.layers import mirrored, unit_diagonal


@dataclass
class Batch:
    """Real ones may come with `known` statistics, and without their matrices if no part reads any.

    The statistics may go on, `count` rows at a time, with other matrices of the same regimes.
    `shape` numbers their size and window among those of the run. A generator that does not end in
    the projection layer gives matrices that are not `valid`.
    """

    count: int
    request: Request
    matrices: Tensor | None
    shape: int = 0
    regimes: Tensor | None = None
    known: dict[Measure, Tensor] = field(default_factory=dict)
    valid: bool = True
    decoys: "Batch | None" = None  # classical draws, which the critic is shown as fakes

    @classmethod
    def of(cls, matrices: "Batch | Tensor") -> "Batch":
        if isinstance(matrices, Batch):
            return matrices
        if not isinstance(matrices, Tensor) or matrices.ndim != 3:
            raise InputError("a batch must be one tensor of shape (batch, dim, dim)")
        return cls(len(matrices), Request(matrices.shape[-1], 0), matrices.float())

    def take(self, rows: NDArray) -> "Batch":
        known = {measure: each[rows] for measure, each in self.known.items()}
        return replace(self, count=len(rows), matrices=self.whole()[rows], known=known)

    def whole(self) -> Tensor:
        assert self.matrices is not None
        return self.matrices

    def measured(self, measure: Measure) -> Tensor:
        """A row for each matrix, computed once for all the parts that ask."""
        if measure not in self.known:
            matrices = self.whole() if self.valid else _clipped(mirrored(self.whole()))
            if is_worth_halving(matrices.device, *matrices.shape[:2]):
                halves = matrices.chunk(2)
                self.known[measure] = joined(measure, halves, halves)
            else:
                self.known[measure] = measure(matrices)
        return self.known[measure]


def _clipped(matrices: Tensor) -> Tensor:
    """A quick repair, since only valid matrices have statistics. Gradients pass as if by none."""
    with torch.no_grad():
        values, vectors = torch.linalg.eigh(matrices)
        change = unit_diagonal((vectors * values.clamp(min=0)[:, None]) @ vectors.mT) - matrices
    return matrices + change
