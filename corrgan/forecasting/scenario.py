"""The futures in which a portfolio's returns add up to a given total.

Given the periods and their rows' events, that sum is close to normal. So those are drawn about the
likeliest way to the total, and resampled by their importance weights. The rows are then moved
onto the total along their covariance with it, as normal values are conditioned.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from corrgan.errors import InputError, notify
from corrgan.forecasting.paths import Stretch
from corrgan.forecasting.periods import Events, Noise, Periods, draw_rows, normals
from corrgan.forecasting.prospect import Prospect
from corrgan.matrix.entries import Array

MAX_SCENARIO_VALUES = 10**7  # assets × horizon
CANDIDATES, FEWEST_CANDIDATES = 5, 48  # for each path, and for each block of them
TRIALS = 192
SEARCH_STEPS = 12
BEYOND = 1e-5  # a chance


class Candidates(NamedTuple):
    periods: Periods
    events: Events
    factors: Tensor  # (draw, period, row): of each row's variance; 0 past a period's end
    misses: Tensor  # of the total, in standard deviations
    log_densities: Tensor


class Scenario:
    def __init__(self, prospect: Prospect, weights: Array, total: float) -> None:
        if prospect.dim * prospect.horizon > MAX_SCENARIO_VALUES:
            raise InputError(
                f"assets × horizon is past the limit of {MAX_SCENARIO_VALUES:,} for a scenario"
            )
        self.prospect, self.total = prospect, total
        size = np.linalg.norm(weights * prospect.units)
        self._weights = torch.from_numpy(weights * prospect.units / size)
        self._goal = (total - prospect.horizon * weights @ prospect.drift) / size
        self._shifts = self._likeliest()

    @torch.inference_mode(False)
    @torch.no_grad()
    def stretches(self, draws: slice, rng: np.random.Generator) -> Iterator[tuple[Stretch, Tensor]]:
        prospect, count = self.prospect, draws.stop - draws.start
        stream = prospect.network.torch_stream(rng)
        noise, log_weights = self.shifted(max(FEWEST_CANDIDATES, CANDIDATES * count), stream)
        pool = self._candidates(noise)
        shares = (log_weights + pool.log_densities).double().softmax(0).cumsum(0)
        places = torch.from_numpy((rng.permutation(count) + rng.random()) / count)
        chosen = torch.searchsorted(shares, places).clamp(max=len(shares) - 1)
        periods = pool.periods.of_draws(chosen)
        events = Events(*(x[:, chosen] for x in pool.events))
        rows = draw_rows(prospect.outlook, periods, events, partial(normals, stream, 1, count))[0]
        moves = pool.factors[chosen, ..., None] * self._covariances(periods)[:, :, None]
        rows, moves = (prospect.joined(each).double() for each in (rows, moves))
        missed = (self._goal - rows.sum(1) @ self._weights) / (moves.sum(1) @ self._weights)
        whole = Stretch(draws, slice(0, len(prospect.lengths)), periods)
        yield whole, rows.addcmul_(moves, missed[:, None, None])

    def shifted(self, count: int, rng: torch.Generator, share: float = 1) -> tuple[Noise, Tensor]:
        """Noise about that share of the likeliest; and each draw's log weight, as it is drawn."""
        shifts, log_weights = (share * each for each in self._shifts), torch.zeros(count)

        def noise(*shape: int) -> Tensor:
            shift, drawn = next(shifts), normals(rng, 1, count, *shape)
            log_weights.sub_(drawn.view(count, -1) @ shift.flatten() + shift.square().sum() / 2)
            return drawn.add_(shift)

        return noise, log_weights

    @torch.no_grad()
    def note_beyond(self) -> None:
        count = max(FEWEST_CANDIDATES, min(TRIALS, self.prospect.block_size))
        noise, log_weights = self.shifted(count, torch.Generator().manual_seed(0))
        misses = -math.copysign(1, self._goal) * self._candidates(noise).misses
        log_chance = (log_weights + torch.special.log_ndtr(misses)).logsumexp(0) - math.log(count)
        if not math.isfinite(log_chance):
            raise InputError(f"a total of {self.total:g} is out of all reach; check its units")
        if log_chance < math.log(BEYOND):
            notify(
                f"a total of {self.total:g} is beyond what this forecast draws: under one path in "
                f"{1 / BEYOND:,.0f} goes as far. The paths meet it, but are extrapolated"
            )

    def _candidates(self, noise: Noise) -> Candidates:
        prospect = self.prospect
        periods = prospect.future(noise).periods(prospect.leads)
        events = prospect.events(noise, len(prospect.lengths))
        exposure = prospect.exposure(periods, self._weights.float())
        means, factors = (each[0] for each in exposure.given(events))
        spreads = (exposure.variances[0, ..., None] * factors).sum((1, 2)).sqrt()
        misses = (self._goal - means.sum((1, 2))) / spreads
        return Candidates(periods, events, factors, misses, -(misses**2) / 2 - spreads.log())

    @torch.enable_grad()
    def _covariances(self, periods: Periods) -> Tensor:
        """Twice those of a usual row's assets with the portfolio: the gradient of its variance."""
        held = self._weights.float().expand_as(periods.scales).clone().requires_grad_()
        variance = self.prospect.exposure(periods, held).variances.sum()
        return torch.autograd.grad(variance, held)[0][0]

    @torch.inference_mode(False)
    @torch.enable_grad()
    def _likeliest(self) -> list[Tensor]:
        """The noise that brings the total about with the highest density, by Gauss-Newton steps."""
        shifts: list[Tensor] = []

        def first(*shape: int) -> Tensor:
            shifts.append(torch.zeros(1, 1, *shape, requires_grad=True))
            return shifts[-1]

        found = self._candidates(first)
        for _ in range(SEARCH_STEPS):
            pulls = torch.autograd.grad(found.log_densities.sum(), shifts)
            pull, place = (torch.cat([x.detach().flatten() for x in xs]) for xs in (pulls, shifts))
            step = pull - place
            # The density is stiff only along its pull, and the more so the less is missed.
            stiffness = 1 + found.misses.detach().square().sum()
            step -= 2 * pull * (pull @ step) / (stiffness + 2 * pull @ pull)
            parts = (place + step).split([each.numel() for each in shifts])
            shifts = [p.view_as(s).requires_grad_() for p, s in zip(parts, shifts, strict=True)]
            if step.norm() < 0.1:
                break
            found = self._candidates(_in_turn(shifts))
        return [each.detach() for each in shifts]


def _in_turn(values: list[Tensor]) -> Noise:
    left = iter(values)
    return lambda *_: next(left)
