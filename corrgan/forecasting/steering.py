"""The paths behind matrices that were steered onto targets."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from corrgan.errors import InputError
from corrgan.forecasting.paths import Stretch
from corrgan.forecasting.periods import Periods
from corrgan.generators.base import Conditioned
from corrgan.matrix.entries import Array
from corrgan.networks.layers import project_exactly

Stretches = Callable[[slice, np.random.Generator], Iterable[tuple[Stretch, Tensor]]]


def steered_stretches(
    steering: Conditioned,
    unsteered: Stretches,
    draws: slice,
    rng: np.random.Generator,
    keeps_sums: bool,
) -> Iterator[tuple[Stretch, Tensor]]:
    """For each matrix of `steering`, the candidate that it came from, with its assets mixed.

    Each asset keeps its volatility over the horizon, and its sum if a scenario has set those.
    """
    seen: list[tuple[Periods, Tensor, Tensor]] = []

    def remember(out: Array) -> None:
        stretches, parts = zip(*unsteered(slice(0, len(out)), rng), strict=True)
        fields = zip(*(each.periods for each in stretches), strict=True)
        periods = (
            torch.cat(each, 2).expand(-1, len(out), *[-1] * (each[0].ndim - 2)) for each in fields
        )
        rows = torch.cat(parts, dim=1)
        out[...] = matrices = project_exactly(rows.mT)
        seen.append((Periods(*periods), rows, matrices))

    goals = np.empty((draws.stop - draws.start, steering.dim, steering.dim))
    origins = torch.from_numpy(steering._fill_from(remember, goals))

    all_periods, all_rows, all_matrices = zip(*seen, strict=True)
    wanted, matrices = torch.from_numpy(goals), torch.cat(all_matrices)
    periods = Periods(*(torch.cat(each, 1)[:, origins] for each in zip(*all_periods, strict=True)))
    rows = torch.cat(all_rows)[origins].double()
    kept, spreads = keeps_sums * rows.mean(1, keepdim=True), rows.std(1, keepdim=True)
    mixing = _least_mixing(matrices[origins], wanted) * spreads / spreads.mT
    yield (
        Stretch(draws, slice(0, periods.sizes.shape[2]), periods, mixing),
        kept + (rows - kept) @ mixing,
    )


def require_room_to_steer(dim: int, horizon: int) -> None:
    if horizon <= dim:
        raise InputError(
            f"{horizon:,} rows of {dim:,} assets cannot have the steered matrices, which are of "
            f"full rank; for paths, forecast more than {dim:,} rows, or fewer assets"
        )


def _least_mixing(start: Tensor, goal: Tensor) -> Tensor:
    """The symmetric matrices that take series of one covariance to the other, moving them least."""
    root, inverse = _power(start, 0.5), _power(start, -0.5)
    return inverse @ _power(root @ goal @ root, 0.5) @ inverse


def _power(matrices: Tensor, exponent: float) -> Tensor:
    values, vectors = torch.linalg.eigh(matrices)
    return (vectors * values.clamp(min=1e-15)[:, None] ** exponent) @ vectors.mT
