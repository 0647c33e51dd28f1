import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.resources import shipped


def made_up_returns(rows, assets, mean=0.3, rng=0):
    """A market with steady correlations."""
    rng = np.random.default_rng(rng)
    market, own = rng.standard_normal((rows, 1)), rng.standard_normal((rows, assets))
    values = 0.01 * (np.sqrt(mean) * market + np.sqrt(1 - mean) * own)
    dates = pd.bdate_range("2010-01-01", periods=rows)
    return pd.DataFrame(values, dates, [f"A{number}" for number in range(assets)])


@pytest.fixture(scope="session")
def made_up():
    return made_up_returns


@pytest.fixture(scope="session")
def stocks():
    """The example stocks' returns from 2000 on."""
    return cg.read_series(shipped("data") / "stocks.csv.gz", kind="prices", start=2000)
