"""How well draws foretold what came. Values are `(case, 1 + draws, column)`, the real first."""

import torch
from torch import Tensor

from corrgan.forecasting.rehearsal import TINY, log_variance, with_ridge

RIDGE = 1e-4
WORST_SURPRISE = 1000  # a variance over its forecast, from which it counts for ever less


def crps(values: Tensor) -> Tensor:
    """The continuous ranked probability score, over all the columns."""
    miss, spread = (each.abs().mean() for each in _differences(values))
    return miss - spread / 2


def relative_crps(values: Tensor, *, apart: bool = False) -> Tensor:
    """The same over the draws' spread, of all the columns or of each `apart`, so that scores add.

    Dividing by the miss instead would discount surprises, and narrow the intervals.
    """
    miss, spread = (each.abs().mean((0, 1)) for each in _differences(values))
    return ((2 * miss - spread) / ((spread if apart else spread.mean()).detach() + 1e-3)).mean()


def relative_energy(values: Tensor) -> Tensor:
    """The energy score in whitened coordinates, where the columns must also vary together."""
    differences = _differences(values)
    with torch.no_grad():
        rows = differences[1].flatten(0, 1)
        scale = rows.square().mean(0).add(1e-5).rsqrt()
        rows = rows * scale
        products = with_ridge(rows.T @ rows / len(rows), 0.05 + len(scale) / len(rows))
        whitening = scale[:, None] * torch.linalg.cholesky(products.inverse())
    miss, spread = ((each @ whitening).norm(dim=-1).mean() for each in differences)
    return (2 * miss - spread) / (spread.detach() + 1e-3)


def misfit(rows: Tensor, came: Tensor, known: Tensor) -> Tensor:
    """Stein's loss, the squared error and the least-variance risk of the expected matrices."""
    rows = rows * known[..., None]
    matrices, came = with_ridge(rows @ rows.mT, 0.01), with_ridge(came, 0.01)
    factor = torch.linalg.cholesky(matrices)
    precision = torch.cholesky_inverse(factor)
    stein = (precision * came).sum(-1).mean() + 2 * factor.diagonal(dim1=-2, dim2=-1).log().mean()
    weights = (precision * known[..., None]).sum(-2) * known
    risk = log_variance(came, weights / (weights.sum(-1, keepdim=True) + TINY)).mean()
    return stein + 10 * (matrices - came).square().mean() + risk / 2


def portfolio_loss(rows: Tensor, came: Tensor, volatilities: Tensor) -> Tensor:
    """Of the covariance that `rows` give, against the `(case, row, asset)` returns that came.

    It is the risk of least-variance portfolios, in the assets' own units and at equal
    volatilities, with the normal likelihood of those, of single assets and of all together.
    """
    came = came.nan_to_num()
    known = (came != 0).any(-2)
    rows = rows * known[..., None]
    sizes = rows.square().sum(-1) + ~known
    matrices = rows @ rows.mT + torch.diag_embed(RIDGE * sizes + ~known)
    factor = torch.linalg.cholesky(matrices)
    budgets = torch.stack([volatilities.amin(-1, keepdim=True) / volatilities, known], -1)
    budgets = budgets * known[..., None]
    weights = torch.cholesky_solve(budgets, factor)
    foretold = 1 / ((weights * budgets).sum(-2) + TINY**2)
    risks = (came @ weights).square().mean(-2) * foretold**2
    white = torch.linalg.solve_triangular(factor, came.mT, upper=False).square().mean((-2, -1))
    parts = [
        (risks + TINY * foretold.detach()).log().mean(),
        0.4 * _likelihood(risks / foretold, foretold.log()),
        0.1 * _likelihood(came.square().mean(-2) / sizes, sizes.log()),
        0.02 * _likelihood(white, 2 * factor.diagonal(dim1=-2, dim2=-1).log()),
    ]
    return torch.stack(parts).sum()


def _likelihood(surprises: Tensor, log_variances: Tensor) -> Tensor:
    """The normal one as a loss, tempered so that no one crash outweighs all other cases."""
    return (WORST_SURPRISE * (surprises / WORST_SURPRISE).log1p()).mean() + log_variances.mean()


def _differences(values: Tensor) -> list[Tensor]:
    """Of each draw from the outcome, and from the next draw."""
    real, drawn = values[:, :1], values[:, 1:]
    return [drawn - real, drawn - drawn.roll(1, 1)]
