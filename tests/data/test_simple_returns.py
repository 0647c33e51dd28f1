import pytest

import corrgan as cg


@pytest.mark.parametrize("sampling", [None, "monthly"])
def test_simple_returns_are_the_prices_relative_changes(saved, prices, sampling):
    found = cg.read_series(saved(prices), kind="prices", sampling=sampling, simple=True)
    closes = prices.resample("ME").last() if sampling else prices
    assert list(found) == list(prices)
    assert found.to_numpy() == pytest.approx(closes.pct_change().to_numpy()[1:])


def test_given_returns_are_not_converted(saved, returns):
    with pytest.raises(cg.InputError, match="simple is for prices"):
        cg.read_series(saved(returns), kind="returns", simple=True)
