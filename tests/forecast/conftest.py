import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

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
def spoiled():
    """Draws a table of returns in which blocks are blank, flat, infinite, huge or copied."""

    def draw(data, rows):
        table = made_up_returns(data.draw(rows), data.draw(st.sampled_from([3, 2, 6, 1])))
        places = st.integers(0, len(table))
        for _ in range(data.draw(st.integers(0, 3))):
            stretch = slice(*sorted([data.draw(places), data.draw(places)]))
            column = data.draw(st.sampled_from([*range(table.shape[1]), slice(None)]))
            value = data.draw(st.sampled_from([np.nan, 0.0, 0.01, np.inf, 1e300, None]))
            if value is None:
                table.iloc[stretch, -1] = table.iloc[stretch, 0]
            else:
                table.iloc[stretch, column] = value
        return table[:: data.draw(st.sampled_from([1, -1]))]

    return draw


@pytest.fixture(scope="session")
def stocks():
    """The example stocks' returns from 2000 on."""
    return cg.read_series(shipped("data") / "stocks.csv.gz", kind="prices", start=2000)
