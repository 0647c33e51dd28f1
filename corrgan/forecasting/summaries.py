"""Numbers that describe whole windows, whatever the order of their assets."""

import torch
from torch import Tensor

from corrgan.forecasting.periods import by_case
from corrgan.forecasting.rehearsal import TINY, Window, log_variance, with_ridge
from corrgan.networks.primitives import upper_entries

LOOKS = 27
CONTEXT = [0, 1, 2, 10]  # of the looks: the entries' std, skew, change and mean
FITTED_ASSETS = 48  # fewer than the rows that a portfolio is fitted to


def looks(window: Window, usual: Tensor) -> Tensor:
    """What a matrix is like by itself, and beside the history's."""
    entries, before, axes = window.entries, upper_entries(usual)[:, None], window.views["axes"]
    spectrum = (torch.linalg.eigvalsh(window.matrices).clamp(min=0) + 0.005).log()
    dim, change = spectrum.shape[-1], entries - before
    ranks = [0, dim // 4, dim // 2, 3 * dim // 4, max(dim - 3, 0), dim - 2, dim - 1]
    bands = [axes[..., n * dim // 3 : max(n * dim // 3 + 1, (n + 1) * dim // 3)] for n in range(3)]
    parts = [
        *_shape(entries)[:2],
        *_shape(change),
        *_shape((window.matrices - usual[:, None]).mean(-1))[:2],
        _shape(axes)[0],
        _shape(window.views["volatilities"])[0],
        window.views["volatilities"].mean(-1),
        entries.mean(-1),
        entries.amax(-1),
        entries.amin(-1),
        _likeness(entries, before),
        change.take_along_dim(before.argmax(-1, keepdim=True), -1)[..., 0],
        *(band.mean(-1) for band in bands),
    ]
    return torch.cat([torch.stack(parts, dim=-1), spectrum[..., ranks], axes[..., :2]], dim=-1)


def changes(early: Window, late: Window) -> Tensor:
    """From one window to another, which teaches how long each kind of surprise lasts."""
    steps = {name: late.views[name] - early.views[name] for name in early.views}
    parts = [steps[name][..., 0] for name in ("level", "portfolio", "hedged")]
    share = steps["axes"][..., 0]
    parts += [share, steps["portfolio"][..., 0] - 2 * share]  # how the two move together
    parts += [_shape(steps[name])[0] for name in ("entries", "volatilities")]
    return torch.stack([*parts, _likeness(early.entries, late.entries)], dim=-1)


def days(window: Window, axes: Tensor) -> Tensor:
    """How heavy the tails of single rows are, and how wild rows come together."""
    scores = window.scores
    squares = scores * scores
    market = (axes[:, None, None, :, 0] @ scores)[..., 0, :]
    whole = squares.sum(-2)
    common, rest = (
        (each + 0.05 * each.mean(-1, keepdim=True) + TINY).log()
        for each in (market.square(), (whole - market.square()).clamp(min=0))
    )
    parts = [
        _shape(market)[2],
        squares.square().mean(-1).log1p().mean(-1),
        _shape(rest)[0],
        _likeness(common, rest),
        _likeness(rest[..., 1:], rest[..., :-1]),
    ]
    return torch.stack(parts, dim=-1)


def falls(rows: Tensor, axes: Tensor) -> Tensor:
    """How the market's return in each period goes with its volatility and its share of all.

    Scores of sums and differences teach how two things vary together.
    """
    rows = rows.unflatten(3, (3, -1))
    market = by_case(rows, axes[..., :1])[..., 0]
    variance = market.var(-1)
    rest = (rows.var(-2).sum(-1) - variance).clamp(min=0)
    size, share = (
        (variance + TINY).log(),
        ((variance + TINY) / (rest + 0.02 * variance + TINY)).log(),
    )
    gain = market.sum(-1) - market.sum(-1).mean((2, 3), keepdim=True)  # draws have no drift
    usual = size[:, 1:].detach().mean(1, keepdim=True).exp() * market.shape[-1]
    gain, size, share = (gain * usual.rsqrt())[..., 1:] / 2, size.diff(), share.diff()
    pairs = (gain, size), (gain, share), (size, share)
    return torch.cat([share, *(a + sign * b for a, b in pairs for sign in (1, -1))], -1).flatten(2)


def allocation(near: Window, far: Window) -> Tensor:
    """Least variance over inverse variance, fitted to one window and held in the other; and
    how far apart the volatilities lie.

    The network cannot see which assets are the calmer, so left alone it would let volatilities
    drift apart, and make hedging easier than it is.
    """
    races = [_race(near, far, slice(count)) for count in (FITTED_ASSETS, None)]
    return torch.cat([*races, _shape(far.volatilities.log())[0].exp()[..., None]], dim=-1)


def _race(near: Window, far: Window, few: slice) -> Tensor:
    fitted, held = (window.matrices[..., few, few] for window in (near, far))
    inverse = 1 / near.volatilities[..., few]
    inverse = inverse / inverse.mean(-1, keepdim=True)
    growth = far.volatilities[..., few] / near.volatilities[..., few]
    least, unhedged = (
        log_variance(held, growth * weights / (weights * inverse).sum(-1, keepdim=True))
        for weights in (torch.linalg.solve(with_ridge(fitted, 0.02), inverse), inverse)
    )
    return least - unhedged


def _shape(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The log std, the skew and the log kurtosis along the last axis."""
    centred = values - values.mean(-1, keepdim=True)
    squares = centred * centred
    variance = squares.mean(-1) + TINY
    skew = (squares * centred).mean(-1) / variance**1.5
    kurtosis = squares.square().mean(-1) / variance**2
    return variance.log() / 2, torch.asinh(skew), kurtosis.log1p()


def _likeness(first: Tensor, second: Tensor) -> Tensor:
    first, second = (each - each.mean(-1, keepdim=True) for each in (first, second))
    sizes = (first.square().mean(-1) + TINY) * (second.square().mean(-1) + TINY)
    return (first * second).mean(-1) * sizes.rsqrt()
