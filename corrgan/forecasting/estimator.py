"""The forecast's covariance as a scikit-learn estimator."""

from contextlib import suppress
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from corrgan.forecasting.forecast import Model, forecast


class ForecastCovariance(BaseEstimator):
    """`fit` takes a table of returns, oldest first. skfolio takes it as a covariance estimator.

    Attributes:
        covariance_: That of one row, averaged over the next `horizon`.
        location_: Zeros, the forecast's mean.
    """

    def __init__(self, horizon: int = 21, model: Model = "markets") -> None:
        self.horizon, self.model = horizon, model

    def fit(self, X: Any, y: Any = None) -> Self:
        ahead = forecast(X, horizon=self.horizon, model=self.model)
        validate_data(self, X, skip_check_array=True)  # notes the columns' names and number
        self.covariance_, self.location_ = np.array(ahead.covariance()), np.zeros(ahead.dim)
        return self


with suppress(ImportError):  # it takes only estimators of its own class
    from skfolio.moments import BaseCovariance

    BaseCovariance.register(ForecastCovariance)
